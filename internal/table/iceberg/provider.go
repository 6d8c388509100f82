package iceberg

import (
	"context"

	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/lake"
)

// Provider is USING iceberg.
type Provider struct{}

// Traits implements table.Provider.
func (Provider) Traits() table.Traits {
	return table.Traits{
		Name:           string(lake.Iceberg),
		OwnSchema:      true,
		LoadsNames:     true,
		VersionOptions: []string{table.VersionOption, "snapshot-id", "branch", "tag"},
		TimeOptions:    []string{table.TimestampOption, "as-of-timestamp"},
	}
}

// Open implements table.Provider.
func (p Provider) Open(ctx context.Context, env table.Env, request table.Request) (table.Table, error) {
	source := lake.SourceOf(env)
	path, asOf, err := lake.ParseRequest(p.Traits(), Options(), request, source.Zone)
	if err != nil {
		return nil, err
	}
	r, err := readerAt(source, path)
	if err != nil {
		return nil, err
	}
	return r.table(ctx, asOf)
}

// Prototype implements table.Provider.
func (Provider) Prototype() table.Table { return &dataset.Table{} }

// Recognizes implements table.Recognizer. A table goes by its folder, or by one of its metadata files.
func (Provider) Recognizes(store storage.Store, path string) bool {
	return lake.IsIcebergMetadata(path) || lake.Is(store, path, lake.Iceberg, lake.IcebergFolder)
}
