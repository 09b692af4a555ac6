package eventstoretest

import (
	"encoding/json"
	"strings"
	"sync"
)

// store holds every event for good: nothing is scavenged.
type store struct {
	mu      sync.Mutex
	streams map[string]*stream
}

// stream is copied to be read: its events never change.
type stream struct {
	events []event
	cut    uint64        // Lower revisions are hidden.
	grown  chan struct{} // Closed by the next append.
}

type event struct {
	id      eventID
	message encoded
}

type eventID struct {
	high, low int64
	text      string
}

func (s stream) head() uint64 { return uint64(len(s.events)) }

// between returns the events in a range of revisions, without those that are cut.
func (s stream) between(from, until uint64) []event {
	until = min(until, s.head())
	return s.events[min(max(from, s.cut), until):until]
}

func (s *store) view(name string) stream {
	s.mu.Lock()
	defer s.mu.Unlock()
	return *s.stream(name)
}

func (s *store) stream(name string) *stream {
	if s.streams == nil {
		s.streams = map[string]*stream{}
	}
	if s.streams[name] == nil {
		s.streams[name] = &stream{grown: make(chan struct{})}
	}
	return s.streams[name]
}

// append returns the revision after the batch, or the stream's head if it conflicts.
func (s *store) append(b *batch) (next uint64, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	to := s.stream(b.stream)
	if b.first != to.head() {
		if to.holds(b) {
			return b.first + uint64(len(b.events)), true
		}
		return to.head(), false
	}
	to.events = append(to.events, b.events...)
	if subject, isMetadata := strings.CutPrefix(b.stream, "$$"); isMetadata && len(b.events) > 0 {
		var metadata struct {
			Cut uint64 `json:"$tb"`
		}
		_ = json.Unmarshal(b.lastData, &metadata) // What is malformed counts as empty.
		s.stream(subject).cut, to.cut = metadata.Cut, to.head()-1
	}
	close(to.grown)
	to.grown = make(chan struct{})
	return to.head(), true
}

// holds reports whether the batch is a retry. As on the server, only IDs are compared.
func (s stream) holds(b *batch) bool {
	if len(b.events) == 0 || b.first > s.head() || uint64(len(b.events)) > s.head()-b.first {
		return false
	}
	for i, e := range b.events {
		if s.events[b.first+uint64(i)].id != e.id {
			return false
		}
	}
	return true
}
