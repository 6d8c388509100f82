package engine

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/bind"
	"github.com/dovetail/dovetail/internal/dataset"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/types"
)

// View implements bind.Catalog.
func (s *statement) View(name string) (*bind.View, bool) {
	view := s.views[name]
	s.viewsRead[name] = view
	if entry := s.cached[name]; entry != nil && entry.isFresh(s) {
		s.cachesRead = append(s.cachesRead, entry)
		return entry.files, true
	}
	return view, view != nil
}

// ViewNames implements bind.Catalog.
func (s *statement) ViewNames() []string { return slices.Sorted(maps.Keys(s.views)) }

// OpenFiles implements bind.Catalog.
func (s *statement) OpenFiles(ctx context.Context, format string, options map[string]string, schema []types.Field) (*dataset.Table, error) {
	if isLake(format) {
		return s.openLake(ctx, format, options, schema)
	}
	if format != "parquet" {
		return nil, sqlerr.Unsupported("the file format %s", format)
	}
	read := dataset.Options{Schema: schema, MergeSchema: s.values.MergeSchema, Zone: s.values.Zone}
	for _, key := range slices.Sorted(maps.Keys(options)) {
		switch value := options[key]; key {
		case "path", "compression":
		case "mergeschema":
			var err error
			if read.MergeSchema, err = strconv.ParseBool(strings.ToLower(value)); err != nil {
				return nil, sqlerr.New("INVALID_OPTIONS", "the option mergeSchema must be true or false, not %q", value)
			}
		default:
			return nil, sqlerr.Unsupported("the Parquet option %s", key)
		}
	}
	return dataset.NewFiles(s.store(ctx)).Open(ctx, options["path"], read)
}
