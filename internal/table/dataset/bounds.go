package dataset

import (
	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/table"
)

// Bounds returns the range of each field's values in the splits, where the footers give it.
// A file can lie, so it is for estimates and nothing that an answer depends on.
func (f *Files) Bounds(t *Table, splits []table.Split, fields []int) []table.Range {
	ranges := make([]table.Range, len(fields))
	if len(splits) > 0 && splits[0].Index == wholeTable {
		for i, field := range fields {
			ranges[i] = t.loggedRange(field)
		}
		return ranges
	}
	walk := splitWalk{files: f, table: t, fields: fields}
	for _, split := range splits {
		isOpened := t.Text == nil
		if isOpened && walk.moveTo(split) != nil {
			return make([]table.Range, len(fields)) // Reading the split will report it.
		}
		isWanted := false
		for i, field := range fields {
			switch fieldType := t.Fields[field].Type; {
			case ranges[i].Unbounded:
			case isOpened:
				ranges[i].Include(fieldType, summarize(walk.sources[i], fieldType, walk.group))
			default:
				ranges[i].Include(fieldType, t.unopened(&t.Files[split.Part], field))
			}
			isWanted = isWanted || !ranges[i].Unbounded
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

func (w *splitWalk) moveTo(split table.Split) (err error) {
	if w.footer == nil || w.file != split.Part {
		file, err := w.table.File(split.Part)
		if err != nil {
			return err
		}
		if w.footer, w.sources, err = w.files.sources(w.table, &file, w.fields); err != nil {
			return err
		}
		w.file = split.Part
	}
	w.group, err = w.groups.Read(w.footer, split.Index)
	return err
}
