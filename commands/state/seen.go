package state

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/kurirhq/kurir/domain"
)

// forgetGroup is how many event IDs are forgotten in one step, which holds the writer for a few milliseconds.
const forgetGroup = 1024

// Seen says where and when an event ID was accepted.
type Seen struct {
	_          struct{} `cbor:",toarray"`
	Position   domain.Position
	AcceptedAt domain.Time
}

// Seen returns the last acceptance of an event ID, or the zero Seen. It may be one that is past retention.
func (s *State) Seen(key domain.EventKey) (Seen, error) {
	if seen, ok := s.seen[key]; ok {
		return seen, nil
	}
	var seen Seen
	_, err := get(s, s.key(seenTable, key[:]), &seen)
	return seen, err
}

func (s *State) saveSeen(c *changes) {
	type accepted struct {
		key domain.EventKey
		at  domain.Time
	}
	all := make([]accepted, 0, len(s.seen))
	for key, seen := range s.seen {
		put(c, s.key(seenTable, key[:]), &seen)
		all = append(all, accepted{key, seen.AcceptedAt})
	}
	slices.SortFunc(all, func(a, b accepted) int { return cmp.Compare(a.at, b.at) })
	for group := range slices.Chunk(all, forgetGroup) {
		keys, newest := make([]domain.EventKey, len(group)), group[len(group)-1].at
		for i, a := range group {
			keys[i] = a.key
		}
		put(c, s.key(forgetTable, number(newest)), &keys)
		s.forgetAt = cmp.Or(s.forgetAt, newest)
	}
	clear(s.seen)
}

// Forget drops some of the event IDs that were accepted before a time, and
// reports whether there may be more.
func (s *State) Forget(before domain.Time) (more bool, err error) {
	if s.forgetAt == 0 || s.forgetAt >= before {
		return false, nil
	}
	var c changes
	var keys []domain.EventKey
	group := s.key(forgetTable, number(s.forgetAt))
	if _, err := get(s, group, &keys); err != nil {
		return false, err
	}
	c.delete(group)
	for _, key := range keys {
		seen, err := s.Seen(key)
		if err != nil {
			return false, err
		}
		if seen.AcceptedAt <= s.forgetAt { // Otherwise the ID has been used again.
			c.delete(s.key(seenTable, key[:]))
		}
	}
	if err := c.writeTo(s.store); err != nil {
		return false, err
	}
	return true, s.findForgetGroup()
}

func (s *State) findForgetGroup() error {
	for pair, err := range s.scan(forgetTable, number(s.forgetAt)) {
		if err == nil {
			s.forgetAt = domain.Time(binary.BigEndian.Uint64(pair.Key[keyPrefix:]))
		}
		return err
	}
	s.forgetAt = 0
	return nil
}
