package cluster

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// somePlans yields the same 200 every time, for 2 to 9 nodes and up to 64 partitions.
func somePlans(yield func(*plan) bool) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		nodes := make([]string, 2+random.IntN(8))
		for i := range nodes {
			nodes[i] = fmt.Sprintf("10.0.%d.%d:7070", i, random.IntN(256))
		}
		if !yield(newPlan(1+random.IntN(64), nodes)) {
			return
		}
	}
}

func (p *plan) without(node string) *plan {
	return newPlan(len(p.owner), slices.DeleteFunc(slices.Clone(p.nodes), func(n string) bool { return n == node }))
}

func TestSharesDifferByOneAtMost(t *testing.T) {
	for p := range somePlans {
		held := map[string]int{}
		for _, node := range p.nodes {
			held[node] = 0
		}
		for _, owner := range p.owner {
			require.Contains(t, p.nodes, owner)
			held[owner]++
		}
		shares := slices.Collect(maps.Values(held))
		require.LessOrEqual(t, slices.Max(shares)-slices.Min(shares), 1, held)
	}
}

func TestAStandbyInheritsWhatItFollows(t *testing.T) {
	for p := range somePlans {
		for _, lost := range p.nodes {
			for partition, heir := range p.without(lost).owner {
				if p.owner[partition] == lost {
					require.Equal(t, p.standby[partition], heir)
					require.Equal(t, []string{lost, heir}, p.succession(partition)[:2])
					require.ElementsMatch(t, p.nodes, p.succession(partition))
				}
			}
		}
	}
}

func TestFewPartitionsMoveThatNeedNot(t *testing.T) {
	var moved, couldStay float64
	for p := range somePlans {
		lost := p.nodes[0]
		for partition, owner := range p.without(lost).owner {
			if was := p.owner[partition]; was != lost {
				if couldStay++; owner != was {
					moved++
				}
			}
		}
	}
	assert.Less(t, moved/couldStay, 0.1, "dealing them out in turn would move most")
}

// Nodes of two versions must agree on a plan, or an upgrade would leave partitions that nobody claims.
func TestThePlanNeverChanges(t *testing.T) {
	p := newPlan(6, []string{"a", "b", "c"})
	assert.Equal(t, "[b a c c b a] [c c b a a b]", fmt.Sprint(p.owner, p.standby))
}
