package warehouse

import (
	"math"
	"slices"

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
	Place     int        `json:"column"`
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
	return &value{Int: v.Int, High: v.Wide.Hi, Low: v.Wide.Lo, Float: math.Float64bits(v.Float), Bytes: []byte(v.Str)}
}

func (v *value) loaded() types.Value {
	if v == nil {
		return types.Value{Null: true}
	}
	return types.Value{Int: v.Int, Wide: decimal.Int128{Hi: v.High, Lo: v.Low}, Float: math.Float64frombits(v.Float), Str: string(v.Bytes)}
}

// SetColumn records the counts of the column at a place.
func (s *Statistics) SetColumn(place int, c *stats.Column) {
	counts := columnCounts{Place: place, Nulls: c.Nulls, TextBytes: c.TextBytes, Min: stored(c.Min), Max: stored(c.Max), Sketch: c.Sketch}
	for _, f := range c.Frequent {
		counts.Frequent = append(counts.Frequent, frequent{stored(f.Value), f.Rows})
	}
	s.Columns = append(slices.DeleteFunc(slices.Clone(s.Columns), func(old columnCounts) bool { return old.Place == place }), counts)
}

// Column returns the counts of the column at a place, which has the type, or nil.
func (s *Statistics) Column(place int, t types.Type) *stats.Column {
	at := slices.IndexFunc(s.Columns, func(c columnCounts) bool { return c.Place == place })
	if at < 0 {
		return nil
	}
	counts := s.Columns[at]
	c := &stats.Column{
		Type: t, Rows: s.Rows, Nulls: counts.Nulls, TextBytes: counts.TextBytes,
		Min: counts.Min.loaded(), Max: counts.Max.loaded(), Sketch: slices.Clone(counts.Sketch),
	}
	for _, f := range counts.Frequent {
		c.Frequent = append(c.Frequent, dataset.Frequent{Value: f.Value.loaded(), Rows: f.Rows})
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
func (s *Statistics) ForPlanning(fields []types.Field) *dataset.Statistics {
	planning := &dataset.Statistics{Rows: s.Rows, Bytes: s.Bytes}
	for _, c := range s.Columns {
		planning.Columns = append(planning.Columns, s.Column(c.Place, fields[c.Place].Type).Summary(c.Place))
	}
	return planning
}
