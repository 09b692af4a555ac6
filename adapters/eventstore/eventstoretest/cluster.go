package eventstoretest

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/EventStore/EventStore-Client-Go/v4/protos/gossip"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/shared"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/streams"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

type leadership struct {
	mu     sync.Mutex
	leader int
	moved  chan struct{}
}

func (l *leadership) current() (leader int, moved <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.leader, l.moved
}

// MoveLeader makes the next member the leader. The old one redirects its calls and drops its subscriptions.
func (s *Server) MoveLeader() {
	l := &s.leadership
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.moved)
	l.leader, l.moved = (l.leader+1)%s.members, make(chan struct{})
}

// FreezeLeader freezes the leader alone, until Up. No other is elected before MoveLeader.
func (s *Server) FreezeLeader() {
	leader, _ := s.leadership.current()
	s.gates[leader].set(frozen)
}

// member serves the streams at one address.
type member struct {
	streams.UnimplementedStreamsServer
	*Server
	index int
}

// redirect refuses a call that requires the leader, unless this member leads.
func (m *member) redirect(call grpc.ServerStream, leader int) error {
	if leader == m.index || !slices.Contains(metadata.ValueFromIncomingContext(call.Context(), "requires-leader"), "true") {
		return nil
	}
	at := m.gates[leader].endpoint()
	call.SetTrailer(metadata.Pairs("exception", "not-leader", "leader-endpoint-host", at.IP.String(), "leader-endpoint-port", strconv.Itoa(at.Port)))
	return status.Error(codes.NotFound, "Leader info available")
}

type gossiper struct {
	gossip.UnimplementedGossipServer
	cluster *Server
}

func (g *gossiper) Read(context.Context, *shared.Empty) (*gossip.ClusterInfo, error) {
	leader, _ := g.cluster.leadership.current()
	info := new(gossip.ClusterInfo)
	for _, gate := range g.cluster.gates {
		state, _ := gate.look()
		info.Members = append(info.Members, &gossip.MemberInfo{
			State:        gossip.MemberInfo_Follower,
			IsAlive:      state == up,
			HttpEndPoint: &gossip.EndPoint{Address: gate.endpoint().IP.String(), Port: uint32(gate.endpoint().Port)},
		})
	}
	info.Members[leader].State = gossip.MemberInfo_Leader
	return info, nil
}
