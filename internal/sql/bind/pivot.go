package bind

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A pivoting is a PIVOT being bound: each aggregate is computed once for each value, over the rows that have it.
type pivoting struct {
	*binder
	input      *relation
	groups     *grouping
	keys       []*expr.Expr
	aggregates []expr.Named
	calls      []aggregate.Call // that the aggregates read
	mentioned  expr.ColumnSet   // by the keys and the aggregates, even where only the type is used, as in typeof
}

func (b *binder) pivot(n *syntax.Pivot, f frame) (*relation, error) {
	input, err := b.relation(n.Input, f)
	if err != nil {
		return nil, err
	}
	p := &pivoting{binder: b, input: input, groups: newGrouping(input), mentioned: expr.ColumnSet{}}
	if err := p.bindAggregates(n); err != nil {
		return nil, err
	}
	used := p.mentioned.AddReads(plan.Exprs(p.groups.node)...)
	rest := slices.DeleteFunc(slices.Clone(input.visible), func(c column) bool { return used.Has(c.ID) })
	// The calls so far are only templates: each value adds its own filtered copies to a new grouping.
	p.calls = p.groups.node.Calls
	p.groups = newGrouping(input)
	p.groups.node.Keys = keepAll(rest)
	if n.GroupBy != nil {
		if p.groups.node.Keys, rest, err = b.namedColumns(input, n.GroupBy.Keys, groupByClause); err != nil {
			return nil, err
		}
	}
	project := &plan.Project{Input: p.groups.node, Columns: keepAll(rest)}
	result := &relation{node: project, visible: rest}
	for _, value := range n.Values {
		columns, err := p.columnsFor(value)
		if err != nil {
			return nil, sqlerr.Locate(err, value.Where())
		}
		for _, c := range columns {
			project.Columns = append(project.Columns, c)
			result.visible = append(result.visible, column{Column: c.Column()})
		}
	}
	return result, nil
}

// namedColumns binds expressions as the columns of a result, and returns their definitions, each once.
func (b *binder) namedColumns(
	input *relation, nodes []syntax.Expr, in clause,
) (defined []expr.Named, columns []column, err error) {
	for _, node := range nodes {
		var it item
		if err := b.scope(input, in).bindItem(&it, node); err != nil {
			return nil, nil, err
		}
		columns = append(columns, it.column())
		if !slices.ContainsFunc(defined, func(n expr.Named) bool { return n.ID == it.ID }) {
			defined = append(defined, it.Named)
		}
	}
	return defined, columns, nil
}

func (p *pivoting) bindAggregates(n *syntax.Pivot) error {
	s := p.scope(p.input, clause{})
	s.mentioned = p.mentioned
	for _, ref := range n.Columns {
		key, err := s.bind(ref)
		if err != nil {
			return err
		}
		p.keys = append(p.keys, key)
	}
	s.group = p.groups
	for _, node := range n.Aggregates {
		var it item
		if err := s.bindItem(&it, node); err != nil {
			return err
		}
		if _, err := (&selection{group: p.groups}).lift(it.Expr); err != nil || !it.Expr.ReadsColumns() {
			return sqlerr.PivotAggregateRequired.New(
				"PIVOT needs an aggregate function around every column here").At(node.Where())
		}
		p.aggregates = append(p.aggregates, it.Named)
	}
	return nil
}

func (p *pivoting) columnsFor(value syntax.Expr) ([]expr.Named, error) {
	name, has, err := p.bindValue(value)
	if err != nil {
		return nil, err
	}
	// Spark has a second method for numbers alone, under which a value with no rows is NULL even for a count.
	allNumbers := !slices.ContainsFunc(p.aggregates, func(a expr.Named) bool {
		return !a.Expr.Type.IsNumeric() && a.Expr.Type.Kind != types.Boolean
	})
	results := map[expr.ColumnID]*expr.Expr{}
	for _, c := range p.calls {
		// Its first method makes NULL of the rows of other values, so first and last must pass over NULLs.
		if !allNumbers && (c.Function == "first" || c.Function == "last") {
			c.Args = []*expr.Expr{c.Args[0], expr.Literal(types.Of(types.Boolean), types.BoolValue(true))}
		}
		original := c.Result.ID
		c.Result.ID = p.IDs.Next()
		c.Filter = expr.Conjunction(append([]*expr.Expr{has}, expr.Conjuncts(c.Filter)...)...)
		results[original] = p.groups.addCall(c)
	}
	var columns []expr.Named
	for _, a := range p.aggregates {
		c := p.define(name, a.Expr.Substitute(results))
		if len(p.aggregates) > 1 {
			c.Name += "_" + a.Name
		}
		if allNumbers && (c.Expr.Op != expr.OpColumn || !c.Expr.Nullable) {
			if c.Expr, err = p.nullWithoutRows(c.Expr, has); err != nil {
				return nil, err
			}
		}
		columns = append(columns, c)
	}
	return columns, p.grow(len(columns) + len(p.calls))
}

func (p *pivoting) nullWithoutRows(e, has *expr.Expr) (*expr.Expr, error) {
	found, err := aggregate.Resolve(expr.ANSI, "bool_or", []*expr.Expr{has})
	if err != nil {
		return nil, err
	}
	found.Result.ID = p.IDs.Next()
	found.Result.Name = "found"
	return expr.Call(expr.Case, p.groups.addCall(found), e)
}

// bindValue returns the name of a value's column, and the condition that a row has the value.
func (p *pivoting) bindValue(node syntax.Expr) (name string, has *expr.Expr, err error) {
	alias, parts := splitAlias(node, len(p.keys))
	if len(parts) != len(p.keys) {
		return "", nil, sqlerr.PivotValueDataTypeMismatch.New(
			"PIVOT has %d columns, and this value %d parts", len(p.keys), len(parts))
	}
	texts := make([]string, len(parts))
	conditions := make([]*expr.Expr, len(parts))
	for i, part := range parts {
		value, err := p.scope(p.input, otherClause("PIVOT's values")).bind(part)
		if err != nil {
			return "", nil, err
		}
		if !value.IsConstant() {
			return "", nil, sqlerr.NonLiteralPivotValues.New("a value of PIVOT must be a constant")
		}
		cast, err := p.Dialect.Cast(value, p.keys[i].Type, expr.ExplicitCast)
		if err != nil {
			return "", nil, sqlerr.PivotValueDataTypeMismatch.New(
				"a value of type %s cannot be one of a %s column", value.Type.SQL(), p.keys[i].Type.SQL())
		}
		constant, err := expr.Constant(value, p.Env)
		if err != nil {
			return "", nil, err
		}
		texts[i] = "null"
		if !constant.Null {
			texts[i] = string(expr.AppendText(nil, value.Type, constant, p.Env))
		}
		if conditions[i], err = expr.Call(expr.EqualNullSafe, p.keys[i], cast); err != nil {
			return "", nil, err
		}
	}
	name = strings.Join(texts, ", ")
	if alias != "" {
		name = alias
	} else if len(texts) > 1 {
		name = "{" + name + "}"
	}
	return name, expr.Conjunction(conditions...), nil
}

// splitAlias takes apart `(a, b) AS name`, where a tuple is expected to have the given width.
func splitAlias(node syntax.Expr, width int) (alias string, parts []syntax.Expr) {
	if named, ok := node.(*syntax.Alias); ok {
		alias = named.Names[0]
		node = named.Expr
	}
	if tuple, ok := node.(*syntax.Call); ok && tuple.Name == "struct" && width > 1 {
		return alias, tuple.Args
	}
	return alias, []syntax.Expr{node}
}
