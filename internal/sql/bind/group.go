package bind

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A grouping is an Aggregate being built. Expressions over it are first bound over its input,
// with each aggregate call as a column, and then lifted: their keys become columns too.
type grouping struct {
	input   *relation
	node    *plan.Aggregate
	uses    int // of aggregate functions
	shapes  shapes
	keys    map[shape]expr.Column
	calls   map[string]expr.Column
	results map[expr.ColumnID]bool
	sets    *groupingSets // nil with only one
}

func newGrouping(input *relation) *grouping {
	return &grouping{
		input:   input,
		node:    &plan.Aggregate{Input: input.node},
		keys:    map[shape]expr.Column{},
		calls:   map[string]expr.Column{},
		results: map[expr.ColumnID]bool{},
	}
}

func (g *grouping) addKey(key expr.Named) {
	if !g.isKey(key.Expr) {
		g.keys[g.shapes.of(key.Expr)] = key.Column()
		g.node.Keys = append(g.node.Keys, key)
	}
}

func (g *grouping) isKey(e *expr.Expr) bool {
	_, ok := g.keys[g.shapes.of(e)]
	return ok
}

// addCall returns the result of the call, or of an equal one that came before it.
func (g *grouping) addCall(call aggregate.Call) *expr.Expr {
	g.uses++
	signature := fmt.Sprintf("%s %t %s %#v %v",
		call.Function, call.Distinct, call.Result.Type, call.Options, g.shapes.ofAll(call.Args))
	if call.Filter != nil {
		signature += fmt.Sprint(g.shapes.of(call.Filter))
	}
	if _, ok := g.calls[signature]; !ok {
		g.calls[signature] = call.Result
		g.results[call.Result.ID] = true
		g.node.Calls = append(g.node.Calls, call)
	}
	return expr.Ref(g.calls[signature])
}

// An ungroupedColumn is a column of the input that is read outside a key.
type ungroupedColumn struct{ *expr.Expr }

func (c ungroupedColumn) Error() string { return c.Name + " is not grouped by" }

// lift returns e over the groups. Its error may be an ungroupedColumn.
func (sel *selection) lift(e *expr.Expr) (_ *expr.Expr, err error) {
	g := sel.group
	if isGroupingCall(e) {
		lifted, err := g.resolveGrouping(e)
		return lifted, sqlerr.Locate(err, e.Span)
	}
	if len(e.Args) == 0 && e.Op != expr.OpColumn && !e.IsVolatile() && g.sets == nil {
		return e, nil
	}
	if key, ok := g.keys[g.shapes.of(e)]; ok {
		if e.Op == expr.OpColumn && key.ID == e.Column {
			return e, nil
		}
		return expr.Ref(key), nil
	}
	if e.Op == expr.OpColumn {
		if it := sel.defined[e.Column]; it != nil {
			padded := *e
			padded.Type = it.Expr.Type
			padded.Nullable = it.Expr.Nullable
			return &padded, nil
		}
		if c := sel.generatedColumn(e.Column); c != nil {
			return expr.Ref(*c), nil
		}
		if g.results[e.Column] || sel.windows.defines(e.Column) {
			return e, nil
		}
		return nil, ungroupedColumn{e}
	}
	args := make([]*expr.Expr, len(e.Args))
	for i, arg := range e.Args {
		if args[i], err = sel.lift(arg); err != nil {
			return nil, err
		}
	}
	return e.WithArgs(args), nil
}

// liftAbove lifts an expression of a clause after the select list, where the input's columns are out of sight.
func (sel *selection) liftAbove(e *expr.Expr) (*expr.Expr, error) {
	lifted, err := sel.lift(e)
	if c, ok := errors.AsType[ungroupedColumn](err); ok {
		return nil, sqlerr.UnresolvedColumnWithSuggestion.New(
			"`%s` is neither in the select list nor in GROUP BY; put it in an aggregate function", c.Name).At(c.Span)
	}
	return lifted, err
}

// group binds GROUP BY, lifts the select list, and returns the condition of HAVING.
func (b *binder) group(sel *selection, n *syntax.Select, output *relation) (*expr.Expr, error) {
	all := n.GroupBy != nil && len(n.GroupBy.Keys) == 1 && meansAll(n.GroupBy.Keys[0], sel.input)
	var err error
	if all {
		err = b.groupByAll(sel)
	} else if n.GroupBy != nil {
		err = b.groupBy(sel, n)
	}
	if err != nil {
		return nil, err
	}
	lift := func(e *expr.Expr) (*expr.Expr, error) {
		lifted, err := sel.lift(e)
		if c, ok := errors.AsType[ungroupedColumn](err); ok {
			err = ungrouped(c.Expr, all, len(sel.group.keys) > 0).At(c.Span)
		}
		return lifted, err
	}
	if err := cmp.Or(sel.liftGenerator(lift), sel.windows.rewrite(lift)); err != nil {
		return nil, err
	}
	for i, it := range sel.items {
		if it.Expr, err = lift(it.Expr); err != nil {
			return nil, sqlerr.Locate(err, it.span)
		}
		if sel.defined[it.ID] == nil && it.Expr.Column != it.ID { // Grouping sets have made its column into another.
			it.ID = b.IDs.Next()
			sel.defined[it.ID] = it
		}
		output.visible[i] = it.column()
	}
	if n.Having == nil {
		return nil, nil
	}
	return b.having(sel, n.Having, output)
}

func ungrouped(c *expr.Expr, byAll, hasKeys bool) *sqlerr.Error {
	switch {
	case hasKeys:
		return sqlerr.MissingAggregation.New(
			"`%s` is not in GROUP BY; add it there, or put it in an aggregate function such as any_value", c.Name)
	case byAll:
		return sqlerr.UnresolvedAllInGroupBy.New("GROUP BY ALL finds no item to group `%s` by; name the keys", c.Name)
	}
	return sqlerr.MissingGroupBy.New(
		"the query aggregates all rows, so `%s` has no one value; add GROUP BY, or put it in an aggregate function",
		c.Name)
}

// meansAll reports whether a key is the word ALL, and no column has that name.
func meansAll(key syntax.Expr, r *relation) bool {
	ref, ok := key.(*syntax.Column)
	return ok && len(ref.Name) == 1 && strings.EqualFold(ref.Name[0], "all") && matches(r.visible, "", "all") == nil
}

// ordinal returns the position that a key stands for, if it is an INT literal.
func ordinal(key syntax.Expr) (int, bool) {
	switch key := key.(type) {
	case *syntax.Number:
		position, err := strconv.ParseInt(key.Text, 10, 32)
		return int(position), err == nil
	case *syntax.Literal:
		return int(key.Value.Int), key.Type.Kind == types.Int && !key.Value.Null
	}
	return 0, false
}

func (b *binder) groupByAll(sel *selection) error {
	for _, it := range sel.items {
		if it.aggregates {
			continue
		}
		if err := it.checkAsKey(groupByClause.condition); err != nil {
			return sqlerr.Locate(err, it.span)
		}
		b.addKey(sel, it.Name, it.Expr)
	}
	return nil
}

func (b *binder) groupBy(sel *selection, n *syntax.Select) error {
	s := b.scope(sel.input, groupByClause)
	s.selection = sel
	s.fallback = func(ref *syntax.Column) (*expr.Expr, error) {
		found := sel.aliases[strings.ToLower(ref.Name[0])]
		if found == nil || len(ref.Name) > 1 {
			return nil, nil
		}
		return found[0].Expr, found[0].checkAsKey(groupByClause.condition)
	}
	hasStar := slices.ContainsFunc(n.Items, isStar)
	bindKey := func(node syntax.Expr) (expr.Named, error) {
		if position, ok := ordinal(node); ok && n.GroupBy.Ordinals {
			return sel.keyAt(position, hasStar)
		}
		return s.bindNamed(node)
	}
	if hasGroupingSets(n.GroupBy) {
		return b.groupBySets(sel, n.GroupBy.Keys, bindKey)
	}
	for _, node := range n.GroupBy.Keys {
		key, err := bindKey(node)
		if err != nil {
			return sqlerr.Locate(err, node.Where())
		}
		b.addKey(sel, key.Name, key.Expr)
	}
	return nil
}

func (sel *selection) keyAt(position int, hasStar bool) (expr.Named, error) {
	switch {
	case hasStar:
		return expr.Named{}, sqlerr.StarGroupByPos.New("GROUP BY cannot use positions when the select list has a *")
	case position < 1 || position > len(sel.items):
		return expr.Named{}, sqlerr.GroupByPosOutOfRange.New("the select list has positions 1 to %d", len(sel.items))
	}
	it := sel.items[position-1]
	return it.Named, it.checkAsKey(sqlerr.GroupByPosAggregate)
}

// checkAsKey refuses an item that cannot be grouped by. The condition is that for one that aggregates.
func (it *item) checkAsKey(condition sqlerr.Condition) error {
	switch {
	case it.aggregates:
		return condition.New("`%s` has an aggregate function, so it cannot be in GROUP BY", it.Name)
	case it.windowed:
		return sqlerr.UnsupportedExprForOperator.New("`%s` has a window function, so it cannot be in GROUP BY", it.Name)
	case it.generated:
		return sqlerr.UnresolvedColumnWithSuggestion.New(
			"`%s` is made from the groups, so it cannot be in GROUP BY; use LATERAL VIEW", it.Name)
	case it.level > 0:
		return sqlerr.UnsupportedFeatureLateralColumnAliasInGroupBy.New(
			"`%s` reads another alias of the select list, so it cannot be in GROUP BY", it.Name)
	}
	return nil
}

func (b *binder) addKey(sel *selection, name string, e *expr.Expr) {
	if e.Op == expr.OpColumn {
		sel.group.addKey(expr.Named{ID: e.Column, Name: e.Name, Expr: e})
	} else {
		sel.group.addKey(b.define(name, e))
	}
}

// having binds HAVING. A name that is part of a key is the input's column; any other is first
// sought in the select list.
func (b *binder) having(sel *selection, node syntax.Expr, output *relation) (*expr.Expr, error) {
	inKey := b.namesInKeys(sel, node, output)
	s := b.havingScope(sel, output)
	s.prefer = func(ref *syntax.Column) (*expr.Expr, error) {
		input, _ := sel.input.find(ref)
		if inKey[ref] || input != nil && sel.group.isKey(expr.Ref(input.Column)) {
			return nil, nil
		}
		c, err := output.find(ref)
		if c != nil && sel.defined[c.ID] != nil {
			if sel.defined[c.ID].windowed {
				return nil, nil // It is computed after HAVING.
			}
			sel.defined[c.ID].shared = true
		}
		return refTo(c, err)
	}
	e, err := s.bind(node)
	if err == nil && e.Type.Kind != types.Boolean {
		e, err = s.Dialect.Cast(e, types.Of(types.Boolean), expr.ExplicitCast)
	}
	if err != nil {
		return nil, sqlerr.Locate(err, node.Where())
	}
	return sel.liftAbove(e)
}

func (b *binder) havingScope(sel *selection, output *relation) *scope {
	s := b.scope(sel.input, clause{})
	s.group = sel.group
	s.alsoKnown = output
	s.selection = sel
	return s
}

// namesInKeys binds HAVING once on trial, with the input's columns first, to see which names are then parts of keys.
func (b *binder) namesInKeys(sel *selection, node syntax.Expr, output *relation) map[*syntax.Column]bool {
	isComputed := func(key expr.Named) bool { return len(key.Expr.Args) > 0 }
	if sel.group.sets == nil && !slices.ContainsFunc(sel.group.node.Keys, isComputed) {
		return nil
	}
	s := b.havingScope(sel, output)
	s.fallback = func(ref *syntax.Column) (*expr.Expr, error) { return refTo(output.find(ref)) }
	s.bound = map[syntax.Expr]*expr.Expr{}
	_, _ = s.bind(node) // What was bound before an error still counts, and the real binding reports its own.
	covered := map[*expr.Expr]bool{}
	for _, e := range s.bound {
		if sel.group.isKey(e) {
			e.Walk(func(part *expr.Expr) bool {
				covered[part] = true
				return true
			})
		}
	}
	inKey := map[*syntax.Column]bool{}
	for node, e := range s.bound {
		if ref, ok := node.(*syntax.Column); ok && covered[e] {
			inKey[ref] = true
		}
	}
	return inKey
}
