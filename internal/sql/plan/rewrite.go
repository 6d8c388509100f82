package plan

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
)

// MapInputs returns the node over what rewrite returns for each of its inputs.
func MapInputs(n Node, rewrite func(Node) Node) Node {
	inputs := slices.Clone(n.Inputs())
	for i, input := range inputs {
		inputs[i] = rewrite(input)
	}
	if slices.Equal(inputs, n.Inputs()) {
		return n
	}
	return n.WithInputs(inputs)
}

// Transform returns the plan with each node replaced by what rule returns for it, inputs first.
func Transform(n Node, rule func(Node) Node) Node {
	return rule(MapInputs(n, func(input Node) Node { return Transform(input, rule) }))
}

// Walk visits the nodes of the plan, parents first.
func Walk(n Node, visit func(Node)) {
	visit(n)
	for _, input := range n.Inputs() {
		Walk(input, visit)
	}
}

// Where returns the input filtered by the conditions, of which there may be none.
func Where(input Node, conditions ...*expr.Expr) Node {
	if len(conditions) == 0 {
		return input
	}
	return &Filter{Input: input, Condition: expr.Conjunction(conditions...)}
}
