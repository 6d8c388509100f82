package dataset

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

// A Split is one row group of a table, or one range of a text file: the unit of work of a scan.
type Split struct {
	File, RowGroup int
	Text           textfile.Range
	Rows           int64 // an estimate, in a text file
	Bytes          int64 // stored, of the fields read
	RawBytes       int64 // an estimate of those fields once decoded
}

// Splits returns, in file order, the row groups that may have a row which meets all the filters. It
// also counts what it skipped: each row group, and each file whose folders, bucket or log spared it from being opened.
func (f *Files) Splits(ctx context.Context, t *Table, fields []int, filters []Predicate) (splits []Split, skipped int, err error) {
	filter := Predicate{Op: And, Args: filters}.sorted(t.Fields)
	tested := slices.Compact(slices.Sorted(slices.Values(filter.fields(nil))))
	buckets, err := t.wantedBuckets(filter)
	if err != nil {
		return nil, 0, err
	}
	kept, skips := make([][]Split, len(t.Files)), make([]int, len(t.Files))
	err = inParallel(ctx, t.Files, func(file int) (err error) {
		if buckets != nil && !buckets[t.Files[file].Bucket] {
			skips[file] = 1
			return nil
		}
		kept[file], skips[file], err = f.splitFile(t, file, fields, filter, tested)
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	for _, n := range skips {
		skipped += n
	}
	return slices.Concat(kept...), skipped, nil
}

func (f *Files) splitFile(t *Table, file int, fields []int, filter Predicate, tested []int) (splits []Split, skipped int, err error) {
	known := make(map[int]summary, len(tested))
	for _, field := range tested {
		known[field] = t.unopened(file, field)
	}
	if !filter.mayHold(t.Fields, known) {
		return nil, 1, nil
	}
	if t.Text != nil {
		return t.splitText(file, fields), 0, nil
	}
	footer, sources, err := f.sources(t, file, slices.Concat(fields, tested))
	if err != nil {
		return nil, 0, err
	}
	var groups parquet.GroupReader
	for number := range footer.NumGroups() {
		group, err := groups.Read(footer, number)
		if err != nil {
			return nil, 0, err
		}
		split := Split{File: file, RowGroup: number, Rows: int64(footer.NumRows(number))}
		for i, field := range tested {
			known[field] = summarize(sources[len(fields)+i], t.Fields[field].Type, group)
		}
		if !filter.mayHold(t.Fields, known) {
			skipped++
			continue
		}
		split.measure(sources[:len(fields)], group)
		splits = append(splits, split)
	}
	return splits, skipped, nil
}

func (s *Split) measure(sources []parquet.Source, group parquet.Group) {
	for _, source := range sources {
		if source.Column == nil {
			constant := source.Constant.Values
			s.RawBytes += s.Rows * int64(constant.Type.Layout().Width()+len(constant.Value(0).Str))
			continue
		}
		stored, decoded := source.Column.Sizes(group)
		s.Bytes, s.RawBytes = s.Bytes+stored, s.RawBytes+decoded
	}
}

// sources reconciles a file with the table, and returns where each of the fields comes from.
func (f *Files) sources(t *Table, file int, fields []int) (*parquet.File, []parquet.Source, error) {
	footer, err := f.footer(&t.Files[file])
	if err != nil {
		return nil, nil, err
	}
	sources := make([]parquet.Source, len(fields))
	for i, field := range fields {
		if sources[i], err = t.source(footer, file, field); err != nil {
			return nil, nil, err
		}
	}
	return footer, sources, nil
}

func (t *Table) source(footer *parquet.File, file, field int) (parquet.Source, error) {
	if value, ok := t.constant(file, field); ok {
		return parquet.Source{Constant: vector.NewConstant(t.Fields[field].Type, value)}, nil
	}
	return sourceOf(footer, t.Fields[field], t.column(field))
}

func sourceOf(footer *parquet.File, field types.Field, c Column) (source parquet.Source, err error) {
	if source.Column, err = footer.ColumnAt(field, c.At); source.Column == nil {
		source.Constant = vector.NewConstant(field.Type, c.Default)
	}
	return source, err
}

func summarize(source parquet.Source, t types.Type, group parquet.Group) summary {
	if source.Column == nil {
		return summaryOfConstant(source.Constant.Values.Value(0))
	}
	return summary{Statistics: source.Column.Statistics(group), mayBeNaN: t.IsFloating()}
}
