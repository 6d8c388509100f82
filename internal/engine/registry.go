package engine

import (
	"github.com/dovetail/dovetail/internal/expr/fn"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/builtin"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/stores"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/providers"
)

// A Registry is all that an engine finds by name. It must not change once an engine has it.
type Registry struct {
	Formats *format.Registry
	// Providers are what USING names. Each of the Formats is one too.
	Providers *providers.Registry
	// Catalogs are the kinds that spark.sql.catalog.NAME can describe.
	Catalogs *catalog.Plugins
	// Stores are the object stores, by the schemes of their URLs.
	Stores    storage.Registry
	Functions *fn.Catalog
}

// Builtins returns a new registry of what dovetail comes with.
func Builtins() *Registry {
	formats := builtin.Formats()
	return &Registry{
		Formats:   formats,
		Providers: providers.Builtin(formats),
		Catalogs:  providers.Catalogs(),
		Stores:    stores.Builtin(),
		Functions: fn.Builtins(),
	}
}
