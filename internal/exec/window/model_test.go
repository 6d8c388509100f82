package window

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/analytic"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
)

type row []types.Value

var null = types.Value{Null: true}

func valueOf(e *expr.Expr, r row) types.Value {
	if e.Op == expr.OpLiteral {
		return e.Value
	}
	return r[e.Column]
}

func compareValues(key expr.SortKey, x, y types.Value) int {
	switch {
	case x.Null && y.Null:
		return 0
	case x.Null || y.Null:
		if x.Null == key.NullsFirst {
			return -1
		}
		return 1
	case key.Descending:
		return types.Compare(key.Expr.Type, y, x)
	}
	return types.Compare(key.Expr.Type, x, y)
}

func compareRows(keys []expr.SortKey, x, y row) int {
	for _, key := range keys {
		if order := compareValues(key, valueOf(key.Expr, x), valueOf(key.Expr, y)); order != 0 {
			return order
		}
	}
	return 0
}

// A model works out each result from the definitions, for one sorted partition.
type model struct {
	order []expr.SortKey
	rows  []row
}

// side returns whether row j is before, at or after a bound of row i's frame.
func (m model) side(f analytic.Frame, b analytic.Bound, i, j int) int {
	var offset types.Value
	if b.Offset != nil {
		offset = b.Offset.Value
	}
	switch {
	case b.Unbounded:
		return 0
	case f.Rows:
		return j - i - int(offset.Int)
	case b.Offset == nil:
		return compareRows(m.order, m.rows[j], m.rows[i])
	}
	key := m.order[0]
	limit := valueOf(key.Expr, m.rows[i])
	if key.Descending {
		offset.Int, offset.Float = -offset.Int, -offset.Float
	}
	limit.Int, limit.Float = limit.Int+offset.Int, limit.Float+offset.Float
	return compareValues(key, valueOf(key.Expr, m.rows[j]), limit)
}

func (m model) result(c analytic.Call, i int) types.Value {
	switch {
	case c.Function == analytic.Lag || c.Function == analytic.Lead:
		return m.offset(c, i)
	case !c.ReadsFrame():
		return m.rank(c, i)
	}
	var frame []row
	for j, r := range m.rows {
		if m.side(c.Frame, c.Frame.Start, i, j) >= 0 && m.side(c.Frame, c.Frame.End, i, j) <= 0 {
			frame = append(frame, r)
		}
	}
	return fold(c, frame)
}

func (m model) rank(c analytic.Call, i int) types.Value {
	before, through, dense, n := 0, 0, 1, len(m.rows)
	for j, r := range m.rows {
		order := compareRows(m.order, r, m.rows[i])
		if order <= 0 {
			through++
		}
		if order < 0 {
			if before++; compareRows(m.order, r, m.rows[j+1]) != 0 {
				dense++
			}
		}
	}
	switch c.Function {
	case analytic.RowNumber:
		return types.Value{Int: int64(i + 1)}
	case analytic.Rank:
		return types.Value{Int: int64(before + 1)}
	case analytic.DenseRank:
		return types.Value{Int: int64(dense)}
	case analytic.PercentRank:
		return types.Value{Float: float64(before) / float64(max(n-1, 1))}
	case analytic.CumeDist:
		return types.Value{Float: float64(through) / float64(n)}
	}
	tiles := make([]int64, n)
	for j := range tiles {
		tiles[j] = int64(j)%c.Args[0].Value.Int + 1
	}
	slices.Sort(tiles)
	return types.Value{Int: tiles[i]}
}

func (m model) offset(c analytic.Call, i int) types.Value {
	left, step, j := c.Args[1].Value.Int, 1, i
	if left < 0 != (c.Function == analytic.Lag) {
		step = -1
	}
	for left = max(left, -left); left > 0; {
		if j += step; j < 0 || j == len(m.rows) {
			return valueOf(c.Args[2], m.rows[i])
		}
		if !c.IgnoreNulls || !valueOf(c.Args[0], m.rows[j]).Null {
			left--
		}
	}
	return valueOf(c.Args[0], m.rows[j])
}

func fold(c analytic.Call, frame []row) types.Value {
	if len(c.Args) == 0 {
		return types.Value{Int: int64(len(frame))}
	}
	// The last argument of the functions that take one row says whether NULLs count, or which row that is.
	last, keepsNulls := c.Args[len(c.Args)-1], false
	switch c.Function {
	case "first", "last", "any_value":
		keepsNulls, last = last.Value.Int == 0, c.Args[0]
	case analytic.NthValue:
		keepsNulls, last = !c.IgnoreNulls, c.Args[0]
	}
	var values, lasts []types.Value
	for _, r := range frame {
		if keepsNulls || !valueOf(last, r).Null {
			values, lasts = append(values, valueOf(c.Args[0], r)), append(lasts, valueOf(last, r))
		}
	}
	switch c.Function {
	case "count":
		return types.Value{Int: int64(len(values))}
	case "collect_list":
		return nested.Of(c.Result.Type, values...)
	case "collect_set":
		seen := map[types.Value]bool{}
		return nested.Of(c.Result.Type, slices.DeleteFunc(values, func(v types.Value) bool {
			defer func() { seen[v] = true }()
			return seen[v]
		})...)
	}
	if len(values) == 0 {
		return null
	}
	if at := pick(c, last.Type, lasts); at >= len(values) {
		return null
	} else if at >= 0 {
		return values[at]
	}
	return reduce(c, values)
}

// pick returns which value is the result, or -1 if the function does not take one as it is.
func pick(c analytic.Call, t types.Type, by []types.Value) (best int) {
	switch c.Function {
	case "first", "any_value":
		return 0
	case "last":
		return len(by) - 1
	case analytic.NthValue:
		return int(c.Args[1].Value.Int) - 1
	case "min", "max", "min_by", "max_by":
		for i, value := range by {
			order := types.Compare(t, value, by[best])
			if order == 0 && strings.HasSuffix(c.Function, "_by") || order != 0 && order < 0 == strings.HasPrefix(c.Function, "min") {
				best = i
			}
		}
		return best
	}
	return -1
}

func reduce(c analytic.Call, values []types.Value) (out types.Value) {
	byValue := func(x, y types.Value) int { return types.Compare(c.Args[0].Type, x, y) }
	var sum, squares float64
	var texts []string
	counts, n := map[types.Value]int{}, float64(len(values))
	for _, v := range values {
		sum, squares, texts = sum+v.Float+float64(v.Int), squares+v.Float*v.Float, append(texts, v.Str)
		out.Int ^= v.Int
		counts[v]++
	}
	switch c.Function {
	case "sum":
		if c.Result.Type.Kind == types.Long {
			return types.Value{Int: int64(sum)}
		}
		return types.Value{Float: sum}
	case "avg":
		return types.Value{Float: sum / n}
	case "var_pop":
		return types.Value{Float: squares/n - sum*sum/n/n}
	case "listagg":
		return types.Value{Str: strings.Join(texts, "")}
	case "mode":
		return slices.MaxFunc(slices.SortedFunc(maps.Keys(counts), byValue), func(x, y types.Value) int {
			return counts[x] - counts[y]
		})
	case "median":
		slices.SortFunc(values, byValue)
		return types.Value{Float: (values[len(values)/2].Float + values[(len(values)-1)/2].Float) / 2}
	}
	return out
}

func same(x, y types.Value) bool {
	if x.Null || y.Null {
		return x.Null == y.Null
	}
	near := math.Abs(x.Float-y.Float) < 1e-9
	x.Float, y.Float = 0, 0
	return near && x == y
}
