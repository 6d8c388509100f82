package schedule

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A union has the partitions of each branch in turn. It holds the operators of one branch at a
// time, so its memory and its open files do not grow with the number of branches.
type union struct {
	exec.NopCloser
	worker   *worker
	branches []*physical.Node
	current  *meter
}

// Run implements exec.Operator.
func (u *union) Run(ctx context.Context, partition int, emit vector.Emit) error {
	branches := u.branches
	for ; partition >= branches[0].Partitioning.Count; branches = branches[1:] {
		partition -= branches[0].Partitioning.Count
	}
	if u.current != nil && u.current.node != branches[0] {
		u.worker.release(u.current.node)
		u.current = nil
	}
	if u.current == nil {
		built, err := u.worker.build(branches[0])
		if err != nil {
			return err
		}
		u.current = built
	}
	return u.current.Run(ctx, partition, emit)
}
