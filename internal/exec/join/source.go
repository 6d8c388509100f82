package join

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A source is the rows of one side that are to be joined. It can be run again.
type source struct {
	run   func(ctx context.Context, emit vector.Emit) error
	size  shuffle.Size
	sized bool // its size is known
}

// A Sized operator knows how much a partition holds before it is run.
type Sized interface {
	Size(partition int) (size shuffle.Size, known bool)
}

// sourceOf returns one partition of an input.
func sourceOf(input exec.Source, partition int) source {
	s := source{run: func(ctx context.Context, emit vector.Emit) error { return input.Run(ctx, partition, emit) }}
	if sized, ok := input.(Sized); ok {
		s.size, s.sized = sized.Size(partition)
	}
	return s
}
