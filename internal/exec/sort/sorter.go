// Package sort orders rows: all of a partition, its first few, or by range across partitions.
//
// Keys order as package keys says, and strings by their unsigned bytes. Every sort is stable.
//
// Rows are copied into pages, with a hidden column for each key that is computed, and do not move
// again. A row's keys are read as a sequence of words that order as unsigned integers. What is
// sorted is one 64-bit entry for each row:
//
//	| leading bits of (word - least word) | where the row is |
//
// The second part grows in the order that rows came, so entries are distinct and their order as
// integers is stable. They are radix sorted, and each group that ties is sorted in the same way by
// the rest of its word or by the next one.
//
// When the share is used up or the budget refuses, the rows go to disk as a sorted run. Runs are
// merged at the end, in several passes if there is no room for a buffer for each.
package sort

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Sorter is an external sort for one goroutine, used for one partition after another.
type Sorter struct {
	keys *keyColumns
	rows *external
}

// NewSorter returns an empty sorter of rows with the columns.
func NewSorter(r exec.Resources, columns []expr.Column, keys []expr.SortKey) (*Sorter, error) {
	k, err := newKeyColumns(r, columns, keys)
	if err != nil {
		return nil, err
	}
	return &Sorter{keys: k, rows: newExternal(r, k.order)}, nil
}

// Add copies the batch. It must not be called between Next and Reset.
func (s *Sorter) Add(ctx context.Context, b *vector.Batch) error {
	return s.keys.extend(b, func(extended *vector.Batch) error { return s.rows.add(ctx, extended) })
}

// Next returns the next rows in order, or nil after the last. The first call ends the input.
// The batch has lazy columns, and is valid until the next call of Next or Reset.
func (s *Sorter) Next(ctx context.Context) (*vector.Batch, error) {
	b, err := s.rows.next(ctx, vector.BatchRows)
	if b == nil || err != nil {
		return nil, err
	}
	return s.keys.hide(b), nil
}

// Reset frees the rows and files, ready for the next partition. After an error it is the only call to make.
func (s *Sorter) Reset() { s.rows.reset() }

// An Operator sorts each partition of its input.
type Operator struct {
	exec.NopCloser
	input  exec.Source
	sorter *Sorter
}

// New returns the operator that sorts by the keys.
func New(r exec.Resources, input exec.Input, keys []expr.SortKey) (*Operator, error) {
	sorter, err := NewSorter(r, input.Columns, keys)
	if err != nil {
		return nil, err
	}
	return &Operator{input: input.Source, sorter: sorter}, nil
}

// Run implements exec.Operator.
func (o *Operator) Run(ctx context.Context, partition int, emit vector.Emit) error {
	defer o.sorter.Reset()
	add := func(b *vector.Batch) error { return o.sorter.Add(ctx, b) }
	if err := o.input.Run(ctx, partition, add); err != nil {
		return err
	}
	for {
		b, err := o.sorter.Next(ctx)
		if b == nil {
			return err
		}
		if err := emit(b); err != nil {
			return err
		}
	}
}
