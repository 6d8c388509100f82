package exec

import (
	"context"

	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Coalesce merges neighbouring partitions, From in all, into To.
type Coalesce struct {
	NopCloser
	Input    Source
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
