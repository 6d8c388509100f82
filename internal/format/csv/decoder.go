package csv

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

type decoder struct {
	records
	corrupt int
	parsers []*parser // for each field that is read
}

// NewDecoder returns a decoder of some of the format's fields.
func (Format) NewDecoder(f *textfile.Spec, fields []int) (textfile.Decoder, error) {
	d := &decoder{corrupt: f.CorruptField(), parsers: make([]*parser, len(f.Fields))}
	width := len(f.Fields) - vector.Bit(d.corrupt >= 0)
	d.records = newRecords(f, width)
	// Spark counts a record's cells only when it reads them all, which shows in the modes that go on.
	readsAll := len(fields)-vector.Bit(slices.Contains(fields, d.corrupt)) == width
	d.checksWidth = f.Mode == textfile.FailFast || f.Detect || readsAll
	for _, field := range fields {
		var spelling textfile.Spelling
		if column := d.columnOf(field); column < len(f.Spellings) && field != d.corrupt {
			spelling = f.Spellings[column]
		}
		if spelling.Doubt != "" {
			return nil, sqlerr.AmbiguousFileFormat.New("%s", spelling.Doubt)
		}
		var err error
		if d.parsers[field], err = newParser(&f.Options, spelling); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (d *decoder) columnOf(field int) int {
	return field - vector.Bit(d.corrupt >= 0 && d.corrupt < field)
}

// Column implements textfile.Decoder.
func (d *decoder) Column(b *textfile.Batch, field int) (*vector.Vector, error) {
	column := d.columnOf(field)
	t := d.format.Fields[field].Type
	unquoted := d.trimming
	if t.IsVariableWidth() {
		unquoted = d.textTrimming(b)
	}
	texts, nulls, err := d.column(b, column, unquoted)
	if err != nil {
		return nil, err
	}
	if t.IsVariableWidth() {
		if t.Kind == types.String {
			err = d.checkText(b, texts)
		}
		return vector.Wrap(b.Arena, t, texts, vector.NilIfNone(nulls)), err
	}
	for row := 0; d.format.Detect && d.quoted && row < len(texts); row++ {
		nulls[row] = nulls[row] || texts[row] == ""
	}
	out := vector.New(b.Arena, t, b.Len)
	unfit := vector.Zeroed[bool](b.Arena, b.Len)
	if err := d.parsers[field].convert(out, texts, nulls, unfit); err != nil {
		return nil, err
	}
	if vector.Count(unfit) > 0 {
		for _, row := range vector.Where(b.Arena, unfit, true) {
			nulls[row] = true
			advice := d.advice(b, row, texts[row], d.format.Fields[field])
			err := b.Reject(int(row), d.cellAt(int(row), column), "%.80q is not a value of `%s`, which is %s%s",
				texts[row], d.format.Fields[field].Name, t.SQL(), advice)
			if err != nil {
				return nil, err
			}
		}
	}
	out.Nulls = vector.NilIfNone(nulls)
	return out, nil
}

// advice names the option that would most likely make a value fit.
func (d *decoder) advice(b *textfile.Batch, row uint32, text string, field types.Field) string {
	switch {
	case b.Offset == 0 && row == 0 && !d.format.Header:
		return "; if this line is a header, set the option header to true"
	case d.format.Header && strings.EqualFold(text, field.Name):
		return "; if this line repeats the header, the option detect true leaves it out"
	case field.Type.IsDatetime():
		return "; the options dateFormat and timestampFormat take other spellings"
	}
	return ""
}

// checkText makes sure that strings are UTF-8. A survey has done so for a saved file.
func (d *decoder) checkText(b *textfile.Batch, texts []string) error {
	if d.format.Detect && d.format.Mode == textfile.FailFast {
		return nil
	}
	end := int(d.ends[b.Len-1])
	isInvalid := func(text string) bool { return !utf8.ValidString(text) }
	if utf8.ValidString(b.Text[:end]) || !slices.ContainsFunc(texts, isInvalid) {
		return nil
	}
	if d.format.Mode == textfile.FailFast {
		return b.CheckEncoding(end)
	}
	return textfile.RepairText(b.Arena, texts)
}

// CheckFields refuses the types that CSV cannot hold.
func CheckFields(fields []types.Field) error {
	for _, field := range fields {
		if t := field.Type; t.Kind == types.Null || t.Kind == types.CalendarInterval || t.IsNested() {
			return sqlerr.UnsupportedDataTypeForDatasource.New(
				"CSV cannot hold the column `%s`, which is %s", field.Name, t.SQL())
		}
	}
	return nil
}
