package engine

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/delta"
	"github.com/dovetail/dovetail/internal/table/iceberg"
	"github.com/dovetail/dovetail/internal/table/lake"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
	"github.com/dovetail/dovetail/internal/value/types"
)

func isLake(format string) bool {
	return format == string(lake.Delta) || format == string(lake.Iceberg)
}

func (s *statement) lakeSource(ctx context.Context) lake.Source {
	e := s.session.engine
	held := e.options.Memory / 16
	if e.link != nil { // A list of files goes to a cluster's workers within their plan.
		held = math.MaxInt64
	}
	return lake.Source{Store: s.store(ctx), Budget: e.budget, Zone: s.values.Zone, Disk: e.disk, HeldBytes: held}
}

// lakeFormat returns "delta" or "iceberg" if a path is such a table, and otherwise "".
// Whatever is wrong with the path is reported when it is opened.
func (s *statement) lakeFormat(ctx context.Context, path string) string {
	if lake.IsIcebergMetadata(path) {
		return string(lake.Iceberg)
	}
	if dir, err := dataset.StorePath(path); err == nil {
		if table, _ := lake.At(s.store(ctx), dir); table != nil && isLake(string(table.Format)) {
			return string(table.Format)
		}
	}
	return ""
}

// openLake is OpenFiles for Delta Lake and Iceberg.
func (s *statement) openLake(ctx context.Context, format string, options map[string]string, schema []types.Field) (*dataset.Table, error) {
	if schema != nil {
		return nil, sqlerr.Unsupported("a list of columns with USING %s, as the table has its own", format)
	}
	asOf, err := s.asOf(lake.Format(format), options)
	switch {
	case err != nil:
		return nil, err
	case options["path"] == "":
		return nil, sqlerr.InvalidEmptyLocation.New("the table's path is empty")
	case format == string(lake.Delta):
		return delta.Open(ctx, s.lakeSource(ctx), options["path"], asOf)
	}
	return iceberg.Open(ctx, s.lakeSource(ctx), options["path"], asOf)
}

// OpenNamed implements bind.Catalog.
func (s *statement) OpenNamed(ctx context.Context, name []string, options map[string]string) (*dataset.Table, error) {
	if strings.EqualFold(name[0], "spark_catalog") {
		return s.openPast(ctx, name, options)
	}
	key := "spark.sql.catalog." + name[0]
	catalog := iceberg.Catalog{Name: name[0], Properties: map[string]string{}}
	catalog.Class, _ = s.settings.Get(key)
	for _, entry := range s.settings.List() {
		if property, ok := strings.CutPrefix(entry.Key, key+"."); ok {
			catalog.Properties[property], _ = s.settings.Get(entry.Key)
		}
	}
	if catalog.Class == "" && len(catalog.Properties) == 0 {
		return nil, nil
	}
	if folder := catalog.Properties["warehouse"]; folder != "" && catalog.Properties["uri"] == "" {
		if err := s.settings.CheckPath(folder); err != nil {
			return nil, err
		}
	}
	asOf, err := s.asOf(lake.Iceberg, options)
	if err != nil {
		return nil, err
	}
	return catalog.Open(ctx, s.lakeSource(ctx), name[1:], asOf)
}

// openPast returns the snapshot that options choose of a table of the warehouse, or nil if they or it have none.
func (s *statement) openPast(ctx context.Context, parts []string, options map[string]string) (*dataset.Table, error) {
	if len(options) == 0 {
		return nil, nil
	}
	r, err := s.readTable(ctx, parts[1:], "AS OF")
	if err != nil || !isLake(r.version.Format) {
		return nil, err
	}
	options = maps.Clone(options)
	options["path"] = folderOf(r.version)
	return s.openLake(ctx, r.version.Format, options, nil)
}

// asOf returns the snapshot that a table's options choose.
func (s *statement) asOf(format lake.Format, given map[string]string) (asOf lake.AsOf, err error) {
	known := iceberg.Options()
	if format == lake.Delta {
		known = delta.Options()
	}
	options, err := known.Keep(fileoption.Reading, given)
	if err != nil {
		return asOf, err
	}
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if key == "path" {
			continue
		}
		if asOf != (lake.AsOf{}) {
			return asOf, sqlerr.InvalidTimeTravelSpec.New("the options choose more than one version of the table")
		}
		var micros int64
		var valid bool
		value := options[key]
		switch key {
		case "versionasof", "snapshot-id", "branch", "tag":
			asOf.Version, valid = value, value != ""
		case "timestampasof":
			micros, valid = datetime.ParseTimestamp(value, s.values.Zone)
			asOf.Time = new(time.UnixMicro(micros))
		case "as-of-timestamp":
			millis, err := strconv.ParseInt(value, 10, 64)
			asOf.Time, valid = new(time.UnixMilli(millis)), err == nil
		}
		if !valid {
			return asOf, sqlerr.InvalidOptions.New("%q is not a value for the option %s", value, key)
		}
	}
	return asOf, nil
}
