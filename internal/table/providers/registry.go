// Package providers finds a [table.Provider] by its name, and lists the built-in providers and catalogs.
//
// Every file format is a provider too, whose tables are the files at some paths. So is the empty name, [ByFileName].
package providers

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/sparksource"
)

// ByFileName names the provider of files whose format their names tell.
const ByFileName = ""

// A Registry is the providers that an engine knows. It must not change once it is in use.
type Registry struct {
	formats *format.Registry
	added   []table.Provider
}

// Add adds a provider. It panics if the name is taken.
func (r *Registry) Add(p table.Provider) {
	name := p.Traits().Name
	if r.Has(name) {
		panic("providers: two are named " + name)
	}
	r.added = append(r.added, p)
}

// find returns the provider of a name in lower case, or nil.
func (r *Registry) find(name string) table.Provider {
	if name == ByFileName {
		return filesByName{formats: r.formats}
	}
	if f, ok := r.formats.Find(name); ok {
		return filesOf{format: f}
	}
	for _, p := range r.added {
		if p.Traits().Name == name {
			return p
		}
	}
	return nil
}

// Default returns the name of the provider for tables and files for which none is named.
func (r *Registry) Default() string { return r.formats.Default().Info().Name }

// Has reports whether there is a provider of a name, which is in lower case.
func (r *Registry) Has(name string) bool { return r.find(name) != nil }

// Traits returns those of a provider. An unknown name counts as a format of files that can be neither opened nor
// written, so that a statement is refused when it comes to do either.
func (r *Registry) Traits(name string) table.Traits {
	if p := r.find(name); p != nil {
		return p.Traits()
	}
	return table.Traits{Name: name, Listed: true}
}

// Open opens a table with the provider of a name.
func (r *Registry) Open(ctx context.Context, name string, env table.Env, request table.Request) (table.Table, error) {
	p := r.find(name)
	if p == nil {
		return nil, sqlerr.Unsupported("the file format %s", name)
	}
	switch noPath := p.Traits().NoPath; {
	case noPath && len(request.Paths) > 0:
		return nil, sqlerr.Unsupported("a path with the format %s, whose options say where a table is", name)
	case !noPath && len(request.Paths) == 0:
		return nil, sqlerr.InvalidEmptyLocation.New("a table of the format %s needs a path", name)
	}
	return p.Open(ctx, env, request)
}

// ReadsPaths reports whether name.`path` means the table at a path, rather than a table of a database.
// It does for Spark's own sources even if we lack them.
func (r *Registry) ReadsPaths(name string) bool {
	if p := r.find(name); p != nil {
		return name != ByFileName && !p.Traits().NoPath
	}
	return sparksource.ReadsPaths(name)
}

// Recognize returns the name of the provider whose table a path of the store is, or else ByFileName.
func (r *Registry) Recognize(store storage.Store, path string) string {
	for _, p := range r.added {
		if recognizer, ok := p.(table.Recognizer); ok && recognizer.Recognizes(store, path) {
			return p.Traits().Name
		}
	}
	return ByFileName
}

// IsVersionOption reports whether an option is among the VersionOptions of any provider.
func (r *Registry) IsVersionOption(key string) bool {
	return slices.ContainsFunc(r.added, func(p table.Provider) bool {
		return slices.Contains(p.Traits().VersionOptions, key)
	})
}

// Prototypes returns a table of each type that a provider can open, for the codec of plans. A type may be repeated.
func (r *Registry) Prototypes() []table.Table {
	prototypes := []table.Table{&dataset.Table{}}
	for _, p := range r.added {
		prototypes = append(prototypes, p.Prototype())
	}
	return prototypes
}
