package expr

import (
	"cmp"
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func conditionalFunctions(d Dialect) []function {
	return []function{
		{
			name: Case, params: []param{anyParam, anyParam}, variadic: true,
			resolve: d.resolveCase, nullable: caseIsNullable, form: compileCase,
		},
		{
			name: "if", doc: "if(condition, a, b) is a where the condition is true, and otherwise b.",
			params: []param{anyParam, anyParam, anyParam},
			expand: func(args []*Expr) (*Expr, error) { return d.Call(Case, args...) },
		},
		d.extreme("greatest", "greatest(a, b, ...) is the greatest argument that is not NULL.", greaterThan),
		d.extreme("least", "least(a, b, ...) is the least argument that is not NULL.", lessThan),
		{
			name: "isnan", doc: "isnan(x) is whether x is NaN.", params: []param{floatingParam}, result: types.Boolean, nullable: neverNull,
			kernel: fixed(func(f *frame) (*vector.Vector, error) { return finish(f, nanFlags(f.arena, f.args[0])) }),
		},
		{
			name: "nanvl", doc: "nanvl(a, b) is b where a is NaN, and otherwise a.", params: []param{floatingParam, {types.Double, types.Float, types.Null}},
			resolve:  func(args []*Expr) (types.Type, error) { return d.unify("nanvl", args) },
			nullable: anyNullable, form: compileFallback(nanFlags),
		},
		{
			name: "typeof", doc: "typeof(x) is the name of x's type.", params: []param{anyParam},
			expand: func(args []*Expr) (*Expr, error) { return stringLiteral(args[0].Type.String()), nil },
		},
		{
			name: "raise_error", doc: "raise_error(message) fails with the message.", params: []param{{types.String}},
			result: types.Null, nullable: alwaysNullable, fails: mayFail, kernel: fixed(raiseError),
		},
		{
			name: "assert_true", doc: "assert_true(condition[, message]) is NULL where the condition is true, and otherwise fails.",
			params: []param{anyParam, {types.String}}, optional: 1, expand: d.expandAssert,
		},
	}
}

var floatingParam = param{types.Double, types.Float}

func stringLiteral(s string) *Expr { return Literal(types.Of(types.String), types.Value{Str: s}) }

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

func (d Dialect) resolveCase(args []*Expr) (types.Type, error) {
	t, err := d.unify("CASE", caseResults(args))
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
			return t, sqlerr.DatatypeMismatchUnexpectedInputType.New("a condition must be BOOLEAN, not %s", arg.Type.SQL()).At(arg.Span)
		}
	}
	return t, nil
}

func caseIsNullable(args []*Expr) bool { return len(args)%2 == 0 || anyNullable(caseResults(args)) }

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
	out, left, leftBatch := nullVector(a, c.typ, b.Len), allRows(a, b.Len), b
	for args := c.args; len(left) > 0; args = args[min(2, len(args)):] {
		chosen, result := left, args[0]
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
	set, n := vector.Alloc[uint32](a, len(rows)), 0
	for i, row := range rows {
		set[n], rows[i-n] = row, row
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
			out, left = nullVector(a, v.Type, b.Len), allRows(a, b.Len)
		}
		if scatter(a, out, v, left); last {
			break
		}
		left, _ = partition(a, left, rejected)
	}
	out.Nulls = vector.NilIfNone(out.Nulls)
	return out, nil
}

func nanFlags(a *vector.Arena, v *vector.Vector) []bool {
	out, ranks := vector.Alloc[bool](a, v.Len), floatRanks(a, vector.Flatten(a, v))
	for row, rank := range ranks.values {
		out[row] = rank == math.MaxInt64
	}
	return matching(a, out, true, v.Nulls)
}

// extreme returns the function that keeps the first argument that no other beats.
func (d Dialect) extreme(name, doc string, beats relation) function {
	return function{
		name: name, doc: doc, params: []param{anyParam, anyParam}, variadic: true, nullable: allNullable,
		resolve: func(args []*Expr) (types.Type, error) {
			isString := func(e *Expr) bool { return e.Type.Kind == types.String }
			if t, _ := CommonType(typesOf(args)...); t.Kind != types.String && slices.ContainsFunc(args, isString) {
				return t, differentTypes(name, args)
			}
			t, err := d.unify(name, args)
			return t, cmp.Or(err, RequireOrder("`"+name+"`", t))
		},
		kernel: fixed(func(f *frame) (*vector.Vector, error) {
			best := nullVector(f.arena, f.typ, f.rows)
			for _, v := range f.args {
				key, keyErr := nested.Normalize(f.arena, v)
				bestKey, err := nested.Normalize(f.arena, best)
				if err := cmp.Or(keyErr, err); err != nil {
					return nil, err
				}
				better := vector.Either(f.arena, beats.flags(f.arena, key, bestKey), best.Nulls)
				rows := vector.Where(f.arena, matching(f.arena, better, true, v.Nulls), true)
				scatter(f.arena, best, vector.Take(f.arena, v, rows), rows)
			}
			best.Nulls = vector.NilIfNone(best.Nulls)
			return best, nil
		}),
	}
}

func raiseError(f *frame) (*vector.Vector, error) {
	return eachRow(f, func(row int) (bool, error) {
		message := string(AppendText(nil, f.args[0].Type, f.args[0].Value(row), Env{}))
		return false, sqlerr.UserRaisedException.New("%s", message).With("errorMessage", message)
	})
}

func (d Dialect) expandAssert(args []*Expr) (*Expr, error) {
	if len(args) == 1 {
		args = append(args, stringLiteral("'"+args[0].written()+"' is not true!"))
	}
	raise, err := d.Call("raise_error", args[1])
	if err != nil {
		return nil, err
	}
	return d.Call(Case, args[0], Literal(types.Of(types.Null), types.Value{Null: true}), raise)
}
