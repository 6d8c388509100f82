package engine

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A textCast makes a STRING of a column.
type textCast func(*expr.Expr) (*expr.Expr, error)

// AsText returns the query with every column cast to STRING. The two share their progress and warnings.
func (q *Query) AsText() *Query {
	changed := *q
	changed.asText = func(e *expr.Expr) (*expr.Expr, error) {
		return expr.Cast(e, types.Of(types.String), expr.ExplicitCast)
	}
	return &changed
}

// AsTextWithBase64Parts is AsText, except that a BINARY inside an array, a map or a struct is spelt in Base64.
func (q *Query) AsTextWithBase64Parts() *Query {
	changed := *q
	changed.asText = expr.TextWithBase64Parts
	return &changed
}

// castToText casts the columns to STRING. A limit stays on top, where it can stop the query.
func castToText(n plan.Node, toText textCast, ids *expr.IDs) (plan.Node, error) {
	if limit, ok := n.(*plan.Limit); ok {
		input, err := castToText(limit.Input, toText, ids)
		if err != nil {
			return nil, err
		}
		return limit.WithInputs([]plan.Node{input}), nil
	}
	project := &plan.Project{Input: n}
	for _, c := range n.Output() {
		cast, err := toText(expr.Ref(c))
		if err != nil {
			return nil, err
		}
		project.Columns = append(project.Columns, expr.Named{ID: ids.Next(), Name: c.Name, Expr: cast})
	}
	return project, nil
}
