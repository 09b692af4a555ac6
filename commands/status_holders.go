package commands

import "slices"

// Holders returns the addresses of the nodes that have a partition. The owner's is empty if there is none.
func (s Status) Holders(partition int) (owner string, standbys []string) {
	for _, node := range s.Nodes {
		if slices.Contains(node.Owns, partition) {
			owner = node.Address
		} else if slices.Contains(node.Follows, partition) {
			standbys = append(standbys, node.Address)
		}
	}
	return owner, standbys
}
