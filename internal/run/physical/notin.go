package physical

import (
	"errors"
	"slices"

	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/hashfn"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/value/types"
)

// looseKeys returns the keys in which a NULL matches everything. NOT IN writes each as `a = b OR (a = b) IS NULL`.
// An index computes them for every row, so a value that fails counts as NULL:
// the error comes only if a pair reaches the condition.
func looseKeys(columns plan.SideColumns, conjuncts []*expr.Expr) (keys []plan.Key) {
	for _, c := range conjuncts {
		if !isTrueOrNull(c) || c.IsVolatile() {
			continue
		}
		if key, ok := columns.Key(c.Args[0]); ok {
			for side, e := range key.Sides {
				key.Sides[side] = expr.OnFailure(e, types.Value{Null: true})
			}
			keys = append(keys, key)
		}
	}
	return keys
}

// isTrueOrNull reports whether e is `x OR x IS NULL`.
func isTrueOrNull(e *expr.Expr) bool {
	if !e.IsCall(expr.Or) || len(e.Args) != 2 {
		return false
	}
	return e.Args[1].IsCall(expr.IsNull) && e.Args[1].Args[0].Equal(e.Args[0])
}

// maxLooseKeys is how many loose keys are indexed. Each triples the number of tables.
const maxLooseKeys = 2

// looseAlternatives returns each way for the keys to match: a key is equal, or NULL on the left, or NULL on the right.
func looseAlternatives(keys []plan.Key) ([][]plan.Key, error) {
	yes := expr.Literal(types.Of(types.Boolean), types.BoolValue(true))
	all := [][]plan.Key{nil}
	for _, key := range keys[:min(len(keys), maxLooseKeys)] {
		ways := []plan.Key{key}
		for side, e := range key.Sides {
			isNull, err := expr.Call(expr.IsNull, e)
			if err != nil {
				return nil, err
			}
			way := plan.Key{Sides: [2]*expr.Expr{yes, yes}}
			way.Sides[side] = isNull
			if e.Nullable {
				ways = append(ways, way)
			}
		}
		var longer [][]plan.Key
		for _, way := range ways {
			for _, earlier := range all {
				longer = append(longer, append(slices.Clip(earlier), way))
			}
		}
		all = longer
	}
	return all, nil
}

// looseBounds states a key as two intervals that overlap, which an index can find within the groups of other keys.
// A value is the interval of just its hash, and a NULL that of all hashes.
func looseBounds(key plan.Key) ([]Bound, error) {
	var failure error
	call := func(name string, args ...*expr.Expr) *expr.Expr {
		e, err := expr.Call(name, args...)
		if err != nil {
			failure = errors.Join(failure, err)
			return args[0]
		}
		return e
	}
	hash := types.Of(types.Long)
	least, greatest, _ := types.Extremes(hash)
	end := func(side plan.Side, ofNull types.Value) *expr.Expr {
		value := key.Sides[side]
		hashed, err := hashfn.XXHash64(value)
		if err != nil {
			failure = errors.Join(failure, err)
			return value
		}
		return call(expr.Case, call(expr.IsNull, value), expr.Literal(hash, ofNull), hashed)
	}
	startsBefore := Bound{
		Sides:      [2]*expr.Expr{end(plan.Left, least), end(plan.Right, greatest)},
		Inequality: join.Inequality{Less: true, OrEqual: true},
	}
	endsAfter := Bound{
		Sides:      [2]*expr.Expr{end(plan.Left, greatest), end(plan.Right, least)},
		Inequality: join.Inequality{OrEqual: true},
	}
	return []Bound{startsBefore, endsAfter}, failure
}
