package parquetfile

import (
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/parquet"
)

// ReadSpec reads Parquet files. It is empty, since each file's footer says all that is needed.
type ReadSpec struct{}

// Split implements format.ReadSpec. A split is a row group.
func (ReadSpec) Split(
	access *format.Access, file *format.File, request *format.Request,
) (splits []format.Split, skipped int, err error) {
	footer, err := Footer(access, file)
	if err != nil {
		return nil, 0, err
	}
	sources, err := Sources(footer, file, request.Columns)
	if err != nil {
		return nil, 0, err
	}
	tested, err := newIndex(footer, file, request.Tested)
	if err != nil {
		return nil, 0, err
	}
	required, err := requiredColumns(footer, file, request.Required)
	if err != nil {
		return nil, 0, err
	}
	known := make([]format.Statistics, len(request.Tested))
	for number := range footer.NumGroups() {
		if err := tested.MoveTo(number); err != nil {
			return nil, 0, err
		}
		for i := range known {
			known[i] = tested.Statistics(i)
		}
		if len(known) > 0 && !request.MayMatch(known) {
			skipped++
			continue
		}
		for _, column := range required {
			if err := column.CheckNulls(tested.group); err != nil {
				return nil, 0, err
			}
		}
		split := format.Split{Number: number, Rows: int64(footer.NumRows(number))}
		measure(&split, sources, tested.group)
		splits = append(splits, split)
	}
	return splits, skipped, nil
}

// requiredColumns returns those of the columns that the file stores. It fails if one of the others is NULL.
func requiredColumns(footer *parquet.File, file *format.File, columns []format.Column) ([]*parquet.Column, error) {
	var stored []*parquet.Column
	for i := range columns {
		source, err := sourceOf(footer, file, &columns[i])
		if sqlerr.Is(err, sqlerr.NotNullConstraintViolation) { // Any other fault matters only if the field is read.
			return nil, err
		}
		if source.Column != nil {
			stored = append(stored, source.Column)
		}
	}
	return stored, nil
}

func measure(split *format.Split, sources []parquet.Source, group parquet.Group) {
	for _, source := range sources {
		if source.Column == nil {
			constant := source.Constant.Values
			split.RawBytes += split.Rows * int64(constant.Type.Layout().Width()+len(constant.Value(0).Str))
			continue
		}
		stored, decoded := source.Column.Sizes(group)
		split.Bytes += stored
		split.RawBytes += decoded
	}
}

// OpenIndex implements format.Indexed.
func (ReadSpec) OpenIndex(access *format.Access, file *format.File, columns []format.Column) (format.Index, error) {
	footer, err := Footer(access, file)
	if err != nil {
		return nil, err
	}
	opened, err := newIndex(footer, file, columns)
	return &opened, err
}

// An index gets what a footer says of one row group after another.
type index struct {
	footer  *parquet.File
	columns []format.Column
	sources []parquet.Source
	groups  parquet.GroupReader
	group   parquet.Group
}

func newIndex(footer *parquet.File, file *format.File, columns []format.Column) (index, error) {
	sources, err := Sources(footer, file, columns)
	return index{footer: footer, columns: columns, sources: sources}, err
}

func (x *index) MoveTo(split int) (err error) {
	x.group, err = x.groups.Read(x.footer, split)
	return err
}

func (x *index) Statistics(column int) format.Statistics {
	source := x.sources[column]
	if source.Column == nil {
		return format.StatisticsOf(source.Constant.Values.Value(0))
	}
	known := source.Column.Statistics(x.group)
	known.MayBeNaN = x.columns[column].Type.IsFloating() // Parquet leaves NaN out of its bounds.
	return known
}
