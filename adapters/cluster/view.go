package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// member is a node that is taken to be alive.
type member struct {
	beat
	missed map[string]int  // The ticks of each other life since its last beat. Guarded by the roll.
	alive  context.Context // Ends when it is taken for dead.
	bury   context.CancelFunc
}

// view is the cluster as one node has last heard of it. It never changes.
type view struct {
	self     string
	leaving  bool
	members  []*member // By address.
	plan     *plan
	wholeAt  time.Time // When every partition was last seen to have an owner.
	outdated chan struct{}
}

func (v *view) next(members []*member, leaving bool) *view {
	n := &view{self: v.self, leaving: leaving, plan: v.plan, wholeAt: v.wholeAt, outdated: make(chan struct{})}
	n.members = slices.SortedFunc(slices.Values(members), func(a, b *member) int { return cmp.Compare(a.Address, b.Address) })
	var staying []string
	for _, m := range n.members {
		if !m.Leaving && (m.Address != v.self || !leaving) {
			staying = append(staying, m.Address)
		}
	}
	// Until it has joined, a node is reading old beats, and has no use for a plan.
	if n.joined() && !slices.Equal(staying, v.plan.nodes) {
		n.plan = newPlan(len(v.plan.owner), staying)
	}
	if n.joined() && n.whole() {
		n.wholeAt = time.Now()
	}
	return n
}

func (v *view) member(address string) *member {
	if i := slices.IndexFunc(v.members, func(m *member) bool { return m.Address == address }); i >= 0 {
		return v.members[i]
	}
	return nil
}

// joined reports whether the node has read a beat of its own, and so every beat before that.
func (v *view) joined() bool { return v.member(v.self) != nil }

func (v *view) whole() bool {
	for partition := range v.plan.owner {
		if v.owner(partition) == nil {
			return false
		}
	}
	return true
}

// owner returns the node with the latest claim, or nil.
func (v *view) owner(partition int) (owner *member) {
	for _, m := range v.members {
		if at, owns := m.Owns[partition]; owns && (owner == nil || at > owner.Owns[partition]) {
			owner = m
		}
	}
	return owner
}

// followers returns the nodes that are to have a partition's state, the most
// entitled first: two that are able to, and those before them that keep trying.
func (v *view) followers(partition int) (followers []*member) {
	able := 0
	for _, address := range v.plan.succession(partition) {
		if m := v.member(address); m != nil && able < 2 {
			if followers = append(followers, m); !m.Unable[partition] {
				able++
			}
		}
	}
	return followers
}

func (v *view) firstFollower(partition int, that func(*member) bool) *member {
	followers := v.followers(partition)
	if i := slices.IndexFunc(followers, that); i >= 0 {
		return followers[i]
	}
	return nil
}

func (v *view) isSelf(m *member) bool { return m != nil && m.Address == v.self }

func (v *view) shouldFollow(partition int) bool { return v.firstFollower(partition, v.isSelf) != nil }

func (v *view) shouldClaim(partition int) bool {
	heir := v.firstFollower(partition, func(m *member) bool { return m.Ready[partition] })
	return v.owner(partition) == nil && v.isSelf(heir)
}

// shouldYield reports whether this node, which has claimed a partition, should let go of it.
func (v *view) shouldYield(partition int) bool {
	if _, heard := v.member(v.self).Owns[partition]; heard && !v.isSelf(v.owner(partition)) {
		return true // It has been fenced, and had nothing to append that would have told it.
	}
	intended := v.firstFollower(partition, func(m *member) bool { return !m.Unable[partition] })
	return intended == nil || !v.isSelf(intended) && intended.Ready[partition]
}
