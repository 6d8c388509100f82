package bind

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

func joinType(t syntax.JoinType) plan.JoinType {
	return [...]plan.JoinType{
		syntax.InnerJoin: plan.Inner, syntax.CrossJoin: plan.Cross,
		syntax.LeftJoin: plan.LeftOuter, syntax.RightJoin: plan.RightOuter, syntax.FullJoin: plan.FullOuter,
		syntax.SemiJoin: plan.LeftSemi, syntax.AntiJoin: plan.LeftAnti,
	}[t]
}

func (b *binder) join(n *syntax.Join, f frame) (*relation, error) {
	if n.Lateral {
		return b.lateralJoin(n, f)
	}
	left, right, err := b.both(n.Left, n.Right, f)
	if err != nil {
		return nil, err
	}
	join := &plan.Join{Type: joinType(n.Type), Sides: [2]plan.Node{left.node, right.node}}
	sides := [2]*relation{left, right}
	b.joins = append(b.joins, WrittenJoin{Syntax: n, Block: f.block, sides: sides, hints: f.hints})
	switch {
	case n.Natural && !join.Type.ReturnsPairs():
		return nil, sqlerr.IncompatibleJoinTypes.New("a semi or anti join cannot be NATURAL; write USING")
	case n.Natural:
		return b.using(join, sides, b.commonNames(left, right, n.Origin))
	case n.Using != nil:
		return b.using(join, sides, n.Using)
	}
	return b.on(join, sides, n.On)
}

// on finishes a join with a condition, which may be nil.
func (b *binder) on(join *plan.Join, sides [2]*relation, condition syntax.Expr) (_ *relation, err error) {
	if condition != nil {
		s := b.scope(joined(plan.Inner, sides), otherClause("a join's condition"))
		if join.Condition, err = s.bind(condition); err != nil {
			return nil, err
		}
		if err := requireBoolean(join.Condition, condition, sqlerr.JoinConditionIsNotBooleanType); err != nil {
			return nil, err
		}
		if join.Condition.IsVolatile() {
			return nil, sqlerr.InvalidNonDeterministicExpressions.New(
				"a join's condition cannot call a function such as rand; compute it in a subquery first").At(condition.Where())
		}
	}
	result := joined(join.Type, sides)
	result.node = join
	return result, nil
}

// joined returns the columns of a join's result.
func joined(t plan.JoinType, sides [2]*relation) *relation {
	result := &relation{}
	for side, r := range sides {
		if side := plan.Side(side); side == plan.Left || t.ReturnsPairs() {
			result.visible = appendPadded(result.visible, t.Pads(side), r.visible...)
			result.hidden = appendPadded(result.hidden, t.Pads(side), r.hidden...)
			result.traces = append(result.traces, r.traces...)
		}
	}
	return result
}

// appendPadded appends columns, as nullable ones if an outer join pads their side.
func appendPadded(to []column, padded bool, columns ...column) []column {
	to = append(to, columns...)
	if padded {
		for i := len(to) - len(columns); i < len(to); i++ {
			to[i].Nullable = true
		}
	}
	return to
}

// commonNames returns the keys of a natural join. Here alone, as in Spark, case matters.
func (b *binder) commonNames(left, right *relation, origin syntax.Origin) []*syntax.Column {
	var names []*syntax.Column
	unmatched := map[string]int{}
	for _, c := range right.visible {
		unmatched[c.Name]++
	}
	for _, c := range left.visible {
		if unmatched[c.Name] > 0 {
			unmatched[c.Name]--
			names = append(names, &syntax.Column{Origin: origin, Name: []string{c.Name}})
		} else if other := matches(right.candidates(c.Name), "", c.Name); other != nil && other[0].Name != c.Name {
			b.warn("NATURAL JOIN does not match `%s` with `%s`, as their case differs; write USING", c, other[0])
		}
	}
	return names
}

// using finishes a join on columns of the same names. Each pair of keys comes first as one column.
func (b *binder) using(join *plan.Join, sides [2]*relation, names []*syntax.Column) (*relation, error) {
	var keys [2][]column
	var equalities []*expr.Expr
	isKey := map[expr.ColumnID]bool{}
	for _, name := range names {
		pair, err := usingPair(sides, name)
		if err != nil {
			return nil, err
		}
		equal, err := b.apply(name.Span, expr.Equal, expr.Ref(pair[plan.Left].Column), expr.Ref(pair[plan.Right].Column))
		if err != nil {
			return nil, err
		}
		equalities = append(equalities, equal)
		for side, c := range pair {
			keys[side] = appendPadded(keys[side], join.Type.Pads(plan.Side(side)), c)
			isKey[c.ID] = true
		}
	}
	join.Condition = expr.Conjunction(equalities...)
	result := joined(join.Type, sides)
	result.node = join
	shown := keys[plan.Left]
	hidden := keys[plan.Right]
	switch {
	case !join.Type.ReturnsPairs():
		hidden = nil
	case join.Type == plan.RightOuter:
		shown, hidden = hidden, shown
	case join.Type == plan.FullOuter:
		var err error
		if shown, err = b.coalesceKeys(result, keys); err != nil {
			return nil, err
		}
		hidden = slices.Concat(keys[:]...)
	}
	result.visible = slices.Concat(shown, slices.DeleteFunc(result.visible, func(c column) bool { return isKey[c.ID] }))
	result.hidden = slices.Concat(hidden, result.hidden)
	return result, nil
}

// usingPair returns each side's first column of the name.
func usingPair(sides [2]*relation, ref *syntax.Column) (pair [2]column, err error) {
	for side, r := range sides {
		found := matches(r.candidates(ref.Name[0]), "", ref.Name[0])
		if found == nil {
			return pair, sqlerr.UnresolvedUsingColumnForJoin.New("the %s side of the join has no column %s%s",
				strings.ToLower(plan.Side(side).String()), quoted(ref.Name), suggestColumn(ref.Name, r.visible)).At(ref.Span)
		}
		pair[side] = found[0]
	}
	return pair, nil
}

// coalesceKeys adds to a full join's node, for each pair of keys, the one that is not NULL.
func (b *binder) coalesceKeys(join *relation, keys [2][]column) ([]column, error) {
	project := &plan.Project{Input: join.node, Columns: keepAll(join.visible, join.hidden)}
	var merged []column
	for i, left := range keys[plan.Left] {
		e, err := b.Dialect.Call(expr.Coalesce, expr.Ref(left.Column), expr.Ref(keys[plan.Right][i].Column))
		if err != nil {
			return nil, err
		}
		named := b.define(left.Name, e)
		project.Columns = append(project.Columns, named)
		merged = append(merged, column{Column: named.Column()})
	}
	join.node = project
	return merged, b.grow(len(project.Columns))
}
