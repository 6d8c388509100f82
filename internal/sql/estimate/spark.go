package estimate

import (
	"math"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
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
	counted := func(rows float64) Size {
		return Size{Rows: rows, Bytes: rows * sparkRowBytes(n.Output()), Source: "the query's text"}
	}
	switch n := n.(type) {
	case *plan.Scan:
		return scanSize(n, func(int) bool { return true })
	case *plan.Values:
		return counted(float64(len(n.Rows)))
	case *plan.LastLevel:
		return counted(levelRows)
	case *plan.Range:
		return Size{Rows: float64(n.Len()), Bytes: 8 * float64(n.Len()), Source: "the query's text"}
	case *plan.Aggregate:
		if len(n.Keys) == 0 {
			return counted(1)
		}
	case *plan.Limit:
		if rows := m.Size(n.Input).Rows; n.Count != plan.NoLimit && rows >= 0 {
			return counted(min(rows, float64(n.Count)))
		} else if n.Count != plan.NoLimit {
			return counted(float64(n.Count))
		}
	case *plan.Union:
		size := Size{Rows: -1}
		for _, branch := range n.Branches {
			size.Bytes, size.Source = size.Bytes+m.Size(branch).Bytes, m.Size(branch).Source
		}
		return size
	case *plan.Join:
		if !n.Type.ReturnsPairs() {
			return m.Size(n.Sides[plan.Left])
		}
		return Size{Rows: -1, Bytes: m.Size(n.Sides[plan.Left]).Bytes * m.Size(n.Sides[plan.Right]).Bytes, Source: "the product of a join's sides"}
	case *plan.Filter:
		if scan, ok := n.Input.(*plan.Scan); ok && len(scan.Table.PartitionFields) > 0 {
			read := map[int]bool{}
			for _, split := range m.scans.Plan(scan, n.Condition).Splits {
				read[split.File] = true
			}
			return scanSize(scan, func(file int) bool { return read[file] })
		}
	}
	input := n.Inputs()[0]
	size := m.Size(input)
	return Size{Rows: -1, Bytes: max(1, math.Floor(size.Bytes*sparkRowBytes(n.Output())/sparkRowBytes(input.Output()))), Source: size.Source}
}

// scanSize is the size of the chosen files, scaled to the columns that are read.
func scanSize(n *plan.Scan, chosen func(file int) bool) Size {
	bytes, whole := 0.0, sparkRowBytes(nil)
	for file := range n.Table.NumFiles() {
		if chosen(file) {
			bytes += float64(n.Table.SizeOf(file))
		}
	}
	for _, field := range n.Table.Fields {
		whole += sparkBytes(field.Type)
	}
	return Size{Rows: -1, Bytes: math.Floor(bytes * sparkRowBytes(n.Columns) / whole), Source: "bytes on disk"}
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
	}
	bytes := float64(t.Layout().Width())
	for _, field := range t.Fields {
		bytes += sparkBytes(field.Type)
	}
	return bytes
}
