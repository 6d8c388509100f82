package dataset

import (
	"context"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Reader reads splits of a table on one goroutine. It reuses its memory, and holds at most one file open.
type Reader struct {
	access  *format.Access
	table   *Table
	fields  []int
	account *memory.Account
	limits  format.Limits

	reader  format.Reader // nil until a split is read
	deleter *deleter      // nil until a file has deletes

	index   int // in the table, of the file that was read last
	file    *format.File
	deletes *Deletes // of that file, or nil
}

// NewReader returns a reader of the given fields, which may be none.
// The keys of deleted rows may take the limits' Share, or if that is 0, a small part of the budget.
func (f *Files) NewReader(t *Table, fields []int, account *memory.Account, limits format.Limits) *Reader {
	return &Reader{access: f.access, table: t, fields: fields, account: account, limits: limits}
}

// Read emits the split's rows in order.
func (r *Reader) Read(ctx context.Context, split table.Split, emit vector.Emit) error {
	if r.reader == nil {
		r.reader = r.table.ReadSpec.NewReader(r.access, r.table.formatColumns(r.fields), r.account, r.limits)
	}
	if r.file == nil || r.index != split.Part {
		if err := r.moveTo(split.Part); err != nil {
			return err
		}
	}
	part := format.Split{
		Number:   split.Index,
		From:     split.From,
		To:       split.To,
		Rows:     split.Rows,
		Bytes:    split.Bytes,
		RawBytes: split.RawBytes,
	}
	if r.deletes != nil {
		return r.readLive(ctx, part, r.deletes, emit)
	}
	return r.reader.Read(ctx, r.file, part, emit)
}

func (r *Reader) moveTo(index int) error {
	file, err := r.table.File(index)
	if err != nil {
		return err
	}
	r.index = index
	r.file = new(r.table.formatFile(&file))
	r.deletes = nil
	if file.Entry != nil {
		r.deletes = file.Entry.Deletes
	}
	return nil
}

// Close closes the open file and returns the reader's memory. It must come before the closing of the account.
func (r *Reader) Close() {
	if r.reader != nil {
		r.reader.Close()
	}
	if r.deleter != nil {
		r.deleter.close()
		r.deleter = nil
	}
}
