// Package lines is Spark's text format: each line of a file is a row of one STRING, also an empty one.
package lines

import (
	"context"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func checkFields(fields []types.Field) error {
	if len(fields) != 1 || fields[0].Type.Kind != types.String {
		return sqlerr.UnsupportedDataTypeForDatasource.New("a text file has one STRING column, not %s", types.StructOf(fields...))
	}
	return nil
}

// Open returns the format of some files, whose column is called value unless one is declared.
func Open(ctx context.Context, site *textfile.Site, o *textfile.Options, declared []types.Field) (*textfile.Format, error) {
	if declared == nil {
		declared = []types.Field{{Name: "value", Type: types.Of(types.String), Nullable: true}}
	}
	if err := checkFields(declared); err != nil {
		return nil, err
	}
	return site.Begin(ctx, o, declared)
}

type decoder struct {
	ends  [2]byte
	lines []string
}

// NewDecoder returns a decoder of the format's one field.
func NewDecoder(f *textfile.Format, _ []int) (textfile.Decoder, error) {
	return &decoder{ends: f.LineEnds()}, nil
}

func (*decoder) Begin(bool) {}

func (d *decoder) Cut(b *textfile.Batch) (used int, err error) {
	d.lines = b.Arena.Strings(len(b.Damaged))
	for ; used < b.Stop && b.Len < len(d.lines); b.Len++ {
		end := used
		for b.Text[end] != d.ends[0] && b.Text[end] != d.ends[1] {
			end++
		}
		d.lines[b.Len], used = b.Text[used:end], end+1
		if d.ends[0] != d.ends[1] && strings.HasPrefix(b.Text[end:], "\r\n") {
			used++
		}
	}
	return used, nil
}

func (d *decoder) Column(b *textfile.Batch, _ int) (*vector.Vector, error) {
	return vector.Wrap(b.Arena, types.Of(types.String), d.lines[:b.Len], nil), nil
}

func (d *decoder) Record(_ *textfile.Batch, row int) string { return d.lines[row] }

type encoder struct{}

// NewEncoder returns an encoder that writes NULL as an empty line.
func NewEncoder(_ *textfile.Options, fields []types.Field) (textfile.Encoder, error) {
	return encoder{}, checkFields(fields)
}

func (encoder) AppendHeader(dst []byte) []byte { return dst }

func (encoder) AppendRecord(_ *vector.Arena, dst []byte, row []types.Value) ([]byte, error) {
	if row[0].Null {
		return dst, nil
	}
	return append(dst, row[0].Str...), nil
}
