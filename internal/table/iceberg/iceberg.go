// Package iceberg turns a snapshot of an Iceberg table, of format version 1 to 3, into a [dataset.Table].
//
// A metadata file has the schemas, partition specs and snapshots. A snapshot's manifest list names
// manifests, which list data files and delete files, each with its partition and sequence number.
// iceberg-go parses schemas and manifests. Its table and catalog packages would slow every start of
// the program, so the metadata file, the matching of deletes and the REST protocol are read here.
package iceberg

import (
	"context"
	"fmt"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/parquetfile"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/lake"
)

// readerAt returns a reader of the table that has a folder, or a metadata file.
func readerAt(source lake.Source, path string) (*reader, error) {
	file, err := storage.ParsePath(source.Store, path)
	if err != nil {
		return nil, err
	}
	var dir string
	if !lake.IsIcebergMetadata(file) {
		dir = strings.TrimSuffix(file, "/")
		file, err = currentMetadata(source, dir)
	} else if storage.Base(storage.Dir(file)) == lake.IcebergFolder {
		dir = storage.Dir(storage.Dir(file))
	}
	if err != nil {
		return nil, err
	}
	loaded, err := readMetadata(source, file)
	if err != nil {
		return nil, err
	}
	return &reader{Source: source, metadata: loaded, name: path, foundAt: dir}, nil
}

// A reader makes the table of one snapshot.
type reader struct {
	lake.Source
	*metadata
	name    string // as the user gave it
	foundAt string // the folder that it was read from, if its files are to be looked for there
	columns *columns
}

func (r *reader) damaged(format string, args ...any) error {
	return sqlerr.IcebergInvalidMetadata.New("the metadata of %s is damaged: %s", r.name, fmt.Sprintf(format, args...))
}

func (r *reader) table(ctx context.Context, asOf lake.AsOf) (table.Table, error) {
	if r.FormatVersion < 1 || r.FormatVersion > 3 {
		return nil, sqlerr.Unsupported("Iceberg's format version %d", r.FormatVersion)
	}
	snapshot, schemaID, err := r.choose(asOf)
	if err != nil {
		return nil, err
	}
	if r.columns, err = r.columnsOf(schemaID); err != nil {
		return nil, err
	}
	t := &dataset.Table{
		Path:     r.name,
		Fields:   r.columns.fields,
		Format:   parquetfile.Format{},
		ReadSpec: parquetfile.ReadSpec{},
		Snapshot: &dataset.Snapshot{Name: "Iceberg, no snapshot", Columns: r.columns.stored},
	}
	if snapshot != nil {
		t.Snapshot.Name = fmt.Sprintf("Iceberg snapshot %d", snapshot.ID)
	}
	if err := r.setFiles(ctx, t, snapshot); err != nil {
		return nil, err
	}
	return t, nil
}

// locate returns the path of a location in the metadata. Those are absolute, so a table
// that was moved or copied has its files below where it was found.
func (r *reader) locate(location string) (string, error) {
	if below, ok := strings.CutPrefix(location, strings.TrimSuffix(r.Location, "/")+"/"); ok && r.foundAt != "" {
		return storage.Join(r.foundAt, below), nil
	}
	return storage.ParsePath(r.Store, location)
}
