package catalog

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// SettingPrefix starts the settings of named catalogs.
const SettingPrefix = "spark.sql.catalog."

// A Config is what the settings say of a named catalog. It holds secrets.
type Config struct {
	Name string
	// Class is the value of spark.sql.catalog.NAME, which may be empty.
	Class string
	// Properties are the settings spark.sql.catalog.NAME.*, without that prefix.
	Properties map[string]string
	// CheckPath refuses a path that the session would take for one of a file system that we lack.
	CheckPath func(path string) error
}

// Key returns the setting that gives a property.
func (c Config) Key(property string) string { return SettingPrefix + c.Name + "." + property }

// Required returns a property that must be set.
func (c Config) Required(property string) (string, error) {
	value := c.Properties[property]
	if value == "" {
		return "", sqlerr.InvalidConfValue.New("the catalog `%s` needs the setting %s", c.Name, c.Key(property))
	}
	return value, nil
}

// A Plugin is a kind of named catalog.
type Plugin interface {
	// Accepts reports whether the class and the properties are those of this kind.
	Accepts(config Config) bool
	// Open returns the catalog for one statement. Like a store, it makes its requests under the context,
	// and needs no closing.
	Open(ctx context.Context, config Config) (Reader, error)
}

// Plugins are the kinds of named catalog that an engine knows. The zero value has none.
type Plugins struct{ list []Plugin }

// Add registers a kind. It is asked before those added earlier, so it can take over some settings of theirs.
func (p *Plugins) Add(plugin Plugin) { p.list = append(p.list, plugin) }

// Open returns the catalog that the settings describe.
func (p *Plugins) Open(ctx context.Context, config Config) (Reader, error) {
	for _, plugin := range slices.Backward(p.list) {
		if plugin.Accepts(config) {
			return plugin.Open(ctx, config)
		}
	}
	return nil, sqlerr.Unsupported("catalogs of the class %s", config.Class)
}
