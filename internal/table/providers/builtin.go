package providers

import (
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/delta"
	"github.com/dovetail/dovetail/internal/table/iceberg"
)

// Builtin returns a new registry of the built-in providers, and of the formats, also those that are added later.
func Builtin(formats *format.Registry) *Registry {
	r := &Registry{formats: formats}
	r.Add(delta.Provider{})
	r.Add(iceberg.Provider{})
	return r
}

// Catalogs returns a new registry of the built-in kinds of named catalog.
func Catalogs() *catalog.Plugins {
	plugins := &catalog.Plugins{}
	plugins.Add(iceberg.Catalogs{})
	return plugins
}
