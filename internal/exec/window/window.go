// Package window computes window functions over rows that are sorted by partition and then by order.
//
// Rows go onto a tape until it holds whole partitions: about a batch of small ones, or a large one that spills. The
// tape is then played page by page. Each row's partition, peers and frames are ranges of row numbers whose ends only
// move forwards, so every function reads the tape through cursors that do too, whatever the partitions' sizes.
//
//	row_number, rank, dense_rank     need only the rows before; with no other call, there is no tape
//	other rankings                   arithmetic on the ranges
//	lag, lead, nth_value, first, last  a gather
//	aggregates of growing frames     the state after each row, made from the one before (running.go)
//	  of whole or narrow frames      each distinct frame from its rows (recompute.go)
//	  of wide frames                 a suffix and a prefix that meet at a pivot (pivot.go)
//
// All but the last add floats in Spark's order, so their last digits agree.
package window

import (
	"cmp"
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/analytic"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A function computes one call for slab after slab, in the order of the tape.
type function interface {
	// most returns how many of the rows, at least one, it will take at once.
	most(rows *slab) int
	// compute returns a vector that is valid until the next call.
	compute(a *vector.Arena, rows *slab) (*vector.Vector, error)
	// rewind readies it for a new tape.
	rewind()
}

// A slab is neighbouring rows of one page, which become one batch.
type slab struct {
	first            int64
	len              int
	partition, peers span
	page             *reader
}

func (s *slab) slice(from, to int) *slab {
	return &slab{s.first + int64(from), to - from, s.partition.slice(from, to), s.peers.slice(from, to), s.page}
}

func (s *slab) read(a *vector.Arena, o operand) *vector.Vector {
	return s.page.read(a, o, s.first, s.first+int64(s.len))
}

func (s *slab) framed(f *framer) span {
	from := int(s.first - s.page.first)
	return f.found.slice(from, from+s.len)
}

// An Operator returns its input's columns and then those of the calls.
type Operator struct {
	exec.NopCloser
	exec.Resources
	input     exec.Input
	functions []function
	framers   []*framer

	splitters        [2]splitter // of partitions and of peers
	partition, peers runs

	// The tape's columns are the input's, the flags of the runs, and what is computed for the functions.
	tape      *tape
	computed  []*expr.Expr
	operands  []int            // the columns that functions read
	evaluator *exec.Evaluators // of the splitters' keys, and then of computed
	current   *reader          // nil if there is no need for the tape
	streamed  int64            // rows so far, in that case
	slabRows  int              // the most rows of this tape to work on at once

	ctx                              context.Context // Functions may read much of the tape for one slab.
	inArena, pageArena, out, scratch *vector.Arena
	vectors                          []*vector.Vector
	pairs                            [2][pairRows]uint32 // rows and their groups, on the way to an accumulator
}

const pairRows = 1024

// New returns the operator. The input must be in the order of spec.SortKeys.
func New(r exec.Resources, spec analytic.Spec, input exec.Input) (_ *Operator, err error) {
	o := &Operator{
		Resources: r,
		input:     input,
		tape:      newTape(r),
		inArena:   r.NewArena(),
		pageArena: r.NewArena(),
		out:       r.NewArena(),
		scratch:   r.NewArena(),
	}
	for _, c := range input.Columns {
		o.tape.addColumn(c.Type)
	}
	o.partition.column = o.tape.addColumn(types.Of(types.Boolean))
	o.peers.column = o.tape.addColumn(types.Of(types.Boolean))
	if slices.ContainsFunc(spec.Calls, looksAhead) {
		o.current = o.tape.newReader()
		o.partition.ahead = o.tape.newReader()
		o.peers.ahead = o.tape.newReader()
	}
	for _, call := range spec.Calls {
		f, err := o.newFunction(call, spec.Order)
		if err != nil {
			return nil, err
		}
		o.functions = append(o.functions, f)
	}
	var order []*expr.Expr
	for _, key := range spec.Order {
		order = append(order, key.Expr)
	}
	o.splitters = [2]splitter{{keys: len(spec.Partition)}, {keys: len(order)}}
	o.evaluator, err = exec.NewEvaluators(slices.Concat(spec.Partition, order, o.computed), input.Columns, r.Env)
	return o, err
}

func (o *Operator) newFunction(c analytic.Call, order []expr.SortKey) (function, error) {
	switch {
	case isOffset(c):
		return o.newOffset(c, order)
	case analytic.IsFunction(c.Function):
		return &ranking{call: c}, nil
	}
	return o.newAggregate(c, order)
}

// columnOf returns the column of the tape that holds an expression.
func (o *Operator) columnOf(e *expr.Expr) int {
	column := slices.IndexFunc(o.input.Columns, func(c expr.Column) bool {
		return e.Op == expr.OpColumn && c.ID == e.Column
	})
	if i := slices.IndexFunc(o.computed, e.Equal); i >= 0 && !e.IsVolatile() {
		column = o.peers.column + 1 + i
	} else if column < 0 {
		column = o.tape.addColumn(e.Type)
		o.computed = append(o.computed, e)
	}
	o.operands = append(o.operands, column)
	return column
}

func (o *Operator) operandOf(e *expr.Expr) operand {
	if e.Op == expr.OpLiteral {
		return operand{constant: vector.NewConstant(e.Type, e.Value)}
	}
	return operand{column: o.columnOf(e)}
}

// Run implements exec.Operator.
func (o *Operator) Run(ctx context.Context, partition int, emit vector.Emit) error {
	defer o.rewind()
	o.ctx = ctx
	o.streamed = 0
	started := false
	take := func(b *vector.Batch, values []*vector.Vector) error {
		flags, computed := o.mark(b.Len, values, started)
		started = true
		if o.current == nil {
			return o.stream(b, flags, emit)
		}
		return o.record(b, flags, computed, emit)
	}
	err := o.input.Run(ctx, partition, func(b *vector.Batch) error { return o.evaluator.Each(o.inArena, b, take) })
	if err != nil || o.current == nil {
		return err
	}
	return o.play(emit)
}

// mark returns which of n rows start a partition and which a run of peers, and the values after their keys.
func (o *Operator) mark(n int, values []*vector.Vector, started bool) (flags [2][]bool, rest []*vector.Vector) {
	for i := range flags {
		s := &o.splitters[i]
		flags[i] = vector.Zeroed[bool](o.inArena, n)
		copy(flags[i], flags[0])
		s.mark(o.inArena, values[:s.keys], flags[i])
		values = values[s.keys:]
		flags[i][0] = flags[i][0] || !started
	}
	return flags, values
}

func (o *Operator) stream(b *vector.Batch, flags [2][]bool, emit vector.Emit) error {
	rows, err := o.locate(o.streamed, flags)
	if err != nil {
		return err
	}
	o.streamed += int64(b.Len)
	return o.emit(rows, b.Columns, emit)
}

// record puts the batch on the tape, which it plays at the last point where that holds whole partitions.
func (o *Operator) record(b *vector.Batch, flags [2][]bool, computed []*vector.Vector, emit vector.Emit) (err error) {
	o.vectors, err = b.LoadAll(o.vectors)
	if err != nil {
		return err
	}
	for _, f := range flags {
		o.vectors = append(o.vectors, vector.Wrap(o.inArena, types.Of(types.Boolean), f, nil))
	}
	o.vectors = append(o.vectors, computed...)
	for i, v := range o.vectors {
		o.vectors[i] = vector.Flatten(o.inArena, v)
	}
	cut := b.Len - 1
	for cut > 0 && !flags[0][cut] {
		cut--
	}
	if err := o.tape.append(o.vectors, 0, cut); err != nil {
		return err
	}
	if flags[0][cut] {
		if err := o.play(emit); err != nil {
			return err
		}
	}
	return o.tape.append(o.vectors, cut, b.Len)
}

// play emits the rows of the tape, and erases it.
func (o *Operator) play(emit vector.Emit) error {
	defer o.rewind()
	o.slabRows = o.affordableRows()
	if o.tape.file != nil {
		o.Events.Add("window partitions spilled")
	}
	for row := int64(0); row < o.tape.len; row = o.current.end {
		if err := o.current.seek(row); err != nil {
			return err
		}
		if err := o.playPage(emit); err != nil {
			return err
		}
	}
	return nil
}

func (o *Operator) playPage(emit vector.Emit) error {
	page := o.current
	startsPartition := vector.Values[bool](page.column(o.partition.column))
	startsPeers := vector.Values[bool](page.column(o.peers.column))
	rows, err := o.locate(page.first, [2][]bool{startsPartition, startsPeers})
	if err != nil {
		return err
	}
	for _, f := range o.framers {
		if err := f.find(o.pageArena, rows); err != nil {
			return err
		}
	}
	columns := o.pageArena.Columns(len(o.input.Columns))
	for from := 0; from < rows.len; {
		part := rows.slice(from, min(from+o.slabRows, rows.len))
		for _, f := range o.functions {
			part = part.slice(0, f.most(part))
		}
		for c := range columns {
			columns[c] = part.read(o.pageArena, operand{column: c})
		}
		if err := o.emit(part, columns, emit); err != nil {
			return err
		}
		from += part.len
	}
	return nil
}

// locate returns the slab of the rows from first on that have the flags.
func (o *Operator) locate(first int64, flags [2][]bool) (_ *slab, err error) {
	if err := o.pageArena.Reset(); err != nil {
		return nil, err
	}
	rows := &slab{first: first, len: len(flags[0]), page: o.current}
	rows.partition, err = o.partition.of(o.pageArena, first, flags[0])
	if err != nil {
		return nil, err
	}
	rows.peers, err = o.peers.of(o.pageArena, first, flags[1])
	return rows, err
}

func (o *Operator) emit(rows *slab, passed []vector.Column, emit vector.Emit) error {
	if err := cmp.Or(o.ctx.Err(), o.out.Reset()); err != nil {
		return err
	}
	columns := append(o.out.Columns(len(passed) + len(o.functions))[:0], passed...)
	for _, f := range o.functions {
		v, err := f.compute(o.out, rows)
		if err != nil {
			return err
		}
		columns = append(columns, v)
	}
	return emit(&vector.Batch{Len: rows.len, Columns: columns})
}

// workingBytes is about what a function needs for each row of a slab, besides text.
const workingBytes = 128

// rowCost returns the most bytes that one function needs for a row of this tape.
func (o *Operator) rowCost() int64 {
	longest := 0
	for _, column := range o.operands {
		longest = max(longest, o.tape.longest[column])
	}
	return workingBytes + 2*int64(longest)
}

// room returns the memory that each function may use for a slab.
func (o *Operator) room() int64 {
	const least = 16 << 10
	return min(max(o.Share/4/int64(len(o.functions)), least), 2*vector.BatchBytes)
}

func (o *Operator) affordableRows() int {
	return int(min(max(o.room()/o.rowCost(), 1), int64(o.BatchRows)))
}

func (o *Operator) rewind() {
	o.tape.erase()
	o.partition.end = 0
	o.peers.end = 0
	for _, f := range o.framers {
		f.rewind()
	}
	for _, f := range o.functions {
		f.rewind()
	}
}
