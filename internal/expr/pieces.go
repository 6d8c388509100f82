package expr

import (
	"slices"

	"github.com/dovetail/dovetail/internal/value/vector"
)

// A sibling is an arena with a life of its own, on the account of another.
type sibling struct{ arena, parent *vector.Arena }

func (s *sibling) of(parent *vector.Arena) *vector.Arena {
	if s.parent != parent {
		s.arena, s.parent = parent.Sibling(), parent
	}
	return s.arena
}

// pieces works through rows within an expression, in an arena that it reuses.
type pieces struct {
	work   sibling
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
		result, err = eval(p.work.arena, from, to)
		return err
	}
	return p.cutter.EachRange(p.work.arena, n, compute, func(from int) error { return use(result, from) })
}

// makesCollections reports whether a call works on more elements than its batch has: those that an argument makes, or a lambda's calls.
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
	p.work.of(a)
	eval := func(work *vector.Arena, from, to int) (*vector.Vector, error) {
		return p.inner.Eval(work, b.Range(work, from, to))
	}
	err = p.each(b.Len, eval, func(v *vector.Vector, from int) (err error) {
		isText := v.Type.IsVariableWidth()
		if v.Len == b.Len {
			if out = v; isText {
				err = a.CountText(v.TextBound()) // The owner of the arena may limit its batches by it.
			}
			return err
		}
		if out == nil {
			out = nullVector(a, v.Type, b.Len)
		}
		scatter(p.work.arena, out, v, vector.Sequence(vector.Alloc[uint32](p.work.arena, v.Len), uint32(from)))
		for row := from; isText && err == nil && row < from+v.Len; row++ {
			texts := vector.Values[string](out)
			texts[row], err = a.Text(vector.AsBytes(texts[row]))
		}
		if from+v.Len == b.Len {
			out.Nulls = vector.NilIfNone(out.Nulls)
		}
		return err
	})
	return out, err
}
