package csv

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Open implements textfile.Dialect.
func (Format) Open(
	ctx context.Context, site *textfile.Site, o *textfile.Options, declared []types.Field,
) (*textfile.Spec, error) {
	f, err := site.Begin(ctx, o, declared)
	if err == nil {
		_, err = newParser(o, textfile.Spelling{})
	}
	switch {
	case err != nil:
		return nil, err
	case o.Detect:
		err = detect(ctx, site, f)
	case declared == nil:
		err = infer(ctx, site, f)
	}
	if !o.EnforceSchema && f.Names == nil {
		for _, field := range f.Fields {
			if field.Name != f.CorruptColumn {
				f.Names = append(f.Names, field.Name)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return f, CheckFields(f.Fields)
}

// A sampleRow is one of a file's first records.
type sampleRow struct {
	line       int // how many lines are above it
	offset     int64
	text       string
	cells      []string
	afterBlank bool
}

// A sampler keeps a file's first records, whatever their shape.
type sampler struct {
	records
	wanted, line int
	afterBlank   bool
	rows         []sampleRow
}

// sampleBytes ends a sample of long records.
const sampleBytes = 256 << 10

// sample returns up to n records of the first of the files that has any, and that file.
func sample(
	ctx context.Context, site *textfile.Site, files []textfile.File, f *textfile.Spec, n int,
) ([]sampleRow, textfile.File, error) {
	for _, file := range files {
		s := &sampler{records: newRecords(f, 0), wanted: n}
		if file.Size == 0 {
			continue
		}
		if err := site.Peek(ctx, file, &f.Options, s); err != nil || s.rows != nil {
			return s.rows, file, err
		}
	}
	return nil, textfile.File{}, nil
}

func (s *sampler) Cut(b *textfile.Batch) (at int, err error) {
	for at < len(b.Text) {
		end := s.lineEnd(b.Text, at)
		switch {
		case len(s.rows) == s.wanted || len(s.rows) > 2 && b.Offset > sampleBytes:
			return 0, textfile.ErrEnough
		case s.line < s.format.SkipRows || b.Text[at] == s.format.Comment && s.format.Comment != 0:
		case end == at || s.isEmpty(b.Text[at:end]):
			s.afterBlank = true
		default:
			row := sampleRow{line: s.line, offset: b.Offset + int64(at), afterBlank: s.afterBlank}
			if row.cells, end, err = s.split(b, at); err != nil || end == incomplete {
				return at, err
			}
			row.text = strings.Clone(b.Text[at:end])
			if s.rows == nil && s.format.Mode == textfile.FailFast {
				err = b.CheckEncoding(end)
			}
			s.rows = append(s.rows, row)
			s.afterBlank = false
			s.line += strings.Count(b.Text[at:end], "\n")
		}
		s.line++
		at = end + 1
		if err != nil {
			return 0, err
		}
		if strings.HasPrefix(b.Text[end:], "\r\n") {
			at++
		}
	}
	return at, nil
}

func noRecords(site *textfile.Site) error {
	return sqlerr.UnableToInferSchema.New("%s is empty, so it has no columns; declare a schema", site.Files[0].Path)
}

// fieldsOf returns STRING fields for the cells of the first record, with the names that Spark gives them.
func fieldsOf(file textfile.File, cells []string, o *textfile.Options) ([]types.Field, error) {
	if len(cells) > maxColumns {
		return nil, sqlerr.UnableToInferSchema.New(
			"%s has more than %d columns with sep %q", file.Path, maxColumns, o.Separator)
	}
	uses := map[string]int{}
	for _, cell := range cells {
		uses[strings.ToLower(cell)]++
	}
	fields := make([]types.Field, len(cells))
	for i, name := range cells {
		if !o.Header || name == "" || name == o.NullValue {
			name = "_c" + strconv.Itoa(i)
		} else if uses[strings.ToLower(name)] > 1 {
			name += strconv.Itoa(i)
		}
		fields[i] = types.Field{Name: name, Type: types.Of(types.String), Nullable: true}
	}
	return fields, nil
}

// infer finds the fields as Spark does.
func infer(ctx context.Context, site *textfile.Site, f *textfile.Spec) error {
	// The first line that Spark comes to is that of the largest file.
	bySize := slices.Clone(site.Files)
	slices.SortStableFunc(bySize, func(a, b textfile.File) int { return cmp.Compare(b.Size, a.Size) })
	rows, file, err := sample(ctx, site, bySize, f, 1)
	if err != nil {
		return err
	} else if rows == nil {
		return noRecords(site)
	}
	if f.Header && f.EnforceSchema && !asksForSpark(&f.Options) {
		// Spark would silently drop or misplace the columns of a file with another header.
		f.Names = withoutTrailingBlanks(rows[0].cells)
	}
	if f.Fields, err = fieldsOf(file, rows[0].cells, &f.Options); err != nil || !f.InferSchema {
		return err
	}
	return inferTypes(ctx, site, f, rows[0].text)
}

// asksForSpark reports whether the options ask for Spark's reading of headers that differ or repeat.
func asksForSpark(o *textfile.Options) bool {
	return o.Has("mode") || o.Has("enforceschema") && o.EnforceSchema
}

// inferTypes widens the type of each field until it holds the column's values.
func inferTypes(ctx context.Context, site *textfile.Site, f *textfile.Spec, firstLine string) error {
	lenient := *f
	lenient.Mode = textfile.Permissive // A malformed record is reported when it is read.
	// Spark passes over the lines that equal its header, and no others.
	// With multiLine, it passes over each file's first record instead.
	asSpark := asksForSpark(&f.Options) && !f.Has("headerrows")
	if f.Header && (!asSpark || !f.MultiLine) {
		lenient.RepeatedHeader = firstLine
		lenient.Header = !asSpark
	}
	p, err := newParser(&f.Options, textfile.Spelling{})
	if err != nil {
		return err
	}
	found := make([]types.Type, len(f.Fields))
	labels := make(doubts, len(found))
	err = textfile.Survey(ctx, site, &lenient, func() *inference {
		n := &inference{records: newRecords(&lenient, len(found)), parser: *p, found: make([]types.Type, len(found))}
		n.doubts = make(doubts, len(found))
		n.exactRepeats = asSpark
		return n
	}, func(_ int, part *inference) error {
		for i, t := range part.found {
			found[i] = commonType(found[i], t)
		}
		labels.merge(part.doubts)
		return nil
	})
	if err != nil {
		return err
	}
	for i, t := range found {
		if t.Kind == types.Null || t.Kind == types.String {
			continue
		}
		if labels[i] != nil {
			return labels[i].explain(site, f)
		}
		f.Fields[i].Type = t
	}
	f.RecordBytes = lenient.RecordBytes
	return nil
}

// An inference widens each column's type until it holds the values of a range.
type inference struct {
	records
	parser parser
	found  []types.Type
	doubts doubts
}

func (n *inference) Observe(b *textfile.Batch) error {
	labels := newLabelCheck(&n.records, &n.parser, n.doubts)
	labelRows, err := labels.belowHeaders(b)
	if err != nil {
		return err
	}
	for column := range n.found {
		found := &n.found[column]
		if found.Kind == types.String {
			continue
		}
		texts, nulls, err := n.column(b, column, n.trimming)
		if err != nil {
			return err
		}
		labels.setAside(b, labelRows, column, texts, nulls)
		for row, text := range texts {
			if nulls[row] || text == "" || isPlainly(found.Kind, text) {
				continue
			}
			before := *found
			*found = commonType(*found, n.parser.typeOf(text, found.Kind))
			if found.Kind != types.String {
				continue
			}
			if before.Kind == types.Null {
				break
			}
			isLabel, err := labels.setsAsideBreak(b, row, column, text)
			if err != nil {
				return err
			}
			if !isLabel {
				break
			}
			*found = before
		}
	}
	return nil
}

// isPlainly reports, without much work, that a text is a value of a kind.
func isPlainly(kind types.Kind, text string) bool {
	const intDigits = 9
	_, whole, scale, ok := plainNumber(text)
	return ok && (kind == types.Double || scale == 0 && (kind == types.Long || kind == types.Int && whole <= intDigits))
}

func commonType(a, b types.Type) types.Type {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case b.Kind == types.Decimal && a.IsNumeric():
		const intPrecision, longPrecision = 10, 20
		integerDigits := [types.Decimal + 1]uint8{types.Int: intPrecision, types.Long: longPrecision}
		b.Precision = max(a.Precision, b.Precision, integerDigits[a.Kind])
	case a.Kind != types.Null && a.Kind != b.Kind && (!a.IsNumeric() || !b.IsNumeric()) && !a.IsDatetime():
		return types.Of(types.String)
	}
	return b
}
