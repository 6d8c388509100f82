package plan

import (
	"github.com/dovetail/dovetail/internal/dataset"
	"github.com/dovetail/dovetail/internal/expr"
)

// Cached marks rows that are to be computed once. The engine takes every one out before a plan is optimized.
type Cached struct {
	Input Node
	Key   string
	// Columns are those that the cache has. A clause above may since have asked Input for more.
	Columns []expr.Column
	// Meaning is all that the rows depend on besides the key and the files, as comparable values.
	Meaning []any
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

// ScanAs returns a scan of the first fields of a table, as the columns.
func ScanAs(table *dataset.Table, columns []expr.Column) *Scan {
	scan := &Scan{Name: table.Path, Table: table, Columns: columns, Fields: make([]int, len(columns))}
	for i := range scan.Fields {
		scan.Fields[i] = i
	}
	return scan
}
