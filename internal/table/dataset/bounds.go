package dataset

import (
	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Range is the least and the greatest of a field's values, apart from NULL and NaN.
type Range struct {
	Known    bool
	Min, Max types.Value

	unbounded bool // some split has no bounds
}

func (r *Range) include(t types.Type, s summary) {
	switch {
	case s.AllNulls || r.unbounded:
	case !s.Bounded:
		*r = Range{unbounded: true}
	case !r.Known:
		*r = Range{Known: true, Min: s.Min, Max: s.Max}
	default:
		if types.Compare(t, s.Min, r.Min) < 0 {
			r.Min = s.Min
		}
		if types.Compare(t, s.Max, r.Max) > 0 {
			r.Max = s.Max
		}
	}
}

// Bounds returns the range of each field's values in the splits, where the footers give it.
// A file can lie, so it is for estimates and nothing that an answer depends on.
func (f *Files) Bounds(t *Table, splits []Split, fields []int) []Range {
	ranges := make([]Range, len(fields))
	if len(splits) > 0 && splits[0].RowGroup == wholeTable {
		for i, field := range fields {
			ranges[i] = t.loggedRange(field)
		}
		return ranges
	}
	walk := splitWalk{files: f, table: t, fields: fields}
	for _, split := range splits {
		isOpened := t.Text == nil
		if isOpened && walk.moveTo(split) != nil {
			return make([]Range, len(fields)) // Reading the split will report it.
		}
		isWanted := false
		for i, field := range fields {
			switch fieldType := t.Fields[field].Type; {
			case ranges[i].unbounded:
			case isOpened:
				ranges[i].include(fieldType, summarize(walk.sources[i], fieldType, walk.group))
			default:
				ranges[i].include(fieldType, t.unopened(&t.Files[split.File], field))
			}
			isWanted = isWanted || !ranges[i].unbounded
		}
		if !isWanted {
			break
		}
	}
	return ranges
}

// A splitWalk gets what the footers say of one split after another.
type splitWalk struct {
	files  *Files
	table  *Table
	fields []int
	groups parquet.GroupReader

	file    int
	footer  *parquet.File
	sources []parquet.Source
	group   parquet.Group
}

func (w *splitWalk) moveTo(split Split) (err error) {
	if w.footer == nil || w.file != split.File {
		file, err := w.table.File(split.File)
		if err != nil {
			return err
		}
		if w.footer, w.sources, err = w.files.sources(w.table, &file, w.fields); err != nil {
			return err
		}
		w.file = split.File
	}
	w.group, err = w.groups.Read(w.footer, split.RowGroup)
	return err
}
