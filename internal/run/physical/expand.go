package physical

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/expr"
)

// Expand returns each row once for each of Rows, with that row's values added as Columns.
type Expand struct {
	Columns []expr.Column
	Rows    [][]*expr.Expr
}

func (op *Expand) derive(n *Node) {
	n.Columns = slices.Concat(n.Inputs[0].Columns, op.Columns)
	n.Partitioning.Count = n.Inputs[0].Partitioning.Count
}

func (op *Expand) describe(*Node) (name, arguments string) {
	rows := make([]string, len(op.Rows))
	for i, row := range op.Rows {
		rows[i] = "[" + expr.List(row) + "]"
	}
	return "Expand", fmt.Sprintf("[%s], [%s]", strings.Join(rows, ", "), expr.List(op.Columns))
}
