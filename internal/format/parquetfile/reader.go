package parquetfile

import (
	"context"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Reader reads row groups. It reuses its memory, and holds at most one file open.
type Reader struct {
	access  *format.Access
	columns []format.Column
	account *memory.Account
	options parquet.Options
	scanner *parquet.Scanner

	file    *format.File // that footer and sources are for
	footer  *parquet.File
	sources []parquet.Source
}

// NewReader implements format.ReadSpec. It returns a *Reader.
func (ReadSpec) NewReader(
	access *format.Access, columns []format.Column, account *memory.Account, limits format.Limits,
) format.Reader {
	options := parquet.Options{
		BatchRows:     limits.BatchRows,
		ScanBytes:     limits.ScanBytes,
		PrefetchBytes: limits.PrefetchBytes,
		Spill:         limits.Spill,
	}
	if limits.Spill != nil {
		leaves := 0
		for i := range columns {
			leaves += columns[i].Type.Leaves()
		}
		options.HoldBytes = parquet.HoldBytes(limits.Share, leaves)
	}
	r := &Reader{access: access, columns: columns, account: account, options: options}
	r.scanner = r.NewScanner()
	return r
}

// NewScanner returns another scanner with the reader's account and limits. The caller closes it.
func (r *Reader) NewScanner() *parquet.Scanner { return parquet.NewScanner(r.account, r.options) }

// Read implements format.Reader. A flat column of the file is a *parquet.Rows, and one that it lacks a constant.
func (r *Reader) Read(ctx context.Context, file *format.File, split format.Split, emit vector.Emit) error {
	footer, err := r.Open(file, split)
	if err != nil {
		return err
	}
	return r.scanner.Scan(ctx, footer, split.Number, r.sources, emit)
}

// Open returns the footer by which Read will read a split.
func (r *Reader) Open(file *format.File, split format.Split) (*parquet.File, error) {
	if file != r.file {
		footer, err := Footer(r.access, file)
		if err != nil {
			return nil, err
		}
		sources, err := Sources(footer, file, r.columns)
		if err != nil {
			return nil, err
		}
		r.file = file
		r.footer = footer
		r.sources = sources
	}
	// A log gives its files no versions, so this footer may be of a later one than the split is.
	if split.Number >= r.footer.NumGroups() || int64(r.footer.NumRows(split.Number)) != split.Rows {
		return nil, storage.ReadError(file.Path, storage.ErrChanged)
	}
	return r.footer, nil
}

// Close implements format.Reader.
func (r *Reader) Close() { r.scanner.Close() }
