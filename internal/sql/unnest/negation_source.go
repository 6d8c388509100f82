package unnest

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// A negation is NOT of a column, on its way down to the IN that defines the column.
type negation struct {
	of     expr.ColumnID
	result expr.Column
	// filtered has the columns of the filter that holds the NOT. It is empty for a NOT in a select list.
	filtered expr.ColumnSet
	// isWhole says that the NOT is all of that filter.
	isWhole bool
}

// negateAtSource computes NOT of a column beside the IN that defines it. Spark brings the two
// together when it pushes a filter down or merges projections.
func (s *Subqueries) negateAtSource(n plan.Node) plan.Node {
	inputs := slices.Clone(n.Inputs())
	var changed plan.Node
	switch n := n.(type) {
	case *plan.Filter:
		changed = plan.Where(n.Input, s.negateInFilters(n.Condition, &inputs[0])...)
	case *plan.Join:
		join := *n
		for side := range inputs {
			if join.Condition != nil && !n.Type.KeepsUnmatched(plan.Side(side)) {
				join.Condition = expr.Conjunction(s.negateInFilters(join.Condition, &inputs[side])...)
			}
		}
		changed = &join
	case *plan.Project, *plan.Aggregate:
		changed = plan.MapExprs(n, func(e *expr.Expr) *expr.Expr {
			return s.negateColumns(s.lowerNots(e), nil, &inputs[0])
		})
	default:
		return n
	}
	if slices.Equal(inputs, n.Inputs()) {
		return n
	}
	return &plan.Project{Input: changed.WithInputs(inputs), Columns: expr.KeepAll(n.Output())}
}

// negateInFilters is negateColumns for each conjunct of a condition that reads only the input.
func (s *Subqueries) negateInFilters(condition *expr.Expr, input *plan.Node) []*expr.Expr {
	return mapped(expr.Conjuncts(s.lowerNots(condition)), func(e *expr.Expr) *expr.Expr {
		if !s.hasTest(e) || !expr.SetOf((*input).Output()).Covers(e) {
			return e
		}
		return s.negateColumns(e, expr.ColumnSet{}.AddReads(e), input)
	})
}

// negateColumns replaces each NOT of a column that an IN defines with a new column, which it adds to the input.
func (s *Subqueries) negateColumns(whole *expr.Expr, filtered expr.ColumnSet, input *plan.Node) *expr.Expr {
	return whole.Rewrite(func(e *expr.Expr) *expr.Expr {
		if !e.IsCall(expr.Not) || e.Args[0].Op != expr.OpColumn {
			return e
		}
		not := negation{
			of:       e.Args[0].Column,
			result:   expr.Column{ID: s.ids.Next(), Name: "not", Type: e.Type, Nullable: true},
			filtered: filtered,
			isWhole:  filtered != nil && e.Equal(whole),
		}
		with := s.withNegation(*input, not)
		if with == nil {
			return e
		}
		*input = with
		return expr.Ref(not.result)
	})
}

// withNegation returns n with the negation as one more column, or nil if no IN within n defines what it negates.
func (s *Subqueries) withNegation(n plan.Node, not negation) plan.Node {
	if slices.ContainsFunc(plan.Exprs(n), (*expr.Expr).IsVolatile) { // It must stay equal to its copies, to be shared.
		return nil
	}
	switch n := n.(type) {
	case *plan.Project:
		input, added := s.defineNegation(n.Input, n.Columns, not)
		if input != nil {
			return &plan.Project{Input: input, Columns: append(slices.Clip(n.Columns), added)}
		}
	case *plan.Aggregate:
		// As a key it can split a group in two, which is harmless only if the filter then drops one of them.
		if input, added := s.defineNegation(n.Input, n.Keys, not); input != nil && not.isWhole {
			return &plan.Aggregate{Input: input, Keys: append(slices.Clip(n.Keys), added), Calls: n.Calls}
		}
	case *plan.Union:
		if not.filtered != nil {
			return s.unionWithNegation(n, not)
		}
	case *plan.Filter, *plan.Hint:
		return s.passNegation(n, not)
	case *plan.Join, *plan.Sort, *plan.Repartition, *plan.Generate:
		if not.filtered != nil { // Spark moves a filter below these, but no select list.
			return s.passNegation(n, not)
		}
	}
	return nil
}

// defineNegation returns the definition of the negation among other columns, and the input that it needs, or nil.
func (s *Subqueries) defineNegation(input plan.Node, columns []expr.Named, not negation) (plan.Node, expr.Named) {
	added := expr.Keep(not.result)
	definitions := expr.Definitions(columns)
	switch e := definitions[not.of]; {
	case e != nil && e.Op == expr.OpColumn:
		return s.withNegation(input, not.through(definitions)), added
	case e != nil && s.hasNullableIn(e):
		added.Expr = s.negated(s.lowerNots(e))
		return input, added
	}
	return nil, added
}

// through returns the negation in terms of the columns below some definitions, one of which only renames its column.
func (not negation) through(definitions map[expr.ColumnID]*expr.Expr) negation {
	below := not
	below.of = definitions[not.of].Column
	if not.filtered != nil {
		below.filtered = expr.ColumnSet{}
		for id := range not.filtered {
			below.filtered.AddReads(definitions[id])
		}
	}
	return below
}

// passNegation is withNegation for a node that passes on its inputs' columns. One input must have all of the filter's.
func (s *Subqueries) passNegation(n plan.Node, not negation) plan.Node {
	inputs := slices.Clone(n.Inputs())
	for i, input := range inputs {
		if !hasAll(input, not.filtered) {
			continue
		}
		if with := s.withNegation(input, not); with != nil {
			inputs[i] = with
			return n.WithInputs(inputs)
		}
	}
	return nil
}

// unionWithNegation is withNegation for a union. A branch with no IN gets a plain NOT.
func (s *Subqueries) unionWithNegation(n *plan.Union, not negation) plan.Node {
	union := &plan.Union{Columns: append(slices.Clip(n.Columns), not.result)}
	found := false
	for _, branch := range n.Branches {
		columns := branch.Output()
		definitions := map[expr.ColumnID]*expr.Expr{}
		for i, c := range n.Columns {
			definitions[c.ID] = expr.Ref(columns[i])
		}
		own := not.through(definitions)
		own.result.ID = s.ids.Next()
		added := expr.Keep(own.result)
		if with := s.withNegation(branch, own); with != nil {
			branch = with
			found = true
		} else {
			added.Expr = s.call(expr.Not, definitions[not.of])
		}
		widened := &plan.Project{Input: branch, Columns: append(expr.KeepAll(columns), added)}
		union.Branches = append(union.Branches, widened)
	}
	if !found {
		return nil
	}
	return union
}

func hasAll(n plan.Node, columns expr.ColumnSet) bool {
	own := expr.SetOf(n.Output())
	for id := range columns {
		if !own.Has(id) {
			return false
		}
	}
	return true
}
