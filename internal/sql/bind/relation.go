package bind

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A frame is what a relation inherits from those around it.
type frame struct {
	ctes  *cteScope
	outer *enclosure  // nil unless it is in a subquery
	hints []*joinHint // outermost first
	block *Block      // nil unless the relation's columns reach a SELECT under their own names
}

func (b *binder) relation(node syntax.Relation, f frame) (*relation, error) {
	// These add no depth, so that a DataFrame may be a long chain of calls. MaxSize bounds it.
	switch n := node.(type) {
	case *syntax.Tagged:
		return b.tagged(n, f)
	case *syntax.Pinned:
		return b.pinned(n, f)
	case *syntax.Outlined:
		return b.outlined(n), nil
	case *syntax.WithColumns, *syntax.Renaming, *syntax.Drop:
	default:
		b.depth++
		defer b.leave()
	}
	if err := cmp.Or(b.checkDepth(), b.grow(relationSize), b.ctx.Err()); err != nil {
		return nil, sqlerr.Locate(err, node.Where())
	}
	around := b.current
	f.block = f.block.enter(node)
	b.current = f
	r, err := b.dispatch(node, f)
	b.current = around
	return r, sqlerr.Locate(err, node.Where())
}

func (b *binder) dispatch(node syntax.Relation, f frame) (*relation, error) {
	switch n := node.(type) {
	case *syntax.Table:
		return b.table(n, f)
	case *syntax.Files:
		return b.paths(n)
	case *syntax.Rows:
		return b.rows(n)
	case *syntax.Kept:
		return b.kept(n)
	case *syntax.Cached:
		return b.cached(n, f)
	case *syntax.TableFunction:
		return b.tableFunction(n)
	case *syntax.LateralView:
		return b.lateralView(n, f)
	case *syntax.Values:
		return b.values(n)
	case *syntax.Aliased:
		return b.aliased(n, f)
	case *syntax.With:
		return b.with(n, f)
	case *syntax.WithWindows:
		return b.withWindows(n, f)
	case *syntax.Join:
		return b.join(n, f)
	case *syntax.Filter:
		return b.filter(n, f)
	case *syntax.Select:
		return b.selectList(n, f)
	case *syntax.Sort:
		return b.sort(n, f)
	case *syntax.Distribute:
		return b.distribute(n, f)
	case *syntax.Limit:
		return b.limit(n, f)
	case *syntax.SetOperation:
		return b.setOperation(n, f)
	case *syntax.Pivot:
		return b.pivot(n, f)
	case *syntax.Unpivot:
		return b.unpivot(n, f)
	case *syntax.Sample:
		return b.sample(n, f)
	case *syntax.Hint:
		return b.hint(n, f)
	case *syntax.Parameterized:
		return b.parameterized(n, f)
	case *syntax.WithColumns:
		return b.withColumns(n, f)
	case *syntax.Renaming:
		return b.renaming(n, f)
	case *syntax.ToNames:
		return b.toNames(n, f)
	case *syntax.Drop:
		return b.drop(n, f)
	case *syntax.ToSchema:
		return b.toSchema(n, f)
	case *syntax.Deduplicate:
		return b.deduplicate(n, f)
	}
	return nil, sqlerr.Unsupported("%s", construct(node))
}

// construct names a part of the language that is parsed and not bound.
func construct(node syntax.Node) string {
	switch n := node.(type) {
	case *syntax.GroupingSets:
		return n.Kind
	}
	return fmt.Sprintf("%T here", node)
}

func (b *binder) aliased(n *syntax.Aliased, f frame) (*relation, error) {
	r, err := b.relation(n.Input, frame{ctes: f.ctes, outer: f.outer})
	if err != nil {
		return nil, err
	}
	if r, err = b.alias(n, r); err != nil {
		return nil, err
	}
	return b.hinted(r, n.Name, f), nil
}

// alias gives r the name and the column names of n.
func (b *binder) alias(n *syntax.Aliased, r *relation) (*relation, error) {
	if n.Columns != nil {
		if len(n.Columns) != len(r.visible) {
			condition := sqlerr.AssignmentArityMismatch
			if _, ok := n.Input.(*syntax.TableFunction); ok {
				condition = sqlerr.NumTableValueAliasesMismatch
			}
			return nil, condition.New("`%s` has %d columns, and %d names for them", n.Name, len(r.visible), len(n.Columns))
		}
		project := &plan.Project{Input: r.node}
		for i, c := range r.visible {
			project.Columns = append(project.Columns, b.define(n.Columns[i], expr.Ref(c.Column)))
		}
		r = leaf(project).withMetadata(r.visible)
	}
	r = r.as(n.Name)
	switch n.Input.(type) {
	case *syntax.TableFunction, *syntax.Values:
	default:
		for i := range r.visible {
			r.visible[i].ofUnnamedSubquery = n.Name == ""
		}
	}
	return r, nil
}

func (b *binder) filter(n *syntax.Filter, f frame) (*relation, error) {
	input, err := b.relation(n.Input, f)
	if err != nil {
		return nil, err
	}
	condition, err := b.bindAbove(input, n.Condition, whereClause)
	if err != nil {
		return nil, err
	}
	if err := requireBoolean(condition, n.Condition, sqlerr.DatatypeMismatchFilterNotBoolean); err != nil {
		return nil, err
	}
	return input.over(&plan.Filter{Input: input.node, Condition: condition}), nil
}

func (b *binder) parameterized(n *syntax.Parameterized, f frame) (_ *relation, err error) {
	named := map[string]*expr.Expr{}
	positional := make([]*expr.Expr, len(n.Positional))
	for name, node := range n.Named {
		if named[name], err = b.parameterValue(node); err != nil {
			return nil, err
		}
	}
	for i, node := range n.Positional {
		if positional[i], err = b.parameterValue(node); err != nil {
			return nil, err
		}
	}
	outer := b.Options
	defer func() { b.Options = outer }()
	b.Named = named
	b.Positional = positional
	return b.relation(n.Input, f)
}

// Argument binds the value of a parameter marker.
func Argument(ctx context.Context, node syntax.Expr, options Options) (*expr.Expr, error) {
	return newBinder(ctx, options).parameterValue(node)
}

func (b *binder) parameterValue(node syntax.Expr) (*expr.Expr, error) {
	e, err := b.scope(&relation{}, otherClause("a parameter's value")).bind(node)
	if err == nil && !e.IsConstant() {
		return nil, sqlerr.InvalidSQLArg.New("a parameter's value must be a constant")
	}
	return e, err
}

func requireBoolean(e *expr.Expr, node syntax.Expr, condition sqlerr.Condition) error {
	if e.Type.Kind != types.Boolean {
		return condition.New("the condition is %s, not BOOLEAN", e.Type.SQL()).At(node.Where())
	}
	return nil
}

func (b *binder) both(leftNode, rightNode syntax.Relation, f frame) (left, right *relation, err error) {
	if left, err = b.relation(leftNode, f); err != nil {
		return nil, nil, err
	}
	right, err = b.relation(rightNode, f)
	return left, right, err
}

func distinct(r *relation) (*relation, error) {
	if len(r.visible) == 0 { // An Aggregate with no keys would make a row out of none.
		return &relation{node: &plan.Limit{Input: r.node, Count: 1}}, nil
	}
	for _, c := range r.visible {
		if c.Type.HoldsMap() {
			return nil, sqlerr.UnsupportedFeatureSetOperationOnMapType.New(
				"DISTINCT and set operations cannot compare `%s`, which is %s; use GROUP BY, or map_entries", c.Name, c.Type.SQL())
		}
	}
	return &relation{node: &plan.Aggregate{Input: r.node, Keys: keepAll(r.visible)}, visible: r.visible}, nil
}
