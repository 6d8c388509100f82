package textfile

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// InZone implements format.Zoned. A zone that the options name stays.
func (s *Spec) InZone(zone *time.Location) (spec format.ReadSpec, changed bool) {
	if s.Zone == zone.String() || s.Has("timezone") {
		return s, false
	}
	zoned := *s
	zoned.Zone = zone.String()
	return &zoned, true
}

// Split implements format.ReadSpec. It does not read the file: the rows are estimates, and each field counts for an
// equal share of a record.
func (s *Spec) Split(
	access *format.Access, file *format.File, request *format.Request,
) (splits []format.Split, skipped int, err error) {
	text := s.pinned(access, file)
	if text.Cuts != nil && !s.Footer && !access.IsUntouched(file) {
		text.Cuts = nil // They may have been found in other bytes.
	}
	var rowBytes float64
	for i := range request.Columns {
		layout := request.Columns[i].Type.Layout()
		rowBytes += float64(layout.Width())
		if layout == types.BytesLayout {
			rowBytes += s.RecordBytes / float64(max(len(s.Fields), 1))
		}
	}
	for i, r := range s.Ranges(text) {
		stored, decoded := s.Sizes(text, r)
		rows := math.Ceil(float64(decoded) / s.RecordBytes)
		splits = append(splits, format.Split{
			Number:   i,
			From:     r.From,
			To:       r.To,
			Rows:     int64(rows),
			Bytes:    stored,
			RawBytes: int64(rows * rowBytes),
		})
	}
	return splits, 0, nil
}

// NewReader implements format.ReadSpec.
func (s *Spec) NewReader(
	access *format.Access, columns []format.Column, account *memory.Account, limits format.Limits,
) format.Reader {
	return &reader{spec: s, access: access, columns: columns, account: account, batchRows: limits.BatchRows}
}

type reader struct {
	spec      *Spec
	access    *format.Access
	columns   []format.Column
	account   *memory.Account
	batchRows int

	scanner *Scanner // nil until the first read
	sources []Source
}

func (r *reader) Read(ctx context.Context, file *format.File, split format.Split, emit vector.Emit) error {
	if r.scanner == nil {
		if err := r.start(file); err != nil {
			return err
		}
	}
	for i := range r.columns {
		if value, ok := file.Constant(&r.columns[i]); ok {
			r.sources[i].Constant = vector.NewConstant(r.columns[i].Type, value)
		}
	}
	return r.scanner.Scan(ctx, r.spec.pinned(r.access, file), Range{split.From, split.To}, r.sources, emit)
}

// start makes the scanner. The columns that are constant in the first file are so in all, being those of folders.
func (r *reader) start(first *format.File) error {
	spec := *r.spec
	spec.Fields = slices.Clone(spec.Fields)
	var read []int
	r.sources = make([]Source, len(r.columns))
	for i := range r.columns {
		column := &r.columns[i]
		if _, isConstant := first.Constant(column); isConstant {
			continue
		}
		at := slices.IndexFunc(spec.Fields, func(f types.Field) bool { return strings.EqualFold(f.Name, column.Name) })
		r.sources[i].Field = at
		read = append(read, at)
		spec.Fields[at].Type = column.Type // It may have been narrowed.
	}
	decoder, err := spec.Dialect.NewDecoder(&spec, read)
	if err != nil {
		return err
	}
	r.scanner = NewScanner(r.access.Store(), &spec, decoder, r.account, r.batchRows)
	return nil
}

func (r *reader) Close() {
	if r.scanner != nil {
		r.scanner.Close()
	}
}
