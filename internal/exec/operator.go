// Package exec and its subpackages are the operators. They know nothing of SQL, the catalog or where they run.
//
// Each worker of a stage has a tree of operators of its own, and runs one partition after another
// through it. A batch is pushed from the leaf to the root on that worker's goroutine, while it is in cache.
package exec

import (
	"context"
	"errors"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An Operator makes the rows of a plan node. Only one worker calls it.
type Operator interface {
	// Run pushes the rows of one partition to emit. It returns any error of emit as it is, and
	// can be run again after one: that is how a limit stops its input.
	Run(ctx context.Context, partition int, emit vector.Emit) error
}

// A Flusher is an operator that holds rows back from one partition to the next. It can only be the root of a stage.
type Flusher interface {
	// Flush pushes those rows, after the worker's last partition.
	Flush(ctx context.Context, emit vector.Emit) error
}

// An Input is an operator and the columns that it returns.
type Input struct {
	Operator
	Columns []expr.Column
}

// Resources is what one operator may use on one worker.
type Resources struct {
	Env expr.Env
	// Account is the operator's own. The worker closes it, so operators need no Close.
	Account *memory.Account
	// Share is the memory that the operator can count on for what grows with the data.
	Share int64
	// Spill makes files for what does not fit in the share, and counts their bytes.
	Spill *spill.Space
	// Events counts what the operator decided at run time, for the profile. It may be nil.
	Events Events
	// BatchRows is the most rows in a batch.
	BatchRows int
	// ConstantHash makes every key of a hash table collide, for tests.
	ConstantHash bool
	// LargeTables lays every join table out as one past the cache, for tests.
	LargeTables bool
}

// NewArena returns an arena that charges the operator.
func (r Resources) NewArena() *vector.Arena { return vector.NewArena(r.Account) }

// Events counts things that happened, by a phrase that reads well after the count: "blocks".
type Events map[string]int64

// Add counts one event.
func (e Events) Add(phrase string) {
	if e != nil {
		e[phrase]++
	}
}

// A Stop is an error that an operator returns from emit to end its input early, and then swallows.
// Each operator has its own, so that it does not swallow that of an operator above it.
type Stop struct{ _ byte }

func (*Stop) Error() string { return "no more rows are needed" }

// Swallow returns err, unless it is this stop.
func (s *Stop) Swallow(err error) error {
	if errors.Is(err, s) {
		return nil
	}
	return err
}
