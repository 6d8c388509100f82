package agg

import (
	"github.com/dovetail/dovetail/internal/aggregate"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/vector"
)

// A feed is how the keys and what each step adds are read from batches of some columns.
type feed struct {
	keys  *exec.Evaluators
	steps []stepFeed
}

type stepFeed struct {
	inputs *exec.Evaluators
	filter expr.Evaluator // or nil
	merge  bool
}

func newFeed(spec Spec, input []expr.Column, env expr.Env) (*feed, error) {
	keys, err := exec.NewEvaluators(spec.keyExprs(), input, env)
	if err != nil {
		return nil, err
	}
	f := &feed{keys: keys, steps: make([]stepFeed, len(spec.Steps))}
	for i, step := range spec.Steps {
		if f.steps[i], err = newStepFeed(step, input, env); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func newStepFeed(step Step, input []expr.Column, env expr.Env) (f stepFeed, err error) {
	inputs := step.Call.Args
	if f.merge = step.Merge; f.merge {
		inputs = make([]*expr.Expr, len(step.States))
		for i, state := range step.States {
			inputs[i] = expr.Ref(state)
		}
	} else if step.Call.Filter != nil {
		if f.filter, err = expr.Compile(step.Call.Filter, input, env); err != nil {
			return f, err
		}
	}
	f.inputs, err = exec.NewEvaluators(inputs, input, env)
	return f, err
}

// add adds the batch's rows to their groups. Arguments can fail, so they see only the rows that pass the filter.
func (f *stepFeed) add(a *vector.Arena, to aggregate.Accumulator, b *vector.Batch, groups []uint32) error {
	if f.filter != nil {
		passed, err := f.passing(a, b)
		if len(passed) == 0 {
			return err
		}
		selected := b.Select(a, passed)
		if b = &selected; groups != nil {
			groups = vector.Gather(vector.Alloc[uint32](a, len(passed)), groups, passed)
		}
	}
	inputs, err := f.inputs.Eval(a, b)
	if err != nil {
		return err
	}
	if rows := (aggregate.Rows{Len: b.Len, Groups: groups}); f.merge {
		to.Merge(a, inputs, rows)
	} else {
		to.Update(a, inputs, rows)
	}
	return nil
}

func (f *stepFeed) passing(a *vector.Arena, b *vector.Batch) ([]uint32, error) {
	v, err := f.filter.Eval(a, b)
	if err != nil {
		return nil, err
	}
	rows, n := vector.Alloc[uint32](a, b.Len), 0
	for i, value := range vector.Values[uint8](vector.Flatten(a, v)) {
		rows[n] = uint32(i)
		n += vector.Bit(value != 0) &^ vector.Bit(v.IsNull(i))
	}
	return rows[:n], nil
}
