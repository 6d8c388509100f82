package expr

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// pieces works through rows within an expression, in an arena that it reuses.
type pieces struct {
	work   kernel.Sibling
	cutter Cutter
}

// newPieces returns those in which e is evaluated, of at most maxRows rows.
func (c *compiler) newPieces(e *Expr, maxRows int) pieces {
	var task *Task
	if e.IsVolatile() {
		task = c.env.Task
	}
	return pieces{cutter: newCutter(task, MaxPieceText/2, maxRows)}
}

// each passes the result for each piece of n rows to use. It is valid until the next piece starts.
func (p *pieces) each(
	n int, eval func(work *vector.Arena, from, to int) (*vector.Vector, error), use func(v *vector.Vector, from int) error,
) error {
	var result *vector.Vector
	compute := func(from, to int) (err error) {
		result, err = eval(p.work.Arena, from, to)
		return err
	}
	return p.cutter.EachRange(p.work.Arena, n, compute, func(from int) error { return use(result, from) })
}

// makesCollections reports whether a call works on more elements than its batch has: those that an argument makes, or a
// lambda's calls.
func makesCollections(e *Expr) bool {
	return slices.ContainsFunc(e.Args, func(arg *Expr) bool {
		return isLambda(arg) || arg.Type.IsNested() && len(arg.Args) > 0 && !arg.IsCall(GetField)
	})
}

// A piecewise evaluator keeps only the results of a batch's rows, and not what they made on the way.
type piecewise struct {
	inner Evaluator
	pieces
}

func (c *compiler) compilePiecewise(e *Expr) (Evaluator, error) {
	within := *c
	within.inPieces = true
	inner, err := within.compile(e)
	return &piecewise{inner: inner, pieces: c.newPieces(e, vector.BatchRows)}, err
}

func (p *piecewise) Eval(a *vector.Arena, b *vector.Batch) (out *vector.Vector, err error) {
	p.work.Of(a)
	eval := func(work *vector.Arena, from, to int) (*vector.Vector, error) {
		return p.inner.Eval(work, b.Range(work, from, to))
	}
	err = p.each(b.Len, eval, func(v *vector.Vector, from int) (err error) {
		isText := v.Type.IsVariableWidth()
		if v.Len == b.Len {
			out = v
			if isText {
				err = a.CountText(v.TextBound()) // The owner of the arena may limit its batches by it.
			}
			return err
		}
		if out == nil {
			out = nullVector(a, v.Type, b.Len)
		}
		scatter(p.work.Arena, out, v, vector.Sequence(vector.Alloc[uint32](p.work.Arena, v.Len), uint32(from)))
		if from+v.Len == b.Len {
			out.Nulls = vector.NilIfNone(out.Nulls)
		}
		if isText {
			return copyTexts(a, vector.Values[string](out)[from:from+v.Len])
		}
		return nil
	})
	return out, err
}

// copyTexts replaces each text by its copy in the arena.
func copyTexts(a *vector.Arena, texts []string) (err error) {
	for i, text := range texts {
		if texts[i], err = a.Text(vector.AsBytes(text)); err != nil {
			return err
		}
	}
	return nil
}
