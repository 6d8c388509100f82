package dataset

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Splits returns, in file order, the row groups that may have a row which meets all the filters. It
// also counts what it skipped: each row group, and each file whose folders, bucket or log spared it from being opened.
func (f *Files) Splits(ctx context.Context, t *Table, fields []int, filters []table.Predicate) (splits []table.Split, skipped int, err error) {
	filter := table.AllOf(t.Fields, filters)
	tested := filter.Fields()
	buckets, err := t.wantedBuckets(filter)
	if err != nil {
		return nil, 0, err
	}
	for first := 0; first < t.NumFiles(); first += splitWave {
		kept := make([][]table.Split, min(splitWave, t.NumFiles()-first))
		skips := make([]int, len(kept))
		err = f.inParallel(ctx, t.Whereabouts(), len(kept), func(i int) (err error) {
			if buckets != nil && !buckets[t.BucketOf(first+i)] {
				skips[i] = 1
				return nil
			}
			kept[i], skips[i], err = f.splitFile(t, first+i, fields, filter, tested)
			return err
		})
		if err != nil {
			return nil, 0, err
		}
		for _, n := range skips {
			skipped += n
		}
		wave := slices.Concat(kept...)
		count := len(splits) + len(wave)
		if err := f.holdList(t, count); err != nil {
			return nil, 0, err
		}
		if count > cap(splits) { // Room for the rest at the same rate spares holding a long list twice while it grows.
			rest := count * (t.NumFiles() - first - len(kept)) / (first + len(kept))
			splits = slices.Grow(splits, len(wave)+min(rest, maxSplitsAhead))
		}
		splits = append(splits, wave...)
	}
	f.holdListing(t, len(splits))
	return splits, skipped, nil
}

// maxSplitsAhead bounds the room that is made for splits that may never come.
const maxSplitsAhead = 1 << 19

// splitWave is how many files are split at a time, so that those which a filter skips take no memory for long.
const splitWave = 4096

func (f *Files) splitFile(t *Table, place int, fields []int, filter table.Predicate,
	tested []int) (splits []table.Split, skipped int, err error) {
	file, err := t.File(place)
	if err != nil {
		return nil, 0, err
	}
	known := make(map[int]table.Summary, len(tested))
	for _, field := range tested {
		known[field] = t.unopened(&file, field)
	}
	if !filter.MayHold(t.Fields, known) {
		return nil, 1, nil
	}
	if t.Text != nil {
		return f.splitText(t, place, fields), 0, nil
	}
	footer, sources, err := f.sources(t, &file, slices.Concat(fields, tested))
	if err != nil {
		return nil, 0, err
	}
	required, err := t.requiredColumns(footer, &file)
	if err != nil {
		return nil, 0, err
	}
	var groups parquet.GroupReader
	for number := range footer.NumGroups() {
		group, err := groups.Read(footer, number)
		if err != nil {
			return nil, 0, err
		}
		split := table.Split{Part: place, Index: number, Rows: int64(footer.NumRows(number))}
		for i, field := range tested {
			known[field] = summarize(sources[len(fields)+i], t.Fields[field].Type, group)
		}
		if !filter.MayHold(t.Fields, known) {
			skipped++
			continue
		}
		for _, column := range required {
			if err := column.CheckNulls(group); err != nil {
				return nil, 0, err
			}
		}
		measure(&split, sources[:len(fields)], group)
		splits = append(splits, split)
	}
	return splits, skipped, nil
}

func measure(s *table.Split, sources []parquet.Source, group parquet.Group) {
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
func (f *Files) sources(t *Table, file *File, fields []int) (*parquet.File, []parquet.Source, error) {
	footer, err := f.footerOf(file)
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

func (t *Table) source(footer *parquet.File, file *File, field int) (source parquet.Source, err error) {
	if value, ok := t.constant(file, field); ok {
		source.Constant = vector.NewConstant(t.Fields[field].Type, value)
	} else {
		source, err = sourceOf(footer, t.Fields[field], t.column(field))
	}
	if err == nil && source.Column == nil && t.isRequired(field) && source.Constant.Values.IsNull(0) {
		err = storage.ReadError(file.Path, parquet.NullError(t.Fields[field].Name))
	}
	return source, err
}

func sourceOf(footer *parquet.File, field types.Field, c Column) (source parquet.Source, err error) {
	if source.Column, err = footer.ColumnAt(field, c.At); source.Column == nil {
		source.Constant = vector.NewConstant(field.Type, c.Default)
	}
	return source, err
}

func summarize(source parquet.Source, t types.Type, group parquet.Group) table.Summary {
	if source.Column == nil {
		return table.SummaryOfConstant(source.Constant.Values.Value(0))
	}
	return summaryOf(source.Column.Statistics(group), t)
}

// summaryOf returns what a file's statistics prove of a field of type t. They never rule out NaN.
func summaryOf(s format.Statistics, t types.Type) table.Summary {
	return table.Summary{
		NoNulls: s.NoNulls, AllNulls: s.AllNulls, Bounded: s.Bounded, Min: s.Min, Max: s.Max, MayBeNaN: t.IsFloating(),
	}
}
