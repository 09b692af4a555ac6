package cluster

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
)

// plan says who should own each partition, and who should follow it. It is a
// function of the nodes alone, so all that see the same nodes agree on it.
type plan struct {
	nodes   []string
	owner   []string // Empty if there is no node.
	standby []string // Whoever would be the owner if that one were gone.
}

func newPlan(partitions int, nodes []string) *plan {
	p := &plan{nodes: nodes, owner: share(partitions, nodes), standby: make([]string, partitions)}
	for i, node := range nodes {
		for partition, heir := range share(partitions, slices.Delete(slices.Clone(nodes), i, i+1)) {
			if p.owner[partition] == node {
				p.standby[partition] = heir
			}
		}
	}
	return p
}

// succession returns every node, in the order in which they are to have a partition.
func (p *plan) succession(partition int) []string {
	if len(p.nodes) < 2 {
		return p.nodes
	}
	first := []string{p.owner[partition], p.standby[partition]}
	others := slices.DeleteFunc(slices.Clone(p.nodes), func(node string) bool { return slices.Contains(first, node) })
	return append(first, others...)
}

// share gives the nodes equal shares, give or take one. Each pair of a node and
// a partition has a fixed score, and the best pairs are matched first, so that
// few partitions move when a node comes or goes.
func share(partitions int, nodes []string) []string {
	type pair struct {
		score     string
		node      string
		partition int
	}
	var pairs []pair
	for _, node := range nodes {
		for partition := range partitions {
			score := sha256.Sum256(fmt.Append(nil, node, " ", partition))
			pairs = append(pairs, pair{string(score[:8]), node, partition})
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Compare(a.score, b.score) })

	owners, held := make([]string, partitions), map[string]int{}
	for extra := range 2 { // First the even shares, and then one more each of what is left.
		for _, p := range pairs {
			if owners[p.partition] == "" && held[p.node] < partitions/len(nodes)+extra {
				owners[p.partition] = p.node
				held[p.node]++
			}
		}
	}
	return owners
}
