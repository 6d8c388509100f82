package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/types"
)

// ViewNames implements bind.Catalog.
func (s *statement) ViewNames() []string { return slices.Sorted(maps.Keys(s.views)) }

// OpenFiles lists the files at the path among the options.
func (s *statement) OpenFiles(ctx context.Context, format string, options map[string]string, schema []types.Field) (*dataset.Table, error) {
	return s.openAll(ctx, format, options, schema, nil)
}

// openAll is OpenFiles with more paths.
func (s *statement) openAll(ctx context.Context, format string, options map[string]string, schema []types.Field, more []string) (*dataset.Table, error) {
	if isLake(format) && len(more) > 0 {
		return nil, sqlerr.Unsupported("several paths with the format %s", format)
	}
	if isLake(format) {
		return s.openLake(ctx, format, options, schema)
	}
	read, err := s.readOptions(format, options)
	if err != nil {
		return nil, err
	}
	read.Schema = schema
	read.More = more
	return dataset.NewFiles(s.store(ctx)).Open(ctx, options["path"], read)
}

// formatByName stands for the format that the files' names say, which by default is Parquet.
const formatByName = ""
