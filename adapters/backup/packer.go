package backup

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/kurirhq/kurir/commands/journal"
)

// packer joins a stream's appends into the largest that a log takes, so that an
// import needs few disk syncs. It splits none, since a reader would wait for the rest.
type packer struct {
	log   journal.Log
	next  journal.Append
	size  int // Of next.
	whole int // How many of its records are of appends that have ended.
}

func (p *packer) add(ctx context.Context, r journal.Record) error {
	if p.size+r.Size() > journal.MaxAppend {
		if err := p.flush(ctx); err != nil {
			return err
		}
	}
	p.next.Records, p.size = append(p.next.Records, r), p.size+r.Size()
	if r.EndsAppend() {
		p.whole = len(p.next.Records)
	}
	return nil
}

func (p *packer) flush(ctx context.Context) error {
	if err := ctx.Err(); err != nil || p.whole == 0 {
		return err
	}
	a := p.next
	a.Records = a.Records[:p.whole]
	rand.Read(a.ID[:])
	if err := p.log.Append(ctx, a); err != nil {
		return fmt.Errorf("append to %s: %w", a.Stream, err)
	}
	p.next.Expected += journal.Revision(p.whole)
	p.next.Records, p.size, p.whole = p.next.Records[p.whole:], p.size-a.Size(), 0
	return nil
}
