package engine

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/dataset"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/types"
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
	listing, options, err := takeListing(options, more)
	if err != nil {
		return nil, err
	}
	read := dataset.Options{Listing: listing, Schema: schema, MergeSchema: s.values.MergeSchema, Zone: s.values.Zone, Budget: s.session.engine.budget}
	switch format {
	case "parquet":
		err = setParquetOptions(&read, options)
	case textfile.CSV, textfile.JSON, textfile.Text:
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
		case "path", "compression", "header", "inferschema", "overwriteschema": // Jobs often pass the last three whatever the format, and Parquet has its own schema.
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
