package plan

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/table"
)

// Cached marks rows that are to be computed once. The engine takes every one out before a plan is optimized.
type Cached struct {
	Input Node
	Key   string
	// Columns are those that the cache has. A clause above may since have asked Input for more.
	Columns []expr.Column
}

// Output implements Node.
func (n *Cached) Output() []expr.Column { return n.Input.Output() }

// Inputs implements Node.
func (n *Cached) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Cached) WithInputs(inputs []Node) Node {
	clone := *n
	clone.Input = inputs[0]
	return &clone
}

// ScanAs returns a scan of the first fields of a table, as the columns. A field whose type has another
// kind than its column's holds the bytes of that column's values.
func ScanAs(t table.Table, columns []expr.Column, ids *expr.IDs) Node {
	scan := &Scan{
		Name: t.Describe().Location, Table: t, Columns: slices.Clone(columns), Fields: make([]int, len(columns)),
	}
	project := &Project{Input: scan, Columns: expr.KeepAll(columns)}
	var top Node = scan
	for i, column := range columns {
		scan.Fields[i] = i
		if stored := t.Schema()[i].Type; stored.Kind != column.Type.Kind {
			scan.Columns[i].ID = ids.Next()
			scan.Columns[i].Type = stored
			project.Columns[i].Expr = expr.Reinterpret(expr.Ref(scan.Columns[i]), column.Type)
			top = project
		}
	}
	return top
}
