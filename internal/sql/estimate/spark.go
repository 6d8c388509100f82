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
		size = plan.Visit[Size](n, sparkRules{m})
		size.Bytes = min(size.Bytes, math.MaxFloat32)
		m.known[n] = size
	}
	return size
}

// sparkRules is the plan.Visitor that derives each node's size for the Spark model.
type sparkRules struct{ m *Spark }

func (sparkRules) Scan(n *plan.Scan) Size           { return scanSize(n) }
func (sparkRules) Values(n *plan.Values) Size       { return countedSize(n, float64(len(n.Rows))) }
func (sparkRules) LastLevel(n *plan.LastLevel) Size { return countedSize(n, levelRows) }
func (r sparkRules) Limit(n *plan.Limit) Size       { return r.m.limited(n) }
func (r sparkRules) Filter(n *plan.Filter) Size     { return r.m.filtered(n) }

func (sparkRules) Range(n *plan.Range) Size {
	return Size{Rows: float64(n.Len()), Bytes: 8 * float64(n.Len()), Source: "the query's text"}
}

func (r sparkRules) Aggregate(n *plan.Aggregate) Size {
	if len(n.Keys) == 0 {
		return countedSize(n, 1)
	}
	return r.m.scaled(n)
}

func (r sparkRules) Union(n *plan.Union) Size {
	size := Size{Rows: -1}
	for _, branch := range n.Branches {
		size.Bytes += r.m.Size(branch).Bytes
		size.Source = r.m.Size(branch).Source
	}
	return size
}

func (r sparkRules) Join(n *plan.Join) Size {
	left := r.m.Size(n.Sides[plan.Left])
	if !n.Type.ReturnsPairs() {
		return left
	}
	right := r.m.Size(n.Sides[plan.Right])
	return Size{Rows: -1, Bytes: left.Bytes * right.Bytes, Source: "the product of a join's sides"}
}

// These are taken to have as many rows as their first input.

func (r sparkRules) Project(n *plan.Project) Size         { return r.m.scaled(n) }
func (r sparkRules) Window(n *plan.Window) Size           { return r.m.scaled(n) }
func (r sparkRules) Sort(n *plan.Sort) Size               { return r.m.scaled(n) }
func (r sparkRules) Generate(n *plan.Generate) Size       { return r.m.scaled(n) }
func (r sparkRules) Expand(n *plan.Expand) Size           { return r.m.scaled(n) }
func (r sparkRules) Repartition(n *plan.Repartition) Size { return r.m.scaled(n) }
func (r sparkRules) Hint(n *plan.Hint) Size               { return r.m.scaled(n) }
func (r sparkRules) Recursion(n *plan.Recursion) Size     { return r.m.scaled(n) }
func (r sparkRules) Shared(n *plan.Shared) Size           { return r.m.scaled(n) }
func (r sparkRules) Cached(n *plan.Cached) Size           { return r.m.scaled(n) }
func (r sparkRules) Write(n *plan.Write) Size             { return r.m.scaled(n) }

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
