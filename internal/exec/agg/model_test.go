package agg

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
	"github.com/dovetail/dovetail/internal/value/vector/vectortest"
)

var null = types.Value{Null: true}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func valueOf(e *expr.Expr, r row) types.Value {
	if e.Op == expr.OpLiteral {
		return e.Value
	}
	return r[e.Column-1]
}

// keyText is the same for equal keys, and also tells the zeros apart.
func keyText(key row) string {
	var text strings.Builder
	for _, v := range key {
		fmt.Fprint(&text, v.Null, v.Int, v.Wide.Hi, v.Wide.Lo, v.Float, len(v.Str), v.Str, ";")
	}
	return text.String()
}

func sortedByKey(rows []row, keys int) []row {
	texts := map[*types.Value]string{}
	for _, r := range rows {
		texts[&r[0]] = keyText(r[:keys])
	}
	slices.SortFunc(rows, func(a, b row) int { return strings.Compare(texts[&a[0]], texts[&b[0]]) })
	return rows
}

// model is the query's results, worked out one group at a time.
func (q *query) model(rows []row) []row {
	groups, keys := map[string][]row{}, map[string]row{}
	if len(q.Keys) == 0 {
		keys[""] = nil
	}
	for _, r := range rows {
		key := slices.Clone(r[:len(q.Keys)])
		for i := range key {
			if key[i].Float == 0 {
				key[i].Float = 0
			}
		}
		text := keyText(key)
		groups[text], keys[text] = append(groups[text], r), key
	}
	var results []row
	for text, result := range keys {
		for _, step := range q.Steps {
			result = append(result, modelCall(step.Call, groups[text]))
		}
		results = append(results, result)
	}
	return sortedByKey(results, len(q.Keys))
}

func modelCall(c aggregate.Call, rows []row) types.Value {
	needed := c.Args
	switch c.Function {
	case "first", "last":
		needed = c.Args[:c.Args[1].Value.Int]
	case "min_by", "max_by":
		needed = c.Args[1:]
	}
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool {
		return c.Filter != nil && valueOf(c.Filter, r) != types.BoolValue(true) ||
			slices.ContainsFunc(needed, func(arg *expr.Expr) bool { return valueOf(arg, r).Null }) ||
			c.Function == "count_if" && valueOf(c.Args[0], r).Int == 0
	})
	switch {
	case strings.HasPrefix(c.Function, "count"):
		return types.Value{Int: int64(len(rows))}
	case len(rows) == 0:
		return null
	case c.Function == "try_sum" || c.Function == "avg":
		return modelSum(c, rows)
	}
	best, by := rows[0], c.Args[len(c.Args)-1]
	bits := valueOf(by, best).Int
	for _, r := range rows[1:] {
		value := valueOf(by, r)
		order := types.Compare(by.Type, value, valueOf(by, best))
		if map[string]bool{
			"last": true, "min": order < 0, "max": order > 0, "min_by": order <= 0, "max_by": order >= 0,
		}[c.Function] {
			best = r
		}
		bits = map[string]int64{
			"bit_and": bits & value.Int, "bit_or": bits | value.Int, "bit_xor": bits ^ value.Int,
		}[c.Function]
	}
	if strings.HasPrefix(c.Function, "bit_") {
		return types.Value{Int: bits}
	}
	return valueOf(c.Args[0], best)
}

// modelSum adds integers: the mean of INT, which is exact in a DOUBLE, or the sum of any exact type.
func modelSum(c aggregate.Call, rows []row) types.Value {
	sum := new(big.Int)
	for _, r := range rows {
		value := valueOf(c.Args[0], r)
		sum.Add(sum, big.NewInt(value.Int)).Add(sum, value.Wide.Big())
	}
	wide, _ := decimal.FromBig(sum)
	switch {
	case c.Function == "avg":
		return types.Value{Float: float64(sum.Int64()) / float64(len(rows))}
	case c.Result.Type.Kind == types.Decimal:
		return types.Value{Wide: wide}
	case sum.IsInt64():
		return types.Value{Int: sum.Int64()}
	}
	return null
}

func randomQuery(t *testing.T, rng *rand.Rand, n int) (*query, []row) {
	q := &query{}
	for range pick(rng, 0, 1, 1, 1, 2, 2, 3, 5) {
		q.key(pick(rng, vectortest.Types()...), rng.IntN(2) == 0)
	}
	x, y := q.column(pick(rng, vectortest.Types()...), true), q.column(pick(rng, vectortest.Types()...), true)
	flag, small := q.column(types.Of(types.Boolean), true), q.column(types.Of(types.Int), true)
	exact := q.column(pick(rng, types.Of(types.Int), types.Of(types.Long), types.DecimalOf(18, 2),
		types.DecimalOf(30, 2)), true)
	ignoreNulls := expr.Literal(types.Of(types.Boolean), types.BoolValue(rng.IntN(2) == 0))
	calls := []struct {
		name string
		args []*expr.Expr
	}{
		{"count", nil}, {"count", []*expr.Expr{x, y}}, {"count_if", []*expr.Expr{flag}},
		{"try_sum", []*expr.Expr{exact}},
		{"avg", []*expr.Expr{small}}, {pick(rng, "bit_and", "bit_or", "bit_xor"), []*expr.Expr{small}},
		{"min", []*expr.Expr{x}}, {"max", []*expr.Expr{y}}, {pick(rng, "min_by", "max_by"), []*expr.Expr{x, y}},
		{"first", []*expr.Expr{x, ignoreNulls}}, {"last", []*expr.Expr{y, ignoreNulls}},
	}
	for _, i := range rng.Perm(len(calls))[:max(rng.IntN(6), 1-len(q.Keys))] {
		q.call(t, calls[i].name, calls[i].args...)
		q.Steps[len(q.Steps)-1].Call.Filter = pick(rng, nil, nil, flag)
	}
	var fields []types.Field
	for _, c := range q.columns {
		fields = append(fields, types.Field{Type: c.Type, Nullable: c.Nullable})
	}
	rows := vectortest.Rows(rng, fields, n)
	for _, r := range rows {
		r[exact.Column-1].Wide.Hi >>= 30 // within DECIMAL(30)
	}
	for i, key := range q.Keys {
		narrow(rng, rows, i, key.Expr.Type)
	}
	return q, rows
}

// narrow may give an integer column a small range, which may drift, lie at either end of the type, or have outliers.
func narrow(rng *rand.Rand, rows []row, column int, t types.Type) {
	if !t.IsIntegral() || rng.IntN(3) == 0 {
		return
	}
	span, drift, outliers := pick[int64](rng, 2, 30, 400), pick(rng, 0, 0, 1), pick(rng, 0, 0, 0.002)
	low := pick[int64](rng, -5, 19000, math.MinInt64, math.MaxInt64-span/2)
	for i, r := range rows {
		if value := &r[column]; !value.Null && rng.Float64() >= outliers {
			if value.Int = low + rng.Int64N(span) + int64(i*drift); t.Kind == types.Int {
				value.Int = int64(int32(value.Int))
			}
		}
	}
}

func TestMatchesModel(t *testing.T) {
	spills := 0
	for seed := range 400 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(uint64(seed), 0))
			batchRows := pick(rng, 1, 2, 7, 100, vector.BatchRows)
			q, rows := randomQuery(t, rng, rng.IntN(pick(rng, 3, 100, 1200)))
			r := resources(t, &spilltest.Disk{}, plenty, pick[int64](rng, 1, 16<<10, plenty), batchRows)
			r.ConstantHash = rng.IntN(4) == 0
			want, cut := q.model(rows), rng.IntN(len(rows)+1)

			partitions, columns, merge := [][]row{rows[:cut], rows[cut:]}, q.columns, false
			for _, output := range pick(rng, nil, []Output{Partial}, []Output{States},
				[]Output{Partial, States, Partial}) {
				var states []row
				spec := q.level(output, merge)
				must(t, runAll(t.Context(), build(t, r, spec, source(rng, columns, batchRows, partitions...)),
					len(partitions), into(&states, r)))
				partitions, columns, merge = [][]row{states}, spec.Columns(), true
			}
			all := slices.Concat(partitions...)
			op := build(t, r, q.level(Results, merge), source(rng, columns, batchRows, all, all))
			for partition := range 2 {
				var got []row
				must(t, op.Run(t.Context(), partition, into(&got, r)))
				vectortest.RequireRows(t, sortedByKey(got, len(q.Keys)), want)
			}
			spills += vector.Bit(op.(*complete).reader != nil)
		})
	}
	if spills < 20 {
		t.Errorf("only %d cases spilled", spills)
	}
}
