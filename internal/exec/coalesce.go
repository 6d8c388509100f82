package exec

import (
	"context"

	"github.com/dovetail/dovetail/internal/vector"
)

// A Union has the partitions of each branch in turn.
type Union struct {
	Branches   []Operator
	Partitions []int // of each branch
}

// Run implements Operator.
func (u *Union) Run(ctx context.Context, partition int, emit vector.Emit) error {
	branch := 0
	for ; partition >= u.Partitions[branch]; branch++ {
		partition -= u.Partitions[branch]
	}
	return u.Branches[branch].Run(ctx, partition, emit)
}

// A Coalesce merges neighbouring partitions, From in all, into To.
type Coalesce struct {
	Input    Operator
	From, To int
}

// Run implements Operator.
func (c *Coalesce) Run(ctx context.Context, partition int, emit vector.Emit) error {
	for i := partition * c.From / c.To; i < (partition+1)*c.From/c.To; i++ {
		if err := c.Input.Run(ctx, i, emit); err != nil {
			return err
		}
	}
	return nil
}
