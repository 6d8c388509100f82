package plan

import (
	"fmt"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Validate returns an error for the first node, from the leaves up, that breaks a rule of plans: it reads
// only what its inputs return, with the types that they return; its conditions are boolean; no column comes
// from two of its inputs; and the branches of a union fit its columns.
func Validate(n Node) error {
	for _, input := range n.Inputs() {
		if err := Validate(input); err != nil {
			return err
		}
	}
	if err := validateNode(n); err != nil {
		name, arguments := n.Describe()
		return fmt.Errorf("%w, in %s %s", err, name, arguments)
	}
	return nil
}

func validateNode(n Node) error {
	available, err := inputTypes(n)
	if err != nil {
		return err
	}
	for _, e := range Exprs(n) {
		if err := validateReads(e, available); err != nil {
			return err
		}
	}
	switch n := n.(type) { // These kinds have a further rule.
	case *Filter:
		return validateCondition(n.Condition)
	case *Join:
		return validateCondition(n.Condition)
	case *Union, *Recursion:
		return validateBranches(n)
	}
	return nil
}

// inputTypes returns the type of each column that the node's inputs return.
func inputTypes(n Node) (map[expr.ColumnID]types.Type, error) {
	available := map[expr.ColumnID]types.Type{}
	for _, input := range n.Inputs() {
		columns := input.Output()
		for _, c := range columns {
			if _, isTaken := available[c.ID]; isTaken {
				return nil, fmt.Errorf("two inputs return %s", c)
			}
		}
		for _, c := range columns { // One input may return a column twice.
			available[c.ID] = c.Type
		}
	}
	return available, nil
}

func validateReads(root *expr.Expr, available map[expr.ColumnID]types.Type) (err error) {
	root.Walk(func(e *expr.Expr) bool {
		if err != nil || e.Op != expr.OpColumn {
			return err == nil
		}
		returned, isReturned := available[e.Column]
		if !isReturned {
			err = fmt.Errorf("no input returns %s", e)
		} else if !returned.Equal(e.Type) {
			err = fmt.Errorf("%s is read as %s and returned as %s", e, e.Type, returned)
		}
		return false
	})
	return err
}

func validateCondition(condition *expr.Expr) error {
	if condition != nil && condition.Type.Kind != types.Boolean {
		return fmt.Errorf("the condition is %s", condition.Type)
	}
	return nil
}

func validateBranches(n Node) error {
	columns := n.Output()
	for _, branch := range n.Inputs() {
		returned := branch.Output()
		if len(returned) != len(columns) {
			return fmt.Errorf("a branch returns %d columns of %d", len(returned), len(columns))
		}
		for i, c := range returned {
			if !c.Type.Equal(columns[i].Type) {
				return fmt.Errorf("a branch returns %s as %s, for a column of %s", c, c.Type, columns[i].Type)
			}
		}
	}
	return nil
}
