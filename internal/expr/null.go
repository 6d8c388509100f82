package expr

import (
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

func nullFunctions() []function {
	return []function{
		{
			name: IsNull, doc: "isnull(x) is whether x is NULL.",
			params: []param{anyParam}, nested: true, result: types.Boolean, nullable: neverNull, form: compileNullTest,
		},
		{
			name: IsNotNull, doc: "isnotnull(x) is whether x is not NULL.",
			params: []param{anyParam}, nested: true, result: types.Boolean, nullable: neverNull, form: compileNullTest,
		},
	}
}

// A nullTest reads only NULL flags, so a coded argument stays coded.
type nullTest struct {
	arg  Evaluator
	want bool // of the flag
}

func compileNullTest(c *compiler, e *Expr) (Evaluator, error) {
	arg, err := c.compile(e.Args[0])
	return nullTest{arg: arg, want: e.Name == IsNull}, err
}

func (t nullTest) Eval(a *vector.Arena, b *vector.Batch) (*vector.Vector, error) {
	v, err := t.arg.Eval(a, b)
	if err != nil {
		return nil, err
	}
	out := vector.Alloc[bool](a, b.Len)
	if v.Nulls == nil {
		vector.Fill(out, !t.want)
	}
	for row, null := range v.Nulls {
		out[row] = null == t.want
	}
	return vector.Wrap(a, types.Of(types.Boolean), out, nil), nil
}
