package delta

import (
	"context"

	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/lake"
)

// Provider is USING delta.
type Provider struct{}

// Traits implements table.Provider.
func (Provider) Traits() table.Traits {
	return table.Traits{
		Name:           string(lake.Delta),
		OwnSchema:      true,
		VersionOptions: []string{table.VersionOption},
		TimeOptions:    []string{table.TimestampOption},
	}
}

// Open implements table.Provider.
func (p Provider) Open(ctx context.Context, env table.Env, request table.Request) (table.Table, error) {
	source := lake.SourceOf(env)
	path, asOf, err := lake.ParseRequest(p.Traits(), Options(), request, source.Zone)
	if err != nil {
		return nil, err
	}
	t, err := open(ctx, source, path, asOf)
	if err != nil {
		return nil, err
	}
	return t, nil
}

// Prototype implements table.Provider.
func (Provider) Prototype() table.Table { return &dataset.Table{} }

// Recognizes implements table.Recognizer.
func (Provider) Recognizes(store storage.Store, path string) bool {
	return lake.Is(store, path, lake.Delta, lake.DeltaFolder)
}
