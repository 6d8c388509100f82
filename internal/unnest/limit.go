package unnest

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/plan"
	"github.com/dovetail/dovetail/internal/sqlerr"
)

func (c *correlation) limitForEachValue(n *plan.Limit) (plan.Node, []*expr.Expr) {
	c.fail(sqlerr.Unsupported("LIMIT in a correlated subquery"))
	return n, c.args
}
