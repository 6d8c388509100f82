package tables

import (
	"context"
	"maps"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// OpenNamed opens a table whose name starts with its catalog, as bind.Catalog's OpenNamed says.
func (r *Reader) OpenNamed(ctx context.Context, parts []string, asOf map[string]string) (table.Table, error) {
	if strings.EqualFold(parts[0], "spark_catalog") {
		if len(asOf) == 0 {
			return nil, nil
		}
		stored, err := r.Table(ctx, parts[1:], "AS OF")
		if err != nil {
			return nil, err
		}
		return r.openAsOf(ctx, stored.Version, asOf)
	}
	named, err := r.namedCatalog(ctx, parts[0])
	if named == nil {
		return nil, err
	}
	name := catalog.NameOf(parts[1:])
	version, err := named.Load(name)
	if err != nil {
		return nil, err
	}
	if version == nil {
		return nil, sqlerr.TableOrViewNotFound.New("the catalog `%s` does not have the table `%s`", parts[0], name)
	}
	defer version.Release()
	switch {
	case version.Kind == catalog.View:
		return nil, sqlerr.Unsupported("the views of the catalog `%s`", parts[0])
	case version.Open != nil:
		return version.Open(ctx, r.env(ctx), asOf)
	case len(asOf) > 0:
		return r.openAsOf(ctx, version, asOf)
	default:
		return r.OpenDefinition(ctx, &version.Table, version.Folder())
	}
}

// namedCatalog returns the catalog that the settings describe under a name, or nil if they have none.
func (o *Opener) namedCatalog(ctx context.Context, name string) (catalog.Reader, error) {
	config := catalog.Config{Name: name, Properties: map[string]string{}, CheckPath: o.Settings.CheckPath}
	config.Class, _ = o.Settings.Get(catalog.SettingPrefix + name)
	for _, entry := range o.Settings.List() {
		if property, ok := strings.CutPrefix(entry.Key, config.Key("")); ok {
			config.Properties[property], _ = o.Settings.Get(entry.Key) // The list hides secrets.
		}
	}
	if config.Class == "" && len(config.Properties) == 0 {
		return nil, nil
	}
	return o.Catalogs.Open(ctx, config)
}

// openAsOf opens a table as the options of an AS OF say that it was. It returns nil if the table has no versions.
func (o *Opener) openAsOf(ctx context.Context, v *catalog.Version, asOf map[string]string) (table.Table, error) {
	traits := o.Providers.Traits(v.Format)
	if !traits.HasVersions() {
		return nil, nil
	}
	past := v.Table
	past.Options = maps.Clone(asOf)
	for key, value := range v.Options {
		if !traits.ChoosesVersion(key) { // The clause overrides the version that the table was defined with.
			past.Options[key] = value
		}
	}
	return o.OpenDefinition(ctx, &past, v.Folder())
}
