package textfile

import (
	"cmp"
	"context"
	"strings"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Decoder makes columns of the records that it has cut last.
type Decoder interface {
	Cutter
	// Column converts one of the Spec's Fields. A value that does not fit is NULL, and its record is rejected.
	Column(b *Batch, field int) (*vector.Vector, error)
	// Record returns the text of a record.
	Record(b *Batch, row int) string
}

// A Source is where a column comes from: one of the Spec's Fields, unless it is a constant.
type Source struct {
	Field    int
	Constant *vector.Dictionary
}

// A Scanner turns ranges of files into batches, on one goroutine.
type Scanner struct {
	input   *Input
	spec    *Spec
	decoder Decoder
	corrupt int
	lazy    []lazyColumn
	out     vector.Batch
}

// NewScanner returns a scanner whose batches have up to batchRows rows; 0 is vector.BatchRows.
func NewScanner(store storage.Store, spec *Spec, decoder Decoder, account *memory.Account, batchRows int) *Scanner {
	input := NewInput(store, &spec.Options, account, cmp.Or(batchRows, vector.BatchRows))
	return &Scanner{input: input, spec: spec, decoder: decoder, corrupt: spec.CorruptField()}
}

// Close returns the scanner's memory.
func (s *Scanner) Close() { s.input.Close() }

// Scan emits the records of a range.
// A column is converted when it is loaded, unless the mode must know first which records are malformed.
func (s *Scanner) Scan(ctx context.Context, file File, r Range, sources []Source, emit vector.Emit) error {
	if len(s.lazy) < len(sources) {
		s.lazy = make([]lazyColumn, len(sources))
	}
	_, err := s.input.Read(ctx, file, r, s.decoder, func(b *Batch) error {
		if err := s.assemble(b, sources); err != nil || s.out.Len == 0 {
			return err
		}
		return emit(&s.out)
	})
	return err
}

func (s *Scanner) assemble(b *Batch, sources []Source) error {
	s.out = vector.Batch{Len: b.Len, Columns: b.Arena.Columns(len(sources))}
	corrupt := -1
	for i, source := range sources {
		switch {
		case source.Constant != nil:
			s.out.Columns[i] = vector.Repeat(b.Arena, source.Constant, b.Len)
		case source.Field == s.corrupt:
			corrupt = i
			s.out.Columns[i] = b.Arena.Vector()
		default:
			s.lazy[i] = lazyColumn{decoder: s.decoder, batch: b, field: source.Field}
			s.out.Columns[i] = &s.lazy[i]
		}
	}
	if corrupt < 0 && s.spec.Mode != DropMalformed {
		return nil
	}
	for _, column := range s.out.Columns {
		if _, err := column.Load(); err != nil {
			return err
		}
	}
	if corrupt >= 0 {
		s.out.Columns[corrupt] = s.corruptRecords(b)
	}
	if damaged := b.Damaged[:b.Len]; s.spec.Mode == DropMalformed && vector.Count(damaged) > 0 {
		s.out = s.out.Select(b.Arena, vector.Where(b.Arena, damaged, false))
	}
	return nil
}

func (s *Scanner) corruptRecords(b *Batch) *vector.Vector {
	texts := b.Arena.Strings(b.Len)
	nulls := vector.Alloc[bool](b.Arena, b.Len)
	for row := range texts {
		nulls[row] = !b.Damaged[row]
		if b.Damaged[row] {
			texts[row] = s.decoder.Record(b, row)
		}
	}
	return vector.Wrap(b.Arena, types.Of(types.String), texts, vector.NilIfNone(nulls))
}

type lazyColumn struct {
	decoder Decoder
	batch   *Batch
	field   int
	loaded  *vector.Vector
}

func (c *lazyColumn) Load() (_ *vector.Vector, err error) {
	if c.loaded == nil {
		c.loaded, err = c.decoder.Column(c.batch, c.field)
	}
	return c.loaded, err
}

// RepairText replaces, as Java does, the bytes of the texts that are not UTF-8.
func RepairText(a *vector.Arena, texts []string) (err error) {
	for row := 0; row < len(texts) && err == nil; row++ {
		if valid := strings.Map(func(r rune) rune { return r }, texts[row]); valid != texts[row] {
			texts[row], err = a.Text(vector.AsBytes(valid))
		}
	}
	return err
}
