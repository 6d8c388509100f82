package dataset

import (
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/table"
)

// Bounds returns the range of each field's values in the splits, where the files' statistics or folders give it.
// A file can lie, so it is for estimates and nothing that an answer depends on.
func (f *Files) Bounds(t *Table, splits []table.Split, fields []int) []table.Range {
	ranges := make([]table.Range, len(fields))
	if len(splits) > 0 && splits[0].Index == wholeTable {
		for i, field := range fields {
			ranges[i] = t.loggedRange(field)
		}
		return ranges
	}
	walk := splitWalk{access: f.access, table: t, columns: t.formatColumns(fields), part: -1}
	for _, split := range splits {
		if err := walk.moveTo(split); err != nil {
			return make([]table.Range, len(fields)) // Reading the split will report it.
		}
		isWanted := false
		for i, field := range fields {
			if !ranges[i].Unbounded {
				ranges[i].Include(t.Fields[field].Type, walk.summary(i))
			}
			isWanted = isWanted || !ranges[i].Unbounded
		}
		if !isWanted {
			break
		}
	}
	return ranges
}

// A splitWalk gets what is known of some columns in one split after another.
type splitWalk struct {
	access  *format.Access
	table   *Table
	columns []format.Column

	part  int // of the file in the table
	file  File
	index format.Index // nil if the format has no statistics
}

func (w *splitWalk) moveTo(split table.Split) error {
	if w.part != split.Part {
		if err := w.open(split.Part); err != nil {
			return err
		}
	}
	if w.index == nil {
		return nil
	}
	return w.index.MoveTo(split.Index)
}

func (w *splitWalk) open(part int) (err error) {
	w.part = part
	w.file, err = w.table.File(part)
	if err != nil {
		return err
	}
	if indexed, ok := w.table.ReadSpec.(format.Indexed); ok {
		w.index, err = indexed.OpenIndex(w.access, new(w.table.formatFile(&w.file)), w.columns)
	}
	return err
}

func (w *splitWalk) summary(column int) format.Statistics {
	if w.index == nil {
		return w.table.unopened(&w.file, w.columns[column].Index)
	}
	return w.index.Statistics(column)
}
