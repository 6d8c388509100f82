package examine

import (
	"cmp"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/expr/analytic"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// An instability is why two runs of one query may give different rows. Each field is a clause, or "".
type instability struct {
	always string
	onTies string // only if rows are equal in an ordering
}

func instabilityOf(root plan.Node) (found instability) {
	plan.Walk(root, func(n plan.Node) {
		for _, e := range plan.Exprs(n) {
			found.noteVolatileCalls(e)
		}
		switch n := n.(type) {
		case *plan.Limit:
			found.note(instabilityOfLimit(n))
		case *plan.Aggregate:
			for _, call := range n.Calls {
				found.note(instabilityOfCall(call))
			}
		case *plan.Window:
			for _, call := range n.Spec.Calls {
				found.note(instabilityOfWindowCall(call))
			}
		default:
			if n.Traits().DependsOnOrder {
				name, _ := n.Describe()
				found.note(instability{always: "its " + name + " depends on the order in which rows arrive"})
			}
		}
	})
	return found
}

func (i *instability) noteVolatileCalls(root *expr.Expr) {
	root.Walk(func(e *expr.Expr) bool {
		if e.IsVolatileCall() {
			i.note(instability{always: "it calls " + e.Name + ", whose values depend on how the rows are divided"})
		}
		return true
	})
}

func instabilityOfWindowCall(call analytic.Call) instability {
	found := instability{always: instabilityOfSum(call.Call)}
	// Ranks are the same for peers, and so is a frame of whole groups of them.
	isRank := slices.Contains([]string{"rank", "dense_rank", "percent_rank", "cume_dist"}, call.Function)
	if !isRank && (call.Entry == nil || call.Frame.Rows || instabilityOfCall(call.Call) != instability{}) {
		found.onTies = "the window function " + call.Function + " takes rows that tie in any order"
	}
	return found
}

func (i *instability) note(other instability) {
	i.always = cmp.Or(i.always, other.always)
	i.onTies = cmp.Or(i.onTies, other.onTies)
}

func instabilityOfLimit(limit *plan.Limit) instability {
	if len(limit.Output()) == 0 { // Only the number of its rows matters.
		return instability{}
	}
	for n := limit.Input; ; n = n.Inputs()[0] {
		switch n := n.(type) {
		case *plan.Project, *plan.Filter, *plan.Limit, *plan.Hint:
			continue
		case *plan.Sort:
			if !n.PerPartition {
				return instability{onTies: "its LIMIT may cut between rows that tie in the ORDER BY"}
			}
		}
		return instability{always: "it has a LIMIT with no ORDER BY, which may keep any rows"}
	}
}

func instabilityOfCall(call aggregate.Call) instability {
	switch {
	case call.ReadsOrder():
		return instability{always: "its " + call.Function + " depends on the order in which rows arrive"}
	case slices.Contains([]string{"min_by", "max_by", "mode"}, call.Function):
		return instability{onTies: "its " + call.Function + " may choose any of the rows that tie"}
	}
	return instability{always: instabilityOfSum(call)}
}

func instabilityOfSum(call aggregate.Call) string {
	picks := []string{
		"min", "max", "min_by", "max_by", "mode", "first", "last", "any_value",
		"median", "percentile", "percentile_cont", "percentile_disc",
	}
	if call.Result.Type.IsFloating() && call.Entry != nil && !slices.Contains(picks, call.Function) {
		return "its " + call.Function + " adds floating-point numbers, whose last digits depend on their order"
	}
	return ""
}
