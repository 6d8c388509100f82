package bind

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Limits of GROUPING SETS, ROLLUP and CUBE. A key has one bit of grouping_id.
const (
	maxGroupingKeys = 64
	maxGroupingSets = 1 << 12
)

// The functions that say which keys a row is grouped by. They stay calls until the keys are known.
const (
	groupingFunction   = "grouping"
	groupingIDFunction = "grouping_id"
	hiveGroupingID     = "grouping__id" // grouping_id(), written as a column
)

// groupingSets is the keys of a GROUP BY with several sets, and the column that says which are left out of a row's.
type groupingSets struct {
	keys []expr.Named
	id   expr.Column
}

// A keySet has a bit for each key in a set, the lowest for the first.
type keySet uint64

func hasGroupingSets(groupBy *syntax.GroupBy) bool {
	return slices.ContainsFunc(groupBy.Keys, func(key syntax.Expr) bool {
		_, ok := key.(*syntax.GroupingSets)
		return ok
	})
}

// A setBinder turns GROUP BY into sets of its distinct keys.
type setBinder struct {
	groupingSets
	shapes  *shapes
	bindKey func(syntax.Expr) (expr.Named, error)
}

// keyIndex returns which of the keys e is, or -1.
func (b *setBinder) keyIndex(e *expr.Expr) int {
	return slices.IndexFunc(b.keys, func(key expr.Named) bool { return b.shapes.of(key.Expr) == b.shapes.of(e) })
}

// product returns every union of one set of each element.
func (b *setBinder) product(elements []syntax.Expr) ([]keySet, error) {
	all := []keySet{0}
	for _, element := range elements {
		sets, err := b.sets(element)
		if err != nil {
			return nil, sqlerr.Locate(err, element.Where())
		}
		if all, err = cross(all, sets); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func cross(these, those []keySet) (all []keySet, err error) {
	if len(these)*len(those) > maxGroupingSets {
		return nil, tooComplex("has more than %d grouping sets", maxGroupingSets)
	}
	for _, this := range these {
		for _, that := range those {
			all = append(all, this|that)
		}
	}
	return all, nil
}

func (b *setBinder) sets(element syntax.Expr) ([]keySet, error) {
	n, ok := element.(*syntax.GroupingSets)
	if !ok {
		return b.single(element)
	}
	if _, err := b.product(n.Declared); err != nil {
		return nil, err
	}
	var all []keySet
	if n.Kind != "GROUPING SETS" {
		all = []keySet{0}
	}
	for _, set := range n.Sets {
		sets, err := b.product(set)
		switch {
		case err != nil:
		case n.Kind == "ROLLUP":
			all = slices.Insert(all, 0, all[0]|sets[0])
		case n.Kind == "CUBE":
			all, err = cross(all, []keySet{sets[0], 0})
		default:
			all, err = cross(append(all, sets...), []keySet{0})
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (b *setBinder) single(element syntax.Expr) ([]keySet, error) {
	key, err := b.bindKey(element)
	if err != nil {
		return nil, err
	}
	if b.keyIndex(key.Expr) < 0 {
		b.keys = append(b.keys, key)
	}
	if len(b.keys) > maxGroupingKeys {
		return nil, sqlerr.GroupingSizeLimitExceeded.New("grouping sets can have %d keys at most", maxGroupingKeys)
	}
	return []keySet{1 << b.keyIndex(key.Expr)}, nil
}

// groupBySets copies each row for each set, with NULL for the keys that the set leaves out, and groups the copies.
func (b *binder) groupBySets(
	sel *selection, elements []syntax.Expr, bindKey func(syntax.Expr) (expr.Named, error),
) error {
	g := sel.group
	found := &setBinder{shapes: &g.shapes, bindKey: bindKey}
	sets, err := found.product(elements)
	if err != nil {
		return err
	}
	computed := &plan.Project{Input: g.node.Input, Columns: expr.KeepAll(g.node.Input.Output())}
	expand := &plan.Expand{Input: computed, Rows: make([][]*expr.Expr, len(sets))}
	long := types.Of(types.Long)
	ids := make([]int64, len(sets))
	for bit, key := range found.keys {
		value := b.define(key.Name, key.Expr)
		computed.Columns = append(computed.Columns, value)
		c := expr.Column{ID: b.IDs.Next(), Name: key.Name, Type: key.Expr.Type, Nullable: true}
		expand.Columns = append(expand.Columns, c)
		g.keys[g.shapes.of(key.Expr)] = c
		for i, set := range sets {
			cell := expr.Ref(value.Column())
			ids[i] <<= 1
			if set>>bit&1 == 0 {
				cell = expr.Literal(c.Type, types.Value{Null: true})
				ids[i] |= 1
			}
			expand.Rows[i] = append(expand.Rows[i], cell)
		}
	}
	found.id = expr.Column{ID: b.IDs.Next(), Name: "spark_grouping_id", Type: long}
	// A set that is listed twice has its groups twice.
	expand.Columns = append(expand.Columns, found.id, expr.Column{ID: b.IDs.Next(), Name: "copy", Type: long})
	copies := map[keySet]int64{}
	for i, set := range sets {
		id := expr.Literal(long, types.Value{Int: ids[i]})
		copyNumber := expr.Literal(long, types.Value{Int: copies[set]})
		expand.Rows[i] = append(expand.Rows[i], id, copyNumber)
		copies[set]++
	}
	g.node.Input = expand
	g.node.Keys = expr.KeepAll(expand.Columns)
	g.sets = &found.groupingSets
	if len(copies) == len(sets) {
		g.node.Keys = g.node.Keys[:len(g.node.Keys)-1]
	}
	return b.grow(len(sets) * len(expand.Columns))
}

// groupingCall binds grouping or grouping_id.
func (s *scope) groupingCall(n *syntax.Call) (*expr.Expr, error) {
	if s.group == nil {
		return nil, needsGroupingSets()
	}
	args, err := s.withinAggregate().arguments(n)
	if err != nil {
		return nil, err
	}
	e := &expr.Expr{Op: expr.OpCall, Name: n.Name, Type: types.Of(types.Long), Args: args}
	if n.Name == groupingFunction {
		e.Type = types.Of(types.Byte)
		if len(args) != 1 {
			return nil, sqlerr.WrongNumArgsWithoutSuggestion.New("`grouping` takes 1 argument, not %d", len(args))
		}
	}
	s.group.uses++
	return e, nil
}

func isGroupingCall(e *expr.Expr) bool {
	return e.IsCall(groupingFunction) || e.IsCall(groupingIDFunction)
}

func needsGroupingSets() error {
	return sqlerr.UnsupportedGroupingExpression.New("grouping and grouping_id need GROUPING SETS, ROLLUP or CUBE")
}

// resolveGrouping returns a call of grouping or grouping_id over the groups.
func (g *grouping) resolveGrouping(e *expr.Expr) (*expr.Expr, error) {
	if g.sets == nil {
		return nil, needsGroupingSets()
	}
	isKey := func(arg *expr.Expr, key expr.Named) bool { return g.shapes.of(arg) == g.shapes.of(key.Expr) }
	if e.Name == groupingIDFunction {
		if len(e.Args) > 0 && !slices.EqualFunc(e.Args, g.sets.keys, isKey) {
			return nil, sqlerr.GroupingIDColumnMismatch.New("grouping_id takes no arguments, or all the keys in order")
		}
		return expr.Ref(g.sets.id), nil
	}
	index := slices.IndexFunc(g.sets.keys, func(key expr.Named) bool { return isKey(e.Args[0], key) })
	if index < 0 {
		return nil, sqlerr.GroupingColumnMismatch.New("the argument of grouping is not a key of GROUP BY")
	}
	bit := len(g.sets.keys) - 1 - index // The first key has the highest bit of the id.
	return expr.Call("getbit", expr.Ref(g.sets.id), expr.Literal(types.Of(types.Int), types.Value{Int: int64(bit)}))
}
