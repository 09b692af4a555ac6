package journal

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"reflect"

	"github.com/fxamacker/cbor/v2"

	"github.com/kurirhq/kurir/domain"
)

// Batch gathers the facts of a stream's next append, and encodes them as they
// come so that it always knows their positions and size.
type Batch struct {
	id      [16]byte
	from    domain.Position
	facts   []domain.Recorded
	data    bytes.Buffer
	starts  []recordStart
	names   int // What the records' type names count towards MaxAppend.
	records []Record
}

type recordStart struct {
	name   string
	offset int
}

// NewBatch returns an empty batch for the stream's next append.
func (s *Stream) NewBatch() *Batch {
	b := new(Batch)
	b.reset(s.Head())
	return b
}

func (b *Batch) reset(from domain.Position) {
	rand.Read(b.id[:]) // Never derived from the facts: a rival writer's append must not pass for ours.
	b.data.Reset()
	// Subscribers keep the old facts, so the next need an array of their own.
	b.from, b.facts, b.starts, b.names = from, make([]domain.Recorded, 0, min(len(b.facts), 256)), b.starts[:0], 0
}

// Size is what the batch counts towards [MaxAppend].
func (b *Batch) Size() int { return b.data.Len() + b.names }

// Add adds all the facts and returns their positions, or adds none and
// returns [ErrTooLarge]. A run of facts of one type shares a record, but each
// payload gets its own, so that a retry reads only that.
func (b *Batch) Add(facts ...domain.Fact) ([]domain.Recorded, error) {
	nFacts, nData, nStarts, names := len(b.facts), b.data.Len(), len(b.starts), b.names
	for _, fact := range facts {
		if err := b.add(fact); err != nil {
			b.data.Truncate(nData)
			b.facts, b.starts, b.names = b.facts[:nFacts], b.starts[:nStarts], names
			return nil, err
		}
	}
	return b.facts[nFacts:], nil
}

func (b *Batch) add(fact domain.Fact) error {
	name, known := factNames[reflect.TypeOf(fact)]
	if !known {
		return fmt.Errorf("%T has no stored name", fact)
	}
	_, alone := fact.(*domain.EventAccepted)
	if alone || len(b.starts) == 0 || b.starts[len(b.starts)-1].name != name {
		position := b.next()
		b.starts = append(b.starts, recordStart{name, b.data.Len()})
		b.names += Record{Type: name}.Size()
		b.data.WriteByte(notLast)
		if err := cbor.MarshalToBuffer(position, &b.data); err != nil {
			return err
		}
	}
	if err := cbor.MarshalToBuffer(fact, &b.data); err != nil {
		return fmt.Errorf("encode %s: %w", name, err)
	}
	if b.Size() > MaxAppend {
		return ErrTooLarge
	}
	b.facts = append(b.facts, domain.Recorded{Position: b.next() - 1, Fact: fact})
	return nil
}

func (b *Batch) next() domain.Position { return b.from + domain.Position(len(b.starts)) }

// seal returns the records, the last of them marked.
func (b *Batch) seal() []Record {
	data := b.data.Bytes()
	b.records = b.records[:0]
	for i, start := range b.starts {
		end := len(data)
		if i+1 < len(b.starts) {
			end = b.starts[i+1].offset
		} else {
			data[start.offset] = isLast
		}
		b.records = append(b.records, Record{Type: start.name, Data: data[start.offset:end]})
	}
	return b.records
}
