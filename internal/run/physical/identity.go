package physical

import (
	"fmt"
	"reflect"

	"github.com/dovetail/dovetail/internal/sql/plan"
)

// An identity is equal for two subplans only if they return the same rows. Columns count by their place in the input.
type identity = plan.Identity

// identities remembers what each exchange that has run is, and what it wrote.
type identities struct {
	nodes   map[int]identity // by ID: a node returns the same rows however the plan under it adapts
	written map[identity]*Output
}

func (all *identities) remember(exchange *Node, written *Output) {
	if all.written == nil {
		all.written = map[identity]*Output{}
	}
	all.written[all.of(exchange)] = written
}

func (all *identities) find(exchange *Node) *Output {
	if len(all.written) == 0 {
		return nil
	}
	return all.written[all.of(exchange)]
}

func (all *identities) forget(isGone func(*Output) bool) {
	for id, written := range all.written {
		if isGone(written) {
			delete(all.written, id)
		}
	}
}

func (all *identities) of(n *Node) identity {
	switch n.Op.(type) {
	case *ShuffleRead, *RuntimeFilter: // They are added just before their stage runs.
		return all.of(n.Inputs[0])
	}
	if id, ok := all.nodes[n.ID]; ok {
		return id
	}
	var digest plan.Digest
	for _, input := range n.Inputs {
		digest.Add(all.of(input))
		for _, c := range input.Columns {
			digest.Add(c.ID)
		}
	}
	digest.Add(reflect.TypeOf(n.Op).String())
	digest.Add(n.Op)
	if digest.Volatile { // Its rows depend on its partitions and their order, so it is like no other.
		digest.Add(fmt.Sprintf("%p", n))
	}
	if all.nodes == nil {
		all.nodes = map[int]identity{}
	}
	all.nodes[n.ID] = digest.Sum()
	return all.nodes[n.ID]
}
