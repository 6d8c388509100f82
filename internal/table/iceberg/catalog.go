package iceberg

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/lake"
)

// A Catalog is what the settings spark.sql.catalog.NAME and spark.sql.catalog.NAME.* say. It holds secrets.
type Catalog struct {
	Name, Class string
	Properties  map[string]string
}

// Open returns a snapshot of a table, whose name is its namespace and then its own.
func (c Catalog) Open(ctx context.Context, source lake.Source, name []string, asOf lake.AsOf) (*dataset.Table, error) {
	kind, err := c.kind()
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(name, func(part string) bool {
		return part == "" || part == "." || part == ".." || kind == "hadoop" && strings.Contains(part, "/")
	}); i >= 0 {
		return nil, sqlerr.InvalidSchemaOrRelationName.New("`%s` cannot be the name of a namespace or a table", name[i])
	}
	if kind == "hadoop" {
		warehouse, err := c.required("warehouse")
		if err != nil {
			return nil, err
		}
		return Open(ctx, source, storage.Join(warehouse, name...), asOf)
	}
	r := &reader{Source: source, name: c.Name + "." + strings.Join(name, ".")}
	if r.metadata, err = c.load(ctx, name); err != nil {
		return nil, err
	}
	return r.table(ctx, asOf)
}

func (c Catalog) key(property string) string { return "spark.sql.catalog." + c.Name + "." + property }

func (c Catalog) required(property string) (string, error) {
	if c.Properties[property] == "" {
		return "", sqlerr.InvalidConfValue.New("the catalog `%s` needs the setting %s", c.Name, c.key(property))
	}
	return c.Properties[property], nil
}

// kind returns "rest" or "hadoop". It refuses what would say, and not be heeded, where requests go or in whose name.
func (c Catalog) kind() (string, error) {
	if c.Class != "" && c.Class != "org.apache.iceberg.spark.SparkCatalog" {
		return "", sqlerr.Unsupported("catalogs of the class %s", c.Class)
	}
	for _, property := range slices.Sorted(maps.Keys(c.Properties)) {
		switch family, _, _ := strings.Cut(property, "."); {
		case property == "rest.auth.type" && slices.Contains([]string{"none", "oauth2"}, strings.ToLower(c.Properties[property])):
		case family == "s3" || family == "client" || family == "hadoop":
			return "", sqlerr.Unsupported("the setting %s; give the object store's settings as spark.hadoop.fs.s3a.*", c.key(property))
		case strings.HasPrefix(property, "rest.auth.") || strings.HasPrefix(property, "rest.sigv4") && c.Properties[property] != "false":
			return "", sqlerr.Unsupported("the setting %s; a REST catalog takes a token or OAuth 2 credentials", c.key(property))
		}
	}
	switch kind := cmp.Or(c.Properties["catalog-impl"], strings.ToLower(c.Properties["type"]), "hive"); kind {
	case "rest", "org.apache.iceberg.rest.RESTCatalog":
		return "rest", nil
	case "hadoop", "org.apache.iceberg.hadoop.HadoopCatalog":
		return "hadoop", nil
	default:
		return "", sqlerr.Unsupported("Iceberg's %s catalog; set %s to rest or hadoop", kind, c.key("type"))
	}
}
