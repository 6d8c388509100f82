package schedule

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A union has the partitions of each branch in turn. Its worker has the operators of one branch at a
// time, so memory and open files do not grow with the number of branches.
type union struct {
	exec.NopCloser
	worker   *worker
	branches []*physical.Node
	current  *meter
}

// Run implements exec.Operator.
func (u *union) Run(ctx context.Context, partition int, emit vector.Emit) error {
	branch := 0
	for partition >= u.branches[branch].Partitioning.Count {
		partition -= u.branches[branch].Partitioning.Count
		branch++
	}
	if err := u.switchTo(u.branches[branch]); err != nil {
		return err
	}
	return u.current.Run(ctx, partition, emit)
}

func (u *union) switchTo(branch *physical.Node) (err error) {
	if u.current != nil {
		previous := u.current.node
		if previous == branch {
			return nil
		}
		u.current = nil
		if err := u.worker.closeBranch(previous); err != nil {
			return err
		}
	}
	u.current, err = u.worker.build(branch)
	return err
}
