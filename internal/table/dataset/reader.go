package dataset

import (
	"context"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Reader reads splits of a table on one goroutine. It reuses its memory, and holds at most one file open.
type Reader struct {
	// Share is the memory that it may take for the keys of deleted rows; 0 is a small part of the budget.
	Share int64

	files   *Files
	account *memory.Account
	options parquet.Options
	deleter *deleter // nil until a file has deletes
	table   *Table
	fields  []int
	scanner *parquet.Scanner

	place   int // in the table, of the file that footer and sources are for
	file    File
	footer  *parquet.File
	sources []parquet.Source

	text        *textfile.Scanner // nil until a text file is read
	textSources []textfile.Source
}

// NewReader returns a reader of the given fields, which may be none.
func (f *Files) NewReader(t *Table, fields []int, account *memory.Account, options parquet.Options) *Reader {
	return &Reader{files: f, table: t, fields: fields, account: account, options: options, scanner: parquet.NewScanner(account, options)}
}

// Read emits the split's rows in order. A flat column of the file is a *parquet.Rows, and one that it lacks a constant.
func (r *Reader) Read(ctx context.Context, split table.Split, emit vector.Emit) error {
	if r.table.Text != nil {
		return r.readText(ctx, split, emit)
	}
	if r.footer == nil || r.place != split.Part {
		if err := r.open(split.Part); err != nil {
			return err
		}
	}
	// A log gives its files no versions, so this footer may be of a later one than the split is.
	if split.Index >= r.footer.NumGroups() || int64(r.footer.NumRows(split.Index)) != split.Rows {
		return storage.ReadError(r.file.Path, storage.ErrChanged)
	}
	if entry := r.file.Entry; entry != nil && entry.Deletes != nil {
		return r.readLive(ctx, split, entry.Deletes, emit)
	}
	return r.scanner.Scan(ctx, r.footer, split.Index, r.sources, emit)
}

func (r *Reader) open(place int) (err error) {
	r.footer = nil
	r.place = place
	if r.file, err = r.table.File(place); err != nil {
		return err
	}
	r.footer, r.sources, err = r.files.sources(r.table, &r.file, r.fields)
	return err
}

// Close closes the open file and returns the reader's memory. It must come before the closing of the account.
func (r *Reader) Close() {
	if r.text != nil {
		r.text.Close()
	}
	if r.scanner.Close(); r.deleter != nil {
		r.deleter.close()
		r.deleter = nil
	}
}
