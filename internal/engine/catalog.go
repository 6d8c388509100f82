package engine

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/bind"
	"github.com/dovetail/dovetail/internal/dataset"
	"github.com/dovetail/dovetail/internal/format/textfile"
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
	read := dataset.Options{Schema: schema, MergeSchema: s.values.MergeSchema, Zone: s.values.Zone, Budget: s.session.engine.budget}
	var err error
	switch format {
	case "parquet":
		err = setParquetOptions(&read, options)
	case textfile.CSV, textfile.JSON:
		read.Text, err = textfile.ReadOptions(format, options, s.values.Zone)
	case formatByName:
		read.ByName = true
	default:
		err = sqlerr.Unsupported("the file format %s", format)
	}
	if err != nil {
		return nil, err
	}
	return dataset.NewFiles(s.store(ctx)).Open(ctx, options["path"], read)
}

// formatByName stands for the format that the files' names say, which by default is Parquet.
const formatByName = ""

func setParquetOptions(read *dataset.Options, options map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(options)) {
		switch value := options[key]; key {
		case "path", "compression":
		case "mergeschema":
			var err error
			if read.MergeSchema, err = strconv.ParseBool(strings.ToLower(value)); err != nil {
				return sqlerr.New("INVALID_OPTIONS", "the option mergeSchema must be true or false, not %q", value)
			}
		default:
			return sqlerr.Unsupported("the Parquet option %s", key)
		}
	}
	return nil
}
