package agg

import (
	"slices"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A feed is how the keys and what each step adds are read from batches of some columns.
type feed struct {
	keys   *exec.Evaluators
	steps  []stepFeed
	cutter expr.Cutter

	keyValues []*vector.Vector // of the piece at hand
}

type stepFeed struct {
	inputs    *exec.Evaluators
	filter    expr.Evaluator // or nil
	merge     bool
	keepsText bool // its states may have a copy of each row's

	// Of the piece at hand: the rows that pass the filter, if there is one, and the inputs of those rows.
	passed []uint32
	values []*vector.Vector
	sliced []*vector.Vector // some rows of values
}

func newFeed(spec Spec, input []expr.Column, env expr.Env) (*feed, error) {
	keys, err := exec.NewEvaluators(spec.keyExprs(), input, env)
	if err != nil {
		return nil, err
	}
	f := &feed{keys: keys, steps: make([]stepFeed, len(spec.Steps)), cutter: expr.NewCutter(env)}
	for i, step := range spec.Steps {
		if f.steps[i], err = newStepFeed(step, input, env); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func newStepFeed(step Step, input []expr.Column, env expr.Env) (f stepFeed, err error) {
	inputs := step.Call.Args
	f.merge = step.Merge
	if f.merge {
		inputs = make([]*expr.Expr, len(step.States))
		for i, state := range step.States {
			inputs[i] = expr.Ref(state)
		}
	} else if step.Call.Filter != nil {
		if f.filter, err = expr.Compile(step.Call.Filter, input, env); err != nil {
			return f, err
		}
	}
	f.keepsText = slices.ContainsFunc(step.Call.States(), func(state types.Field) bool {
		return state.Type.IsVariableWidth()
	})
	f.inputs, err = exec.NewEvaluators(inputs, input, env)
	return f, err
}

// each evaluates the keys and inputs for one piece of the batch after another, and passes the piece to use.
func (f *feed) each(a *vector.Arena, b *vector.Batch, use vector.Emit) error {
	compute := func(piece *vector.Batch) (err error) {
		f.keyValues, err = f.keys.Eval(a, piece)
		if err != nil {
			return err
		}
		for i := range f.steps {
			if err := f.steps[i].eval(a, piece); err != nil {
				return err
			}
		}
		return nil
	}
	return f.cutter.Each(a, b, compute, use)
}

// eval computes the inputs. Arguments can fail, so they see only the rows that pass the filter.
func (f *stepFeed) eval(a *vector.Arena, b *vector.Batch) (err error) {
	if f.filter != nil {
		f.passed, err = f.passing(a, b)
		if len(f.passed) == 0 {
			return err
		}
		b = new(b.Select(a, f.passed))
	}
	f.values, err = f.inputs.Eval(a, b)
	if err != nil || !f.keepsText {
		return err
	}
	return limitSharedText(a, f.values)
}

// limitSharedText makes the cutter try fewer rows if those of a column share more text than should be copied at once.
func limitSharedText(a *vector.Arena, columns []*vector.Vector) error {
	for _, v := range columns {
		if !v.Type.IsVariableWidth() {
			continue
		}
		if text := v.TextBound(); text > expr.MaxPieceText {
			return a.CountText(text)
		}
	}
	return nil
}

// add adds the rows [from, to) of the piece at hand to their groups, which are nil if there are no keys.
func (f *stepFeed) add(a *vector.Arena, accumulator aggregate.Accumulator, from, to int, groups []uint32) {
	// The values [first, end) are those of these rows.
	first := from
	end := to
	if f.filter != nil {
		first, _ = slices.BinarySearch(f.passed, uint32(from))
		end, _ = slices.BinarySearch(f.passed, uint32(to))
		if first == end {
			return
		}
		if groups != nil {
			groups = groupsOf(a, f.passed[first:end], groups, uint32(from))
		}
	}
	f.sliced = sliceAll(a, f.sliced[:0], f.values, first, end)
	rows := aggregate.Rows{Len: end - first, Groups: groups}
	if f.merge {
		accumulator.Merge(a, f.sliced, rows)
	} else {
		accumulator.Update(a, f.sliced, rows)
	}
}

// groupsOf returns the groups of some rows, given those of all rows from the first on.
func groupsOf(a *vector.Arena, rows, groups []uint32, first uint32) []uint32 {
	out := vector.Alloc[uint32](a, len(rows))
	for i, row := range rows {
		out[i] = groups[row-first]
	}
	return out
}

// passing selects, with no branch, the rows for which the filter is true.
func (f *stepFeed) passing(a *vector.Arena, b *vector.Batch) ([]uint32, error) {
	v, err := f.filter.Eval(a, b)
	if err != nil {
		return nil, err
	}
	rows := vector.Alloc[uint32](a, b.Len)
	n := 0
	for i, value := range vector.Values[uint8](vector.Flatten(a, v)) {
		rows[n] = uint32(i)
		n += vector.Bit(value != 0) &^ vector.Bit(v.IsNull(i))
	}
	return rows[:n], nil
}
