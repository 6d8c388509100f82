package iceberg

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/lake"
)

// Catalogs is the plugin for Iceberg's catalogs. Those of the types REST and Hadoop can be read.
type Catalogs struct{}

// Accepts implements catalog.Plugin.
func (Catalogs) Accepts(config catalog.Config) bool {
	return config.Class == "" || config.Class == "org.apache.iceberg.spark.SparkCatalog"
}

// Open implements catalog.Plugin.
func (Catalogs) Open(ctx context.Context, config catalog.Config) (catalog.Reader, error) {
	// To a REST catalog, the warehouse is only a name.
	if folder := config.Properties["warehouse"]; folder != "" && config.Properties["uri"] == "" {
		if err := config.CheckPath(folder); err != nil {
			return nil, err
		}
	}
	for _, property := range slices.Sorted(maps.Keys(config.Properties)) {
		if err := checkProperty(config, property); err != nil {
			return nil, err
		}
	}
	kind := cmp.Or(config.Properties["catalog-impl"], strings.ToLower(config.Properties["type"]), "hive")
	switch kind {
	case "rest", "org.apache.iceberg.rest.RESTCatalog":
		return restCatalog{ctx: ctx, config: config}, nil
	case "hadoop", "org.apache.iceberg.hadoop.HadoopCatalog":
		return hadoopCatalog{config: config}, nil
	}
	return nil, sqlerr.Unsupported("Iceberg's %s catalog; set %s to rest or hadoop", kind, config.Key("type"))
}

// checkProperty refuses a property that would say, and not be heeded, where requests go or in whose name.
func checkProperty(config catalog.Config, property string) error {
	key := config.Key(property)
	value := config.Properties[property]
	family, _, _ := strings.Cut(property, ".")
	isKnownAuth := property == "rest.auth.type" && slices.Contains([]string{"none", "oauth2"}, strings.ToLower(value))
	isOtherAuth := strings.HasPrefix(property, "rest.auth.") && !isKnownAuth
	isSigned := strings.HasPrefix(property, "rest.sigv4") && value != "false"
	switch {
	case family == "s3" || family == "client" || family == "hadoop":
		return sqlerr.Unsupported("the setting %s; give the object store's settings as spark.hadoop.fs.s3a.*", key)
	case isOtherAuth || isSigned:
		return sqlerr.Unsupported("the setting %s; a REST catalog takes a token or OAuth 2 credentials", key)
	}
	return nil
}

// checkParts refuses a name that would lead elsewhere as a path. A part must not have any of the characters.
func checkParts(name catalog.Name, forbidden string) error {
	for _, part := range name.Parts() {
		if part == "" || part == "." || part == ".." || strings.ContainsAny(part, forbidden) {
			return sqlerr.InvalidSchemaOrRelationName.New("`%s` cannot be the name of a namespace or a table", part)
		}
	}
	return nil
}

// A hadoopCatalog is a folder with one below it for each level of a table's name.
type hadoopCatalog struct{ config catalog.Config }

// Load implements catalog.Reader. Whether the table exists shows when it is opened.
func (c hadoopCatalog) Load(name catalog.Name) (*catalog.Version, error) {
	if err := checkParts(name, "/"); err != nil {
		return nil, err
	}
	warehouse, err := c.config.Required("warehouse")
	if err != nil {
		return nil, err
	}
	return versionAt(name, storage.Join(warehouse, name.Parts()...)), nil
}

// A restCatalog is a server that speaks Iceberg's REST protocol.
type restCatalog struct {
	ctx    context.Context
	config catalog.Config
}

// Load implements catalog.Reader.
func (c restCatalog) Load(name catalog.Name) (*catalog.Version, error) {
	if err := checkParts(name, ""); err != nil {
		return nil, err
	}
	loaded, err := loadFromREST(c.ctx, c.config, name.Parts())
	if err != nil {
		return nil, err
	}
	version := versionAt(name, loaded.Location)
	version.Open = func(ctx context.Context, env table.Env, options map[string]string) (table.Table, error) {
		source := lake.SourceOf(env)
		asOf, err := lake.ParseAsOf(Provider{}.Traits(), Options(), options, source.Zone)
		if err != nil {
			return nil, err
		}
		r := &reader{Source: source, metadata: loaded, name: c.config.Name + "." + name.String()}
		return r.table(ctx, asOf)
	}
	return version, nil
}

// versionAt returns a definition without columns, as those depend on the snapshot.
func versionAt(name catalog.Name, location string) *catalog.Version {
	definition := catalog.Table{Kind: catalog.External, Format: string(lake.Iceberg), Location: location}
	return &catalog.Version{Table: definition, Name: name}
}
