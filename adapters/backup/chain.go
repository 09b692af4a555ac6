package backup

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/kurirhq/kurir/commands/journal"
	"github.com/kurirhq/kurir/domain"
)

// Chain is a whole export and its increments, verified.
type Chain struct {
	// Manifest is that of one whole export with the same records, less their offsets.
	Manifest
	files []*File
}

// Verify reads every record of the files, which may come in any order and may overlap.
func Verify(ctx context.Context, files []*File) (*Chain, error) {
	whole, err := findWhole(files)
	if err != nil {
		return nil, err
	}
	c := &Chain{Manifest: whole.Manifest, files: files}
	c.Parts = nil
	for _, f := range files {
		if err := belongs(f, whole); err != nil {
			return nil, err
		}
		if f.At.After(c.At) {
			c.At = f.At
		}
	}
	for index, first := range whole.Parts {
		part := Part{From: first.From, Until: first.Until}
		for _, f := range c.inOrder(index) {
			if from := f.Parts[index].From; from > part.Until {
				return nil, fmt.Errorf("an increment is missing before %s, which has %s from position %d; the others end at %d", f.file.Name(), streamName(index), from, part.Until)
			}
			part.Until = max(part.Until, f.Parts[index].Until)
			err := f.read(index, func(at domain.Position, r journal.Record) error { return cmp.Or(ctx.Err(), r.Check(at, part.From)) })
			if err != nil {
				return nil, err
			}
		}
		c.Parts = append(c.Parts, part)
	}
	return c, nil
}

func findWhole(files []*File) (whole *File, _ error) {
	for _, f := range files {
		if f.Incremental {
			continue
		} else if whole != nil {
			return nil, fmt.Errorf("%s and %s are both whole exports; give one, with its increments", whole.file.Name(), f.file.Name())
		}
		whole = f
	}
	if whole == nil {
		return nil, errors.New("these are only increments; give the whole export that they follow too")
	}
	return whole, nil
}

func belongs(f, whole *File) error {
	switch {
	case f.StoreFormat > journal.Format:
		return fmt.Errorf("%s: the store has format %d, and this version of Kurir reads up to %d; run a later one", f.file.Name(), f.StoreFormat, journal.Format)
	case f.Store != whole.Store || len(f.Parts) != len(whole.Parts):
		return fmt.Errorf("%s is of another store than %s", f.file.Name(), whole.file.Name())
	case f.Epoch != whole.Epoch:
		return fmt.Errorf("%s is of another epoch than %s: a restore came between them", f.file.Name(), whole.file.Name())
	}
	return nil
}

// inOrder returns the files by where their part of a stream begins.
func (c *Chain) inOrder(index int) []*File {
	return slices.SortedFunc(slices.Values(c.files), func(a, b *File) int { return cmp.Compare(a.Parts[index].From, b.Parts[index].From) })
}

// read visits each record of a stream once, from a position on.
func (c *Chain) read(index int, next domain.Position, visit visitor) error {
	for _, f := range c.inOrder(index) {
		if f.Parts[index].Until <= next {
			continue
		}
		err := f.read(index, func(at domain.Position, r journal.Record) error {
			if at < next {
				return nil
			}
			return visit(at, r)
		})
		if err != nil {
			return err
		}
		next = f.Parts[index].Until
	}
	return nil
}

// digest is the same for any files that have the same records. It is stored.
func (c *Chain) digest() []byte {
	sum := sha256.New()
	fmt.Fprint(sum, c.Cursor())
	for _, p := range c.Parts {
		fmt.Fprintf(sum, ".%d", p.From)
	}
	return sum.Sum(nil)
}
