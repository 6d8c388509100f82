package tables

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/providers"
	"github.com/dovetail/dovetail/internal/value/types"
)

// An Opener opens tables under one statement's settings. It remembers nothing.
type Opener struct {
	Formats   *format.Registry
	Providers *providers.Registry
	Catalogs  *catalog.Plugins
	Settings  settings.Settings
	// Env is what providers are lent, but for its store.
	Env table.Env
	// Store returns the statement's way to paths, whose requests end with the context.
	Store func(context.Context) storage.Store
}

func (o *Opener) env(ctx context.Context) table.Env {
	env := o.Env
	env.Store = o.Store(ctx)
	return env
}

// requestOf moves the option path, if there is one, to the request's paths.
func requestOf(options map[string]string, schema []types.Field) table.Request {
	request := table.Request{Options: maps.Clone(options), Schema: schema}
	if path, ok := options["path"]; ok {
		request.Paths = []string{path}
		delete(request.Options, "path")
	}
	return request
}

// ListFiles lists the files of a format that are at the option path.
func (o *Opener) ListFiles(
	ctx context.Context, format string, options map[string]string, schema []types.Field,
) (*dataset.Table, error) {
	return AsFiles(o.Providers.Open(ctx, format, o.env(ctx), requestOf(options, schema)))
}

// OpenPaths opens the table that a user has described to a reader.
func (o *Opener) OpenPaths(ctx context.Context, files *syntax.Files) (table.Table, error) {
	request := requestOf(files.Options, files.Schema)
	if len(request.Paths) > 0 && len(files.Paths) > 0 {
		return nil, sqlerr.InvalidOptions.New("there is both a path and the option path; give one of them")
	}
	request.Paths = append(request.Paths, files.Paths...)
	if len(request.Paths) == 0 && !o.Providers.Traits(files.Format).NoPath {
		if files.Schema == nil {
			return nil, sqlerr.UnableToInferSchema.New("the reader has no path to take a schema from")
		}
		return o.noFiles(files.Format, "", files.Schema), nil
	}
	for _, path := range request.Paths {
		if err := o.Settings.CheckPath(path); err != nil {
			return nil, err
		}
	}
	return o.Providers.Open(ctx, files.Format, o.env(ctx), request)
}

// OpenDefinition opens the table that a catalog's definition describes, whose folder is empty if it has none.
// As in Spark, a location that does not exist yet has no files.
func (o *Opener) OpenDefinition(ctx context.Context, t *catalog.Table, folder string) (table.Table, error) {
	traits := o.Providers.Traits(t.Format)
	request := table.Request{Options: t.Options}
	if folder != "" {
		request.Paths = []string{folder}
	}
	if len(t.Columns) > 0 && !traits.OwnSchema {
		request.Schema = t.Fields()
	}
	opened, err := o.Providers.Open(ctx, t.Format, o.env(ctx), request)
	mayBeAbsent := traits.Listed && t.Kind == catalog.External && request.Schema != nil
	if mayBeAbsent && sqlerr.Is(err, sqlerr.PathNotFound) {
		if _, absence := o.Store(ctx).Stat(folder); errors.Is(absence, fs.ErrNotExist) {
			return o.noFiles(t.Format, folder, request.Schema), nil
		}
	}
	return opened, err
}

// noFiles returns a table that has no files, in the format of a name or else the default.
func (o *Opener) noFiles(name, path string, schema []types.Field) *dataset.Table {
	f, ok := o.Formats.Find(name)
	if !ok {
		f = o.Formats.Default()
	}
	return &dataset.Table{Path: path, Fields: schema, Format: f}
}

// ProviderAt returns the name of the provider for a path that was given without one.
func (o *Opener) ProviderAt(ctx context.Context, path string) string {
	store := o.Store(ctx)
	inStore, err := storage.ParsePath(store, path)
	if err != nil {
		return providers.ByFileName // Opening it reports the error.
	}
	return o.Providers.Recognize(store, inStore)
}

// AsLocal spells a path that was given outside SQL so that a remote default file system has no say in it.
func (o *Opener) AsLocal(path string) string {
	if o.Settings.CheckPath(path) == nil {
		return path
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return path // It is refused where it is used.
	}
	return "file://" + absolute
}
