package aggregate

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

var (
	integer = types.Of(types.Int)
	long    = types.Of(types.Long)
	double  = types.Of(types.Double)
	text    = types.Of(types.String)
	boolean = types.Of(types.Boolean)
	months  = types.IntervalOf(types.Month, types.Month)
	null    = types.Value{Null: true}
)

func columnsOf(ts ...types.Type) (args []*expr.Expr) {
	for i, t := range ts {
		args = append(args, expr.Ref(expr.Column{ID: expr.ColumnID(i + 1), Name: "x", Type: t, Nullable: true}))
	}
	return args
}

func TestResolve(t *testing.T) {
	for _, c := range []struct {
		name string
		args []*expr.Expr
		want string // a type or an error's class
	}{
		{"COUNT", nil, "bigint"},
		{"sum", columnsOf(integer), "bigint"},
		{"sum", columnsOf(types.DecimalOf(12, 2)), "decimal(22,2)"},
		{"sum", columnsOf(types.DecimalOf(30, 2)), "decimal(38,2)"},
		{"sum", columnsOf(text), "double"},
		{"sum", columnsOf(types.Of(types.Timestamp)), "double"},
		{"sum", columnsOf(months), "interval month"},
		{"mean", columnsOf(months), "interval year to month"},
		{"avg", columnsOf(types.DecimalOf(38, 36)), "decimal(38,38)"},
		{"every", columnsOf(text), "boolean"},
		{"max_by", columnsOf(text, long), "string"},
		{"bit_or", columnsOf(types.Of(types.Null)), "int"},
		{"corr", columnsOf(integer, text), "double"},
		{"sum", columnsOf(boolean), "DATATYPE_MISMATCH"},
		{"bit_and", columnsOf(text), "DATATYPE_MISMATCH"},
		{"count_if", columnsOf(integer), "DATATYPE_MISMATCH"},
		{"first", columnsOf(integer, boolean), "DATATYPE_MISMATCH"},
		{"max", columnsOf(types.ArrayOf(integer, true)), "array<int>"},
		{"collect_list", columnsOf(integer), "array<int>"},
		{"histogram_numeric", columnsOf(integer), "UNSUPPORTED_FEATURE"},
		{"max", columnsOf(types.MapOf(integer, integer, true)), "DATATYPE_MISMATCH"},
		{"summ", columnsOf(integer), "UNRESOLVED_ROUTINE"},
	} {
		call, err := Resolve(expr.ANSI, c.name, c.args)
		got := sqlerr.Class(err)
		if err == nil {
			got = call.Result.Type.String()
		}
		if got != c.want ||
			(Builtin(strings.ToLower(c.name)) != nil || IsUnsupported(c.name)) == (c.want == "UNRESOLVED_ROUTINE") {
			t.Errorf("%s%v is %s, want %s", c.name, c.args, got, c.want)
		}
	}
}

func TestEveryFunctionHasADocAndChecksItsArity(t *testing.T) {
	for _, name := range Names(Builtins()) {
		for _, args := range [][]*expr.Expr{nil, columnsOf(long, long, long, long)} {
			anyNumber := name == "count" || name == "mode" && args == nil
			if _, err := Resolve(expr.ANSI, name, args); Builtin(name).Doc == "" ||
				!anyNumber && sqlerr.Class(err) != "WRONG_NUM_ARGS" {
				t.Errorf("%s has the doc %q, and for %d arguments gives %v", name, Builtin(name).Doc, len(args), err)
			}
		}
	}
}

func TestString(t *testing.T) {
	args := columnsOf(long, boolean)
	for want, call := range map[string]Call{
		"count(1)":                             {Function: "count"},
		"sum(distinct x#1) FILTER (WHERE x#2)": {Function: "sum", Args: args[:1], Distinct: true, Filter: args[1]},
	} {
		if got := call.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func ints(values ...int64) (out []types.Value) {
	for _, v := range values {
		out = append(out, types.Value{Int: v})
	}
	return out
}

func floats(values ...float64) (out []types.Value) {
	for _, v := range values {
		out = append(out, types.Value{Float: v})
	}
	return out
}

// evaluate works out a call over one group, whose rows go into partial states of at most chunk rows.
func evaluate(t *testing.T, call Call, args []*vector.Vector, chunk int, grouped bool) (types.Value, error) {
	budget := memory.NewBudget(1 << 24)
	quota := &Quota{Account: budget.NewAccount("the test"), Limit: budget.Limit()}
	defer budget.Trim()
	defer quota.Account.Close()
	a := vector.NewArena(quota.Account)
	partial := NewAccumulator(call, quota)
	final := NewAccumulator(call, quota)
	if partial.Grow(2) != nil || final.Grow(2) != nil {
		t.Fatal("no room for one group")
	}
	for from := 0; from < args[0].Len; from += chunk {
		rows := Rows{Len: min(chunk, args[0].Len-from)}
		if grouped {
			rows.Groups = slices.Repeat([]uint32{FirstGroup}, rows.Len)
		}
		var part []*vector.Vector
		for _, v := range args {
			part = append(part, v.Slice(a, from, from+rows.Len))
		}
		partial.Update(a, part, rows)
		final.Merge(a, partial.AppendStates(a, nil, 1, 2), Rows{Len: 1})
		partial.Clear(2)
	}
	results, err := final.Results(a, 1, 2)
	if err != nil {
		return null, err
	}
	return results.Value(0), nil
}

func TestResults(t *testing.T) {
	var (
		largest   = types.Value{Wide: decimal.Pow10(38).Sub(decimal.FromInt64(1))}
		wide      = types.DecimalOf(38, 0)
		sevenths  = ints(append(make([]int64, 159), 7)...) // Their mean is halfway between two decimals.
		xs, ys    = append(floats(1, 2, 4, 8), null), append(floats(2, 5, 3), null, types.Value{Float: 1})
		negatives = floats(math.Copysign(0, -1))
	)
	for _, c := range []struct {
		name      string
		typ       types.Type
		x, y      []types.Value
		want      types.Value
		condition string
	}{
		{name: "sum", typ: long, x: ints(math.MaxInt64, 1), condition: "ARITHMETIC_OVERFLOW"},
		{name: "sum", typ: long, x: ints(math.MaxInt64, 1, -2), want: types.Value{Int: math.MaxInt64 - 1}},
		{name: "sum", typ: wide, x: slices.Repeat([]types.Value{largest}, 3), condition: "ARITHMETIC_OVERFLOW"},
		{name: "sum", typ: months, x: ints(math.MaxInt32, 1), condition: "INTERVAL_ARITHMETIC_OVERFLOW"},
		{name: "sum", typ: types.DecimalOf(5, 2), x: append(ints(150, -25), null), want: types.Value{Int: 125}},
		{name: "sum", typ: types.Of(types.Float), x: append(floats(1.5, 2), null), want: types.Value{Float: 3.5}},
		{name: "sum", typ: double, x: negatives, want: types.Value{}},
		{name: "sum", typ: integer, x: []types.Value{null}, want: null},
		{name: "try_sum", typ: wide, x: slices.Repeat([]types.Value{largest}, 4), want: null},
		{name: "avg", typ: wide, x: []types.Value{largest}, condition: "NUMERIC_VALUE_OUT_OF_RANGE"},
		{name: "try_avg", typ: wide, x: []types.Value{largest}, want: null},
		{name: "avg", typ: types.DecimalOf(11, 2), x: sevenths, want: types.Value{Int: 437}},
		{name: "avg", typ: types.DecimalOf(12, 2), x: sevenths, want: types.Value{Int: 438}},
		{name: "avg", typ: months, x: ints(-1, -2), want: types.Value{Int: -2}},
		{name: "avg", typ: long, x: ints(math.MaxInt64, math.MaxInt64), want: types.Value{Float: 1 << 63}},
		{name: "bool_and", typ: boolean, x: append(ints(1, 0), null), want: types.BoolValue(false)},
		{name: "bool_or", typ: boolean, x: append(ints(0, 1), null), want: types.BoolValue(true)},
		{name: "var_samp", typ: double, x: xs, want: types.Value{Float: 9.583333333}},
		{name: "var_pop", typ: double, x: xs, want: types.Value{Float: 7.1875}},
		{name: "stddev", typ: double, x: xs, want: types.Value{Float: 3.095695937}},
		{name: "stddev", typ: double, x: xs[:1], want: null},
		{name: "stddev_pop", typ: double, x: xs[:1], want: types.Value{}},
		{name: "covar_samp", typ: double, x: xs, y: ys, want: types.Value{Float: 0.333333333}},
		{name: "covar_pop", typ: double, x: xs, y: ys, want: types.Value{Float: 0.222222222}},
		{name: "skewness", typ: double, x: xs, want: types.Value{Float: 0.656807734}},
		{name: "regr_slope", typ: double, x: xs, y: ys, want: types.Value{Float: 0.142857143}},
		{name: "median", typ: double, x: append(floats(8, 8), xs...), want: types.Value{Float: 6}},
		{name: "mode", typ: long, x: append(ints(3, 1, 2, 3, 2), null, null, null), want: types.Value{Int: 2}},
		// These are the hashes.
		{
			name: "approx_count_distinct",
			typ:  long,
			x:    append(ints(3<<60, 1<<60, 3<<60), null),
			want: types.Value{Int: 2},
		},
		{
			name: "collect_set",
			typ:  long,
			x:    append(ints(3, 1, 3), null),
			want: nested.Of(types.ArrayOf(long, false), ints(3, 1)...),
		},
		{
			name: "collect_list",
			typ:  long,
			x:    append(ints(3, 1, 3), null),
			want: nested.Of(types.ArrayOf(long, false), ints(3, 1, 3)...),
		},
		{name: "corr", typ: double, x: xs, y: ys, want: types.Value{Float: 0.142857143}},
		{name: "corr", typ: double, x: floats(1, 1), y: floats(2, 3), condition: "DIVIDE_BY_ZERO"},
	} {
		args := []*vector.Vector{vector.FromValues(c.typ, c.x...)}
		if c.y != nil {
			args = append(args, vector.FromValues(c.typ, c.y...))
		}
		call, err := Resolve(expr.ANSI, c.name, columnsOf(c.typ, c.typ)[:len(args)])
		if err != nil {
			t.Fatal(err)
		}
		for i, chunk := range []int{1, 2, 1000, 1000} {
			got, err := evaluate(t, call, args, chunk, i%2 == 0)
			got.Float = math.Round(got.Float*1e9) / 1e9
			if sqlerr.Class(err) != c.condition || err == nil && (got != c.want || math.Signbit(got.Float)) {
				t.Errorf("%s of %s in chunks of %d is %v, %v; want %v %s",
					c.name, c.typ, chunk, got, err, c.want, c.condition)
			}
		}
	}
}
