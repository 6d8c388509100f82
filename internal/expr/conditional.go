package expr

import (
	"cmp"
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func conditionalFunctions() []Function {
	return []Function{
		{
			Name:     Case,
			Params:   []Param{AnyParam, AnyParam},
			Variadic: true,
			Resolve:  resolveCase,
			Nullable: caseIsNullable,
			form:     compileCase,
		},
		{
			Name:   "if",
			Title:  Title{Patterns: map[string]string{"if/3": "(IF(%, %, %))"}},
			Doc:    "if(condition, a, b) is a where the condition is true, and otherwise b.",
			Params: []Param{AnyParam, AnyParam, AnyParam},
			Expand: func(b Builder, args []*Expr) (*Expr, error) { return b.Call(Case, args...) },
		},
		extreme("greatest", "greatest(a, b, ...) is the greatest argument that is not NULL.", greaterThan),
		extreme("least", "least(a, b, ...) is the least argument that is not NULL.", lessThan),
		{
			Name:     "isnan",
			Doc:      "isnan(x) is whether x is NaN.",
			Params:   []Param{floatingParam},
			Result:   types.Boolean,
			Nullable: NeverNull,
			Kernel: FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
				return kernel.Finish(f, nanFlags(f.Arena, f.Args[0]))
			}),
		},
		{
			Name:     "nanvl",
			Doc:      "nanvl(a, b) is b where a is NaN, and otherwise a.",
			Params:   []Param{floatingParam, {types.Double, types.Float, types.Null}},
			Resolve:  func(d Dialect, args []*Expr) (types.Type, error) { return d.Unify("nanvl", args) },
			Nullable: AnyNullable,
			form:     compileFallback(nanFlags),
		},
		{
			Name:   "typeof",
			Doc:    "typeof(x) is the name of x's type.",
			Params: []Param{AnyParam},
			Expand: func(_ Builder, args []*Expr) (*Expr, error) { return StringLiteral(args[0].Type.String()), nil },
		},
		{
			Name:     "raise_error",
			Doc:      "raise_error(message) fails with the message.",
			Params:   []Param{{types.String}},
			Result:   types.Null,
			Nullable: alwaysNullable,
			Fails:    MayFail,
			Kernel:   FixedKernel(raiseError),
		},
		{
			Name:     "assert_true",
			Title:    Title{Patterns: map[string]string{"assert_true/1": "assert_true(%, '%' is not true!)"}},
			Doc:      "assert_true(condition[, message]) is NULL where the condition is true, and otherwise fails.",
			Params:   []Param{AnyParam, {types.String}},
			Optional: 1,
			Expand:   expandAssert,
		},
	}
}

var floatingParam = Param{types.Double, types.Float}

// isCondition reports whether an argument of a CASE is a condition, and not a result.
func isCondition(args []*Expr, i int) bool { return i%2 == 0 && i+1 < len(args) }

func caseResults(args []*Expr) []*Expr {
	var results []*Expr
	for i, arg := range args {
		if !isCondition(args, i) {
			results = append(results, arg)
		}
	}
	return results
}

func resolveCase(d Dialect, args []*Expr) (types.Type, error) {
	t, err := d.Unify("CASE", caseResults(args))
	if err != nil {
		return t, err
	}
	for i, arg := range args {
		switch {
		case !isCondition(args, i):
			args[i] = Coerce(arg, t)
		case arg.Type.Kind == types.Boolean || arg.Type.Kind == types.Null:
			args[i] = Coerce(arg, types.Of(types.Boolean))
		default:
			return t, sqlerr.DatatypeMismatchUnexpectedInputType.New(
				"a condition must be BOOLEAN, not %s", arg.Type.SQL()).At(arg.Span)
		}
	}
	return t, nil
}

func caseIsNullable(args []*Expr) bool { return len(args)%2 == 0 || AnyNullable(caseResults(args)) }

// A caseWhen evaluates each condition for the rows that are left, and each result for the rows that chose it.
type caseWhen struct {
	typ  types.Type
	args []Evaluator // always with an ELSE
}

func compileCase(c *compiler, e *Expr) (Evaluator, error) {
	args := e.Args
	if len(args)%2 == 0 {
		args = append(slices.Clip(args), Literal(e.Type, types.Value{Null: true}))
	}
	evaluators, err := c.compileAll(args)
	return caseWhen{typ: e.Type, args: evaluators}, err
}

func (c caseWhen) Eval(a *vector.Arena, b *vector.Batch) (*vector.Vector, error) {
	out := nullVector(a, c.typ, b.Len)
	left := kernel.AllRows(a, b.Len)
	leftBatch := b
	for args := c.args; len(left) > 0; args = args[min(2, len(args)):] {
		chosen := left
		result := args[0]
		if len(args) == 1 {
			left = nil
		} else {
			if leftBatch.Len != len(left) {
				leftBatch = subset(a, b, left)
			}
			condition, err := args[0].Eval(a, leftBatch)
			if err != nil {
				return nil, err
			}
			chosen, left = partition(a, left, flagsWhere(a, condition, true))
			result = args[1]
		}
		if len(chosen) == 0 {
			continue
		}
		v, err := result.Eval(a, subset(a, b, chosen))
		if err != nil || v.Len == b.Len {
			return v, err
		}
		scatter(a, out, v, chosen)
	}
	out.Nulls = vector.NilIfNone(out.Nulls)
	return out, nil
}

// partition splits rows by a flag for each. It overwrites them.
func partition(a *vector.Arena, rows []uint32, flags []bool) (set, unset []uint32) {
	set = vector.Alloc[uint32](a, len(rows))
	n := 0
	for i, row := range rows {
		set[n] = row
		rows[i-n] = row
		n += vector.Bit(flags[i])
	}
	return set[:n], rows[:len(rows)-n]
}

// A fallback is its first argument, but for the rows that it rejects, which go on to the next one.
type fallback struct {
	args    []Evaluator
	rejects func(a *vector.Arena, v *vector.Vector) []bool // nil flags for none
}

func compileFallback(rejects func(*vector.Arena, *vector.Vector) []bool) func(*compiler, *Expr) (Evaluator, error) {
	return func(c *compiler, e *Expr) (Evaluator, error) {
		args, err := c.compileAll(e.Args)
		return fallback{args: args, rejects: rejects}, err
	}
}

func (f fallback) Eval(a *vector.Arena, b *vector.Batch) (*vector.Vector, error) {
	var out *vector.Vector
	var left []uint32
	for i, arg := range f.args {
		rows := b
		if out != nil {
			rows = subset(a, b, left)
		}
		v, err := arg.Eval(a, rows)
		if err != nil {
			return nil, err
		}
		rejected := vector.NilIfNone(f.rejects(a, v))
		last := rejected == nil || i == len(f.args)-1
		if out == nil {
			if last {
				return v, nil
			}
			out = nullVector(a, v.Type, b.Len)
			left = kernel.AllRows(a, b.Len)
		}
		scatter(a, out, v, left)
		if last {
			break
		}
		left, _ = partition(a, left, rejected)
	}
	out.Nulls = vector.NilIfNone(out.Nulls)
	return out, nil
}

func nanFlags(a *vector.Arena, v *vector.Vector) []bool {
	out := vector.Alloc[bool](a, v.Len)
	ranks := floatRanks(a, vector.Flatten(a, v))
	for row, rank := range ranks.Values {
		out[row] = rank == math.MaxInt64
	}
	return matching(a, out, true, v.Nulls)
}

// extreme returns the function that keeps the first argument that no other beats.
func extreme(name, doc string, beats relation) Function {
	return Function{
		Name:     name,
		Doc:      doc,
		Params:   []Param{AnyParam, AnyParam},
		Variadic: true,
		Nullable: allNullable,
		Resolve: func(d Dialect, args []*Expr) (types.Type, error) {
			isString := func(e *Expr) bool { return e.Type.Kind == types.String }
			if t, _ := CommonType(TypesOf(args)...); t.Kind != types.String && slices.ContainsFunc(args, isString) {
				return t, DifferentTypes(name, args)
			}
			t, err := d.Unify(name, args)
			return t, cmp.Or(err, RequireOrder("`"+name+"`", t))
		},
		Kernel: FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
			best := nullVector(f.Arena, f.Type, f.Rows)
			for _, v := range f.Args {
				key, keyErr := nested.Normalize(f.Arena, v)
				bestKey, err := nested.Normalize(f.Arena, best)
				if err := cmp.Or(keyErr, err); err != nil {
					return nil, err
				}
				better := vector.Either(f.Arena, beats.flags(f.Arena, key, bestKey), best.Nulls)
				rows := vector.Where(f.Arena, matching(f.Arena, better, true, v.Nulls), true)
				scatter(f.Arena, best, vector.Take(f.Arena, v, rows), rows)
			}
			best.Nulls = vector.NilIfNone(best.Nulls)
			return best, nil
		}),
	}
}

func raiseError(f *kernel.Frame) (*vector.Vector, error) {
	return kernel.EachRow(f, func(row int) (bool, error) {
		message := string(AppendText(nil, f.Args[0].Type, f.Args[0].Value(row), Env{}))
		return false, sqlerr.UserRaisedException.New("%s", message).With("errorMessage", message)
	})
}

func expandAssert(b Builder, args []*Expr) (*Expr, error) {
	if len(args) == 1 {
		args = append(args, StringLiteral("'"+args[0].written()+"' is not true!"))
	}
	raise, err := b.Call("raise_error", args[1])
	if err != nil {
		return nil, err
	}
	return b.Call(Case, args[0], Literal(types.Of(types.Null), types.Value{Null: true}), raise)
}
