package expr

import (
	"cmp"
	"slices"

	"github.com/dovetail/dovetail/internal/memory"
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

// A sibling is an arena with a life of its own, on the account of another.
type sibling struct{ arena, parent *vector.Arena }

func (s *sibling) of(parent *vector.Arena) *vector.Arena {
	if s.parent != parent {
		s.arena, s.parent = parent.Sibling(), parent
	}
	return s.arena
}

// maxPieceText is the most text that a piece of more than one row may make on the way to its result.
const maxPieceText = 2 * vector.BatchBytes

// pieces works through rows in an arena that it reuses, with fewer at a time while they make too much text.
type pieces struct {
	work sibling
	size int // the most rows in a piece
}

// each passes the result for each piece of n rows to use. It is valid until the next piece starts.
func (p *pieces) each(n int, eval func(work *vector.Arena, from, to int) (*vector.Vector, error), use func(v *vector.Vector, from int) error) error {
	work := p.work.arena
	for from := 0; from < n; {
		p.size = cmp.Or(p.size, vector.BatchRows)
		rows := min(p.size, n-from)
		if err := work.Reset(); err != nil {
			return err
		}
		work.LimitText(maxPieceText * min(rows-1, 1))
		v, err := eval(work, from, from+rows)
		if memory.IsExceeded(err) && rows > 1 {
			p.size = max(rows/8, 1)
			continue
		}
		if err == nil {
			err = use(v, from)
		}
		if err != nil {
			return err
		}
		if from += rows; work.TextBytes() < maxPieceText/4 {
			p.size = min(2*p.size, vector.BatchRows)
		}
	}
	return nil
}

// makesCollections reports whether a call works on more elements than its batch has: those that an argument makes, or a lambda's calls.
func makesCollections(e *Expr) bool {
	return slices.ContainsFunc(e.Args, func(arg *Expr) bool {
		return isLambda(arg) || arg.Type.IsNested() && len(arg.Args) > 0 && !arg.IsCall(GetField)
	}) && !e.IsVolatile()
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
	return &piecewise{inner: inner}, err
}

func (p *piecewise) Eval(a *vector.Arena, b *vector.Batch) (out *vector.Vector, err error) {
	p.work.of(a)
	eval := func(work *vector.Arena, from, to int) (*vector.Vector, error) {
		return p.inner.Eval(work, b.Range(work, from, to))
	}
	err = p.each(b.Len, eval, func(v *vector.Vector, from int) (err error) {
		isText := v.Type.Layout() == types.BytesLayout
		if v.Len == b.Len {
			if out = v; isText {
				err = a.Expect(int(v.TextBytes())) // The owner of the arena may limit its batches by it.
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
