package parquet

import (
	"context"
	"fmt"

	"github.com/dovetail/dovetail/internal/memory"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/vector"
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
}

// A Scanner reads row groups on one goroutine, reusing its memory. It keeps the last file open.
type Scanner struct {
	workspace
	gauge gauge

	file   *File
	source storage.Reader

	cursors []*cursor // these three have an entry for each source
	rows    []Rows
	columns []vector.Column
}

// NewScanner returns a scanner that charges the account.
func NewScanner(account *memory.Account, options Options) *Scanner {
	return &Scanner{
		workspace: workspace{
			options: options.withDefaults(), account: account,
			batch: vector.NewArena(account), scratch: vector.NewArena(account), stored: buffer{account: account},
		},
		gauge: gauge{account: account},
	}
}

// Scan emits the rows of a row group in order. The sources' columns must be of the file.
func (s *Scanner) Scan(ctx context.Context, file *File, group int, sources []Source, emit vector.Emit) error {
	if group < 0 || group >= file.NumGroups() {
		return ReadError(file.path, fmt.Errorf("it has no row group %d, so it was changed while it was being read", group))
	}
	return s.scan(ctx, group, file.NumRows(group), sources, emit)
}

func (s *Scanner) scan(ctx context.Context, group, rows int, sources []Source, emit vector.Emit) error {
	if rows == 0 {
		return nil
	}
	if err := s.prepare(ctx, group, rows, sources); err != nil {
		return err
	}
	var batch vector.Batch
	for start := 0; start < rows; {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.batch.Reset(); err != nil {
			return err
		}
		n := s.gauge.fit(start, min(s.options.BatchRows, rows-start))
		for i, source := range sources {
			if c := s.cursors[i]; source.Column != nil {
				s.rows[i] = Rows{Chunk: c.chunk, Start: start, Len: n, cursor: c}
				s.columns[i] = &s.rows[i]
			} else {
				s.columns[i] = vector.Repeat(s.batch, source.Constant, n)
			}
		}
		batch = vector.Batch{Len: n, Columns: s.columns[:len(sources)]}
		if err := emit(&batch); err != nil {
			return err
		}
		start += n
	}
	return nil
}

// prepare puts a cursor at the start of each chunk.
func (s *Scanner) prepare(ctx context.Context, group, rows int, sources []Source) error {
	for len(s.cursors) < len(sources) {
		s.cursors, s.rows, s.columns = append(s.cursors, newCursor(&s.workspace)), append(s.rows, Rows{}), append(s.columns, nil)
	}
	s.gauge.reset()
	for i, source := range sources {
		if source.Column == nil {
			continue
		}
		if err := s.open(source.Column.file); err != nil {
			return err
		}
		s.cursors[i].reset(s.source, &Chunk{column: source.Column, group: group, options: s.options})
		if source.Column.isText() {
			if err := s.gauge.add(ctx, s.cursors[i], rows); err != nil {
				return err
			}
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
		return ReadError(file.path, err)
	}
	s.file, s.source = file, source
	return nil
}

func (s *Scanner) closeFile() {
	if s.file != nil {
		closeSource(s.source)
		s.file, s.source = nil, nil
	}
}

// Close closes the open file and returns the scanner's memory. It must come before the closing of the account.
func (s *Scanner) Close() {
	s.closeFile()
	for _, c := range s.cursors {
		c.free()
	}
	s.stored.free()
	s.gauge.free()
	s.batch.Close()
	s.scratch.Close()
}
