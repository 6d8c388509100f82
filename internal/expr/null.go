package expr

import (
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func nullFunctions(d Dialect) []function {
	return []function{
		{
			name: IsNull, doc: "isnull(x) is whether x is NULL.",
			params: []param{anyParam}, result: types.Boolean, nullable: neverNull, form: compileNullTest,
		},
		{
			name: IsNotNull, doc: "isnotnull(x) is whether x is not NULL.",
			params: []param{anyParam}, result: types.Boolean, nullable: neverNull, form: compileNullTest,
		},
		{
			name: Coalesce, doc: "coalesce(a, ...) is the first argument that is not NULL.", params: []param{anyParam}, variadic: true,
			resolve:  func(args []*Expr) (types.Type, error) { return d.unify(Coalesce, args) },
			nullable: allNullable, form: compileFallback(func(_ *vector.Arena, v *vector.Vector) []bool { return v.Nulls }),
		},
		{
			name: "nvl", aliases: []string{"ifnull"}, doc: "nvl(a, b) is coalesce(a, b).", params: []param{anyParam, anyParam},
			expand: func(args []*Expr) (*Expr, error) { return d.Call(Coalesce, args...) },
		},
		{
			name: "nvl2", doc: "nvl2(a, b, c) is b where a is not NULL, and otherwise c.", params: []param{anyParam, anyParam, anyParam},
			expand: func(args []*Expr) (*Expr, error) {
				present, err := d.Call(IsNotNull, args[0])
				if err != nil {
					return nil, err
				}
				return d.Call(Case, present, args[1], args[2])
			},
		},
		{
			name: "nullif", doc: "nullif(a, b) is NULL where a = b, and otherwise a.", params: []param{anyParam, anyParam},
			resolve: func(args []*Expr) (types.Type, error) {
				_, err := d.Call(Equal, args...)
				return args[0].Type, err
			},
			nullable: alwaysNullable, fails: condition(areEqual).canFail, form: compileNullIf, legacy: differs,
		},
		{
			name: "nullifzero", doc: "nullifzero(a) is nullif(a, 0).", params: []param{anyParam},
			expand: func(args []*Expr) (*Expr, error) { return d.Call("nullif", args[0], zeroLiteral()) },
		},
		{
			name: "zeroifnull", doc: "zeroifnull(a) is coalesce(a, 0).", params: []param{anyParam},
			expand: func(args []*Expr) (*Expr, error) { return d.Call(Coalesce, args[0], zeroLiteral()) },
		},
	}
}

func zeroLiteral() *Expr { return Literal(types.Of(types.Int), types.Value{}) }

func areEqual(d Dialect, args []*Expr) (*Expr, error) { return d.Call(Equal, args...) }

type nullIf struct{ tested }

func compileNullIf(c *compiler, e *Expr) (Evaluator, error) {
	t, err := condition(areEqual).compile(c, e)
	return nullIf{t}, err
}

func (n nullIf) Eval(a *vector.Arena, b *vector.Batch) (*vector.Vector, error) {
	v, equal, err := n.both(a, b)
	if err != nil {
		return nil, err
	}
	return v.WithNulls(a, vector.Either(a, v.Nulls, vector.NilIfNone(flagsWhere(a, equal, true)))), nil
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
