package catalog

import (
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/stats"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Statistics are counts of a table's rows. They hold for as long as it has as many files, of as many bytes.
type Statistics struct {
	Files   int            `json:"files"`
	Bytes   int64          `json:"bytes"`
	Rows    int64          `json:"rows"` // -1 if not counted
	Columns []columnCounts `json:"columns,omitempty"`
}

type columnCounts struct {
	Index     int        `json:"column"`
	Nulls     int64      `json:"nulls"`
	TextBytes int64      `json:"textBytes,omitempty"`
	Min       *value     `json:"min,omitempty"`
	Max       *value     `json:"max,omitempty"`
	Sketch    []byte     `json:"distinctSketch"`
	Frequent  []frequent `json:"frequent,omitempty"`
}

func (c columnCounts) isWhole() bool { return len(c.Sketch) == stats.Registers }

type frequent struct {
	Value *value `json:"value"`
	Rows  int64  `json:"rows"`
}

// A value is stored by its bits, as JSON has no NaN and no text that is not UTF-8. Nil is NULL.
type value struct {
	Int   int64  `json:"int,omitempty"`
	High  int64  `json:"high,omitempty"`
	Low   uint64 `json:"low,omitempty"`
	Float uint64 `json:"floatBits,omitempty"`
	Bytes []byte `json:"bytes,omitempty"`
}

func stored(v types.Value) *value {
	if v.Null {
		return nil
	}
	return &value{
		Int:   v.Int,
		High:  v.Wide.Hi,
		Low:   v.Wide.Lo,
		Float: math.Float64bits(v.Float),
		Bytes: []byte(v.Str),
	}
}

func (v *value) loaded() types.Value {
	if v == nil {
		return types.Value{Null: true}
	}
	return types.Value{
		Int:   v.Int,
		Wide:  decimal.Int128{Hi: v.High, Lo: v.Low},
		Float: math.Float64frombits(v.Float),
		Str:   string(v.Bytes),
	}
}

// SetColumn records the counts of the column at an index.
func (s *Statistics) SetColumn(index int, c *stats.Column) {
	counts := columnCounts{
		Index:     index,
		Nulls:     c.Nulls,
		TextBytes: c.TextBytes,
		Min:       stored(c.Min),
		Max:       stored(c.Max),
		Sketch:    c.Sketch,
	}
	for _, f := range c.Frequent {
		counts.Frequent = append(counts.Frequent, frequent{stored(f.Value), f.Rows})
	}
	// The old slice may be shared with the definition that this one is to replace.
	others := slices.DeleteFunc(slices.Clone(s.Columns), func(old columnCounts) bool { return old.Index == index })
	s.Columns = append(others, counts)
}

// Column returns the counts of the column at an index, which has the type, or nil.
func (s *Statistics) Column(index int, t types.Type) *stats.Column {
	at := slices.IndexFunc(s.Columns, func(c columnCounts) bool { return c.Index == index })
	if at < 0 {
		return nil
	}
	counts := s.Columns[at]
	c := &stats.Column{
		Type:      t,
		Rows:      s.Rows,
		Nulls:     counts.Nulls,
		TextBytes: counts.TextBytes,
		Min:       counts.Min.loaded(),
		Max:       counts.Max.loaded(),
		Sketch:    slices.Clone(counts.Sketch),
	}
	for _, f := range counts.Frequent {
		c.Frequent = append(c.Frequent, table.Frequent{Value: f.Value.loaded(), Rows: f.Rows})
	}
	return c
}

// SizeOf returns the statistics that need no file to be read.
func SizeOf(files *dataset.Table) *Statistics {
	return &Statistics{Files: files.NumFiles(), Bytes: files.Bytes(), Rows: -1}
}

// HoldFor reports whether there are statistics, and the files have not outdated them.
func (s *Statistics) HoldFor(files *dataset.Table) bool {
	now := SizeOf(files)
	return s != nil && s.Files == now.Files && s.Bytes == now.Bytes
}

// ForPlanning returns the statistics of a table with the fields.
func (s *Statistics) ForPlanning(fields []types.Field) *table.Statistics {
	planning := &table.Statistics{Rows: s.Rows, Bytes: s.Bytes}
	for _, c := range s.Columns {
		planning.Columns = append(planning.Columns, s.Column(c.Index, fields[c.Index].Type).Summary(c.Index))
	}
	return planning
}
