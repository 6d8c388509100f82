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

// A Source is an operator as the one above it sees it. Only one worker calls it.
type Source interface {
	// Run pushes the rows of one partition to emit, and each batch is valid only during that call. It returns
	// any error of emit as it is, and can be run again after one: that is how a limit stops its input.
	Run(ctx context.Context, partition int, emit vector.Emit) error
}

// An Operator makes the rows of a plan node for one worker, which builds it and owns it.
//
// It borrows its inputs and its [Resources], and closes neither. Both stay open until its Close has returned:
// the worker closes an operator, then its resources, and then its inputs.
type Operator interface {
	Source
	// Close releases what the operator holds outside its Resources, such as a file, a goroutine or a process.
	// It is called exactly once, when no Run is under way and maybe on another goroutine: after the last Run,
	// after one that failed or panicked, or with no Run at all. It emits nothing. Its error fails a stage
	// that had none. A constructor that fails is followed by no Close, and so must release what it took.
	Close() error
}

// NopCloser is embedded by an operator that holds nothing but its [Resources] from one Run to the next.
type NopCloser struct{}

// Close implements Operator.
func (NopCloser) Close() error { return nil }

// A Flusher is an operator that holds rows back from one partition to the next. It can only be the root of a stage.
type Flusher interface {
	// Flush pushes those rows, after the worker's last partition.
	Flush(ctx context.Context, emit vector.Emit) error
}

// An Input is a source and the columns that it returns.
type Input struct {
	Source
	Columns []expr.Column
}

// Resources is what one operator may use on one worker.
type Resources struct {
	Env expr.Env
	// Account is the operator's own. The worker frees all that it holds, after the operator's Close.
	Account *memory.Account
	// Share is the memory that the operator can count on for what grows with the data.
	Share int64
	// Spill makes files for what does not fit in the share, and counts their bytes. The worker closes any left open.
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
