package parquet

import (
	"context"
	"io"
	"slices"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Source is where a column of a scan comes from: the file, or if Column is nil, a constant.
type Source struct {
	Column   *Column
	Constant *vector.Dictionary
}

// A workspace is the memory that the cursors of a scanner share.
type workspace struct {
	options Options
	account *memory.Account
	batch   *vector.Arena // lasts for a batch
	scratch *vector.Arena // for rows that are passed over, and for decoding dictionaries
	stored  buffer        // a page before it is decompressed
	batches batches
	spooler spooler
}

// A Scanner reads row groups on one goroutine, reusing its memory. It keeps the last file open.
type Scanner struct {
	workspace

	file   *File
	source storage.Reader
	groups GroupReader
	mirror *mirror     // nil unless the row group is read through one
	pages  io.ReaderAt // the source or the mirror

	readers []*reader // these two have an entry for each source
	columns []vector.Column
}

// A reader is what one source needs, whether its column is flat or nested.
type reader struct {
	cursor    *cursor
	rows      Rows
	assembler assembler
}

// NewScanner returns a scanner that charges the account.
func NewScanner(account *memory.Account, options Options) *Scanner {
	options = options.withDefaults()
	return &Scanner{workspace: workspace{
		options: options,
		account: account,
		batch:   vector.NewArena(account),
		scratch: vector.NewArena(account),
		stored:  buffer{account: account},
		batches: batches{account: account, gauge: gauge{account: account}, maxRows: options.BatchRows},
		spooler: spooler{
			recorder: recorder{account: account},
			arena:    vector.NewArena(account),
			buffer:   buffer{account: account},
		},
	}}
}

// Scan emits the rows of a row group in order. The sources' columns must be of the file.
func (s *Scanner) Scan(ctx context.Context, file *File, group int, sources []Source, emit vector.Emit) error {
	described, err := s.groups.Read(file, group)
	if err != nil {
		return err
	}
	return s.scan(ctx, described, file.NumRows(group), sources, emit)
}

func (s *Scanner) scan(ctx context.Context, group Group, rows int, sources []Source, emit vector.Emit) error {
	if rows == 0 {
		return nil
	}
	defer s.endPrefetch()
	defer s.spooler.closeFile()
	if err := s.prepare(ctx, group, rows, sources); err != nil {
		return err
	}
	var batch vector.Batch
	for s.batches.next() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.batch.Reset(); err != nil {
			return err
		}
		if !s.batches.isPlanned() { // No spool has a record left.
			s.spooler.closeFile()
		}
		start := s.batches.start
		n := s.batches.end - s.batches.start
		for i, source := range sources {
			switch r := s.readers[i]; {
			case source.Column == nil:
				s.columns[i] = vector.Repeat(s.batch, source.Constant, n)
			case source.Column.shape != nil:
				s.columns[i] = r.assembler.rows(start, n)
			default:
				r.rows = Rows{Chunk: r.cursor.chunk, Start: start, Len: n, cursor: r.cursor}
				s.columns[i] = &r.rows
			}
		}
		batch = vector.Batch{Len: n, Columns: s.columns[:len(sources)]}
		if err := emit(&batch); err != nil {
			return err
		}
	}
	return nil
}

// prepare puts a cursor at the start of each chunk.
func (s *Scanner) prepare(ctx context.Context, group Group, rows int, sources []Source) error {
	for len(s.readers) < len(sources) {
		r := &reader{cursor: newCursor(&s.workspace), assembler: assembler{workspace: &s.workspace}}
		s.readers = append(s.readers, r)
		s.columns = append(s.columns, nil)
	}
	s.batches.reset(rows)
	s.batches.gauge.reset(s.options, sources)
	s.spooler.reset(ctx, sources)
	if i := slices.IndexFunc(sources, func(s Source) bool { return s.Column != nil }); i >= 0 {
		if err := s.open(sources[i].Column.file); err != nil {
			return err
		}
		s.pages = s.prefetch(group, sources)
	}
	for i, source := range sources {
		if source.Column == nil {
			continue
		}
		if err := s.start(ctx, s.readers[i], source.Column, group, rows); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scanner) start(ctx context.Context, r *reader, column *Column, group Group, rows int) error {
	if column.shape == nil {
		r.cursor.reset(s.pages, &Chunk{column: column, group: group, options: s.options})
		if !column.isText() {
			return nil
		}
		return s.batches.gauge.add(ctx, r.cursor, rows)
	}
	if err := r.assembler.reset(s.pages, column, group); err != nil {
		return err
	}
	for _, l := range r.assembler.leaves[:len(column.leaves)] {
		if err := s.batches.gauge.addLeaf(ctx, l, rows); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scanner) open(file *File) error {
	if file == s.file {
		return nil
	}
	s.closeFile()
	source, err := file.store.Open(file.path)
	if err != nil {
		return storage.ReadError(file.path, err)
	}
	s.file = file
	s.source = source
	return nil
}

func (s *Scanner) closeFile() {
	if s.file != nil {
		closeSource(s.source)
		s.file = nil
		s.source = nil
	}
}

// Close closes the open file and returns the scanner's memory. It must come before the closing of the account.
func (s *Scanner) Close() {
	s.closeFile()
	for _, r := range s.readers {
		r.cursor.free()
		r.assembler.free()
	}
	s.stored.free()
	s.batches.free()
	s.spooler.free()
	s.batch.Close()
	s.scratch.Close()
}
