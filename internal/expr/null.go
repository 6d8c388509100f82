package expr

import (
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func nullFunctions() []Function {
	return []Function{
		{
			Name:     IsNull,
			Title:    Title{Patterns: map[string]string{"isnull/1": "(% IS NULL)"}},
			Reads:    ShapeOnly,
			Doc:      "isnull(x) is whether x is NULL.",
			Params:   []Param{AnyParam},
			Result:   types.Boolean,
			Nullable: NeverNull,
			form:     compileNullTest,
		},
		{
			Name:     IsNotNull,
			Title:    Title{Patterns: map[string]string{"isnotnull/1": "(% IS NOT NULL)"}},
			Reads:    ShapeOnly,
			Doc:      "isnotnull(x) is whether x is not NULL.",
			Params:   []Param{AnyParam},
			Result:   types.Boolean,
			Nullable: NeverNull,
			form:     compileNullTest,
		},
		{
			Name:     Coalesce,
			Doc:      "coalesce(a, ...) is the first argument that is not NULL.",
			Params:   []Param{AnyParam},
			Variadic: true,
			Resolve:  func(d Dialect, args []*Expr) (types.Type, error) { return d.Unify(Coalesce, args) },
			Nullable: allNullable,
			form:     compileFallback(func(_ *vector.Arena, v *vector.Vector) []bool { return v.Nulls }),
		},
		{
			Name:    "nvl",
			Aliases: []string{"ifnull"},
			Doc:     "nvl(a, b) is coalesce(a, b).",
			Params:  []Param{AnyParam, AnyParam},
			Expand:  func(b Builder, args []*Expr) (*Expr, error) { return b.Call(Coalesce, args...) },
		},
		{
			Name:   "nvl2",
			Doc:    "nvl2(a, b, c) is b where a is not NULL, and otherwise c.",
			Params: []Param{AnyParam, AnyParam, AnyParam},
			Expand: func(b Builder, args []*Expr) (*Expr, error) {
				present, err := b.Call(IsNotNull, args[0])
				if err != nil {
					return nil, err
				}
				return b.Call(Case, present, args[1], args[2])
			},
		},
		{
			Name:   "nullif",
			Doc:    "nullif(a, b) is NULL where a = b, and otherwise a.",
			Params: []Param{AnyParam, AnyParam},
			Resolve: func(d Dialect, args []*Expr) (types.Type, error) {
				_, err := d.Call(Equal, args...)
				return args[0].Type, err
			},
			Nullable: alwaysNullable,
			Fails:    condition(areEqual).canFail,
			form:     compileNullIf,
			Legacy:   ReadsDialect,
		},
		{
			Name:   "nullifzero",
			Doc:    "nullifzero(a) is nullif(a, 0).",
			Params: []Param{AnyParam},
			Expand: func(b Builder, args []*Expr) (*Expr, error) { return b.Call("nullif", args[0], zeroLiteral()) },
		},
		{
			Name:   "zeroifnull",
			Doc:    "zeroifnull(a) is coalesce(a, 0).",
			Params: []Param{AnyParam},
			Expand: func(b Builder, args []*Expr) (*Expr, error) { return b.Call(Coalesce, args[0], zeroLiteral()) },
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
