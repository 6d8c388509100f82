package estimate

import (
	"math"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Spark is the model that Spark uses without its cost-based optimizer: bytes on disk, scaled by
// the width of a row. A filter changes nothing, and a join multiplies.
type Spark struct {
	scans *Scans
	known map[plan.Node]Size
}

// NewSpark returns the model.
func NewSpark(scans *Scans) *Spark { return &Spark{scans: scans, known: map[plan.Node]Size{}} }

// Size implements Model.
func (m *Spark) Size(n plan.Node) Size {
	size, ok := m.known[n]
	if !ok {
		size = m.derive(n)
		size.Bytes = min(size.Bytes, math.MaxFloat32)
		m.known[n] = size
	}
	return size
}

func (m *Spark) derive(n plan.Node) Size {
	switch n := n.(type) {
	case *plan.Scan:
		return scanSize(n)
	case *plan.Values:
		return countedSize(n, float64(len(n.Rows)))
	case *plan.LastLevel:
		return countedSize(n, levelRows)
	case *plan.Range:
		return Size{Rows: float64(n.Len()), Bytes: 8 * float64(n.Len()), Source: "the query's text"}
	case *plan.Aggregate:
		if len(n.Keys) == 0 {
			return countedSize(n, 1)
		}
	case *plan.Limit:
		return m.limited(n)
	case *plan.Union:
		size := Size{Rows: -1}
		for _, branch := range n.Branches {
			size.Bytes += m.Size(branch).Bytes
			size.Source = m.Size(branch).Source
		}
		return size
	case *plan.Join:
		left := m.Size(n.Sides[plan.Left])
		if !n.Type.ReturnsPairs() {
			return left
		}
		right := m.Size(n.Sides[plan.Right])
		return Size{Rows: -1, Bytes: left.Bytes * right.Bytes, Source: "the product of a join's sides"}
	case *plan.Filter:
		return m.filtered(n)
	}
	return m.scaled(n)
}

// countedSize is the size of a node whose rows are known.
func countedSize(n plan.Node, rows float64) Size {
	return Size{Rows: rows, Bytes: rows * sparkRowBytes(n.Output()), Source: "the query's text"}
}

// scaled is the size of a node's input, scaled to the node's columns.
func (m *Spark) scaled(n plan.Node) Size {
	input := n.Inputs()[0]
	size := m.Size(input)
	bytes := math.Floor(size.Bytes * sparkRowBytes(n.Output()) / sparkRowBytes(input.Output()))
	return Size{Rows: -1, Bytes: max(bytes, 1), Source: size.Source}
}

func (m *Spark) limited(n *plan.Limit) Size {
	if n.Count == plan.NoLimit {
		return m.scaled(n)
	}
	rows := float64(n.Count)
	if input := m.Size(n.Input); input.Rows >= 0 {
		rows = min(rows, input.Rows)
	}
	return countedSize(n, rows)
}

// filtered is smaller than its input only by the files of the partitions that the filter rules out.
func (m *Spark) filtered(n *plan.Filter) Size {
	scan, ok := n.Input.(*plan.Scan)
	if !ok {
		return m.scaled(n)
	}
	files, ok := scan.Table.(table.Files)
	if !ok || len(files.Layout().PartitionFields) == 0 {
		return m.scaled(n)
	}
	var bytes int64
	isCounted := map[int]bool{}
	for _, split := range m.scans.Plan(scan, n.Condition).Splits {
		if !isCounted[split.Part] {
			isCounted[split.Part] = true
			bytes += files.SizeOf(split.Part)
		}
	}
	return storedSize(scan, bytes, "bytes on disk")
}

func scanSize(n *plan.Scan) Size {
	if files, ok := n.Table.(table.Files); ok {
		return storedSize(n, bytesOf(files), "bytes on disk")
	}
	if counted := n.Table.Stats(); counted != nil {
		return storedSize(n, counted.Bytes, "table statistics")
	}
	// Spark takes such a table to be too large for any broadcast.
	return Size{Rows: -1, Bytes: math.MaxInt64, Source: "the lack of table statistics"}
}

// storedSize is the size of so many bytes of a table, scaled to the columns that are read.
func storedSize(n *plan.Scan, bytes int64, source string) Size {
	whole := sparkRowBytes(nil)
	for _, field := range n.Table.Schema() {
		whole += sparkBytes(field.Type)
	}
	return Size{Rows: -1, Bytes: math.Floor(float64(bytes) * sparkRowBytes(n.Columns) / whole), Source: source}
}

// sparkRowBytes is Spark's idea of a row: 8 bytes and each type's default size.
func sparkRowBytes(columns []expr.Column) float64 {
	bytes := 8.0
	for _, c := range columns {
		bytes += sparkBytes(c.Type)
	}
	return bytes
}

func sparkBytes(t types.Type) float64 {
	switch t.Kind {
	case types.Byte:
		return 1
	case types.Short:
		return 2
	case types.String:
		return 20
	case types.Binary:
		return 100
	default:
		bytes := float64(t.Layout().Width())
		for _, field := range t.Fields {
			bytes += sparkBytes(field.Type)
		}
		return bytes
	}
}
