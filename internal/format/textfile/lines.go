package textfile

import (
	"context"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Lines is Spark's text format: each line of a file is a row of one STRING, also an empty one.
type Lines struct{}

// Info implements format.Format.
func (Lines) Info() format.Info {
	return format.Info{Name: "text", ReadSpec: (*Spec)(nil)}
}

// Options implements format.Format.
func (Lines) Options() fileoption.Table {
	type classes = fileoption.Classes
	const (
		refused  = fileoption.Refused
		harmless = fileoption.Harmless
		honoured = fileoption.Honoured
	)
	return fileoption.OfFiles("text", []fileoption.Option{
		{Name: "compression", Classes: classes{harmless, honoured, harmless}},
		{Name: "lineSep", Classes: classes{honoured, honoured, harmless}},
		{Name: "encoding", Classes: classes{refused, refused, harmless}, Default: "UTF-8"},
		{Name: "wholetext", Classes: classes{refused, harmless, harmless}, Default: "false"},
	})
}

// Reading implements format.Format.
func (l Lines) Reading(given map[string]string, settings format.Settings) (format.Inferrer, error) {
	return Reading(l, given, settings)
}

// Writing implements format.Format.
func (l Lines) Writing(
	options map[string]string, fields []types.Field, settings format.Settings,
) (format.Output, error) {
	return Writing(l, ".txt", options, fields, settings)
}

// Configure implements Dialect.
func (Lines) Configure(o *Options, use fileoption.Use, given map[string]string) error {
	o.Framing = EveryLine
	if use == fileoption.Reading && given["linesep"] == "\r\n" { // A lone CR or LF would end a line too.
		return sqlerr.Unsupported("reading text with the lineSep CRLF; without the option, CRLF ends a line")
	}
	return nil
}

func checkLineFields(fields []types.Field) error {
	if len(fields) != 1 || fields[0].Type.Kind != types.String {
		return sqlerr.UnsupportedDataTypeForDatasource.New(
			"a text file has one STRING column, not %s", types.StructOf(fields...))
	}
	return nil
}

// Open implements Dialect. The column is called value unless one is declared.
func (Lines) Open(ctx context.Context, site *Site, o *Options, declared []types.Field) (*Spec, error) {
	if declared == nil {
		declared = []types.Field{{Name: "value", Type: types.Of(types.String), Nullable: true}}
	}
	if err := checkLineFields(declared); err != nil {
		return nil, err
	}
	return site.Begin(ctx, o, declared)
}

type lineDecoder struct {
	ends  [2]byte
	lines []string
}

// NewDecoder implements Dialect.
func (Lines) NewDecoder(f *Spec, _ []int) (Decoder, error) {
	return &lineDecoder{ends: f.LineEnds()}, nil
}

func (*lineDecoder) Begin(bool) {}

func (d *lineDecoder) Cut(b *Batch) (used int, err error) {
	d.lines = b.Arena.Strings(len(b.Damaged))
	for ; used < b.Stop && b.Len < len(d.lines); b.Len++ {
		end := used
		for b.Text[end] != d.ends[0] && b.Text[end] != d.ends[1] {
			end++
		}
		d.lines[b.Len] = b.Text[used:end]
		used = end + 1
		if d.ends[0] != d.ends[1] && strings.HasPrefix(b.Text[end:], "\r\n") {
			used++
		}
	}
	return used, nil
}

func (d *lineDecoder) Column(b *Batch, _ int) (*vector.Vector, error) {
	return vector.Wrap(b.Arena, types.Of(types.String), d.lines[:b.Len], nil), nil
}

func (d *lineDecoder) Record(_ *Batch, row int) string { return d.lines[row] }

type lineEncoder struct{}

// NewEncoder implements Dialect. NULL is written as an empty line.
func (Lines) NewEncoder(_ *Options, fields []types.Field) (Encoder, error) {
	return lineEncoder{}, checkLineFields(fields)
}

func (lineEncoder) AppendHeader(dst []byte) []byte { return dst }

func (lineEncoder) AppendRecord(_ *vector.Arena, dst []byte, row []types.Value) ([]byte, error) {
	if row[0].Null {
		return dst, nil
	}
	return append(dst, row[0].Str...), nil
}
