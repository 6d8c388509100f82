package engine

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"math"
	"path/filepath"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/providers"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Providers returns what USING can name.
func (s *Session) Providers() *providers.Registry { return s.engine.options.Registry.Providers }

func (s *statement) traits(provider string) table.Traits {
	return s.session.Providers().Traits(provider)
}

// tableEnv returns what the statement lends a provider.
func (s *statement) tableEnv(ctx context.Context) table.Env {
	e := s.session.engine
	env := table.Env{
		Store:     s.store(ctx),
		Budget:    e.budget,
		Settings:  s.fileSettings(),
		Disk:      e.disk,
		HeldBytes: e.options.Memory / 16,
	}
	if e.link != nil { // A list of files goes to a cluster's workers within their plan.
		env.HeldBytes = math.MaxInt64
	}
	return env
}

func (s *statement) open(ctx context.Context, provider string, request table.Request) (table.Table, error) {
	return s.session.Providers().Open(ctx, provider, s.tableEnv(ctx), request)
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

// listFiles lists the files of a format that are at the option path.
func (s *statement) listFiles(
	ctx context.Context, format string, options map[string]string, schema []types.Field,
) (*dataset.Table, error) {
	return asFiles(s.open(ctx, format, requestOf(options, schema)))
}

// asFiles takes the results of opening a table that is known to be made of files.
func asFiles(t table.Table, err error) (*dataset.Table, error) {
	if err != nil {
		return nil, err
	}
	return t.(*dataset.Table), nil
}

// openPaths opens the table that a user has described to a reader.
func (s *statement) openPaths(ctx context.Context, files *syntax.Files) (table.Table, error) {
	for key, value := range files.Options {
		s.session.noteSecret(key, value)
	}
	request := requestOf(files.Options, files.Schema)
	if len(request.Paths) > 0 && len(files.Paths) > 0 {
		return nil, sqlerr.InvalidOptions.New("there is both a path and the option path; give one of them")
	}
	request.Paths = append(request.Paths, files.Paths...)
	if len(request.Paths) == 0 && !s.traits(files.Format).NoPath {
		if files.Schema == nil {
			return nil, sqlerr.UnableToInferSchema.New("the reader has no path to take a schema from")
		}
		return s.noFiles(files.Format, "", files.Schema), nil
	}
	for _, path := range request.Paths {
		if err := s.settings.CheckPath(path); err != nil {
			return nil, err
		}
	}
	return s.open(ctx, files.Format, request)
}

// openDefinition opens the table that a catalog's definition describes, whose folder is empty if it has none.
// As in Spark, a location that does not exist yet has no files.
func (s *statement) openDefinition(ctx context.Context, t *catalog.Table, folder string) (table.Table, error) {
	traits := s.traits(t.Format)
	request := table.Request{Options: t.Options}
	if folder != "" {
		request.Paths = []string{folder}
	}
	if len(t.Columns) > 0 && !traits.OwnSchema {
		request.Schema = t.Fields()
	}
	opened, err := s.open(ctx, t.Format, request)
	mayBeAbsent := traits.Listed && t.Kind == catalog.External && request.Schema != nil
	if mayBeAbsent && sqlerr.Is(err, sqlerr.PathNotFound) {
		if _, absence := s.store(ctx).Stat(folder); errors.Is(absence, fs.ErrNotExist) {
			return s.noFiles(t.Format, folder, request.Schema), nil
		}
	}
	return opened, err
}

// providerAt returns the name of the provider for a path that was given without one.
func (s *statement) providerAt(ctx context.Context, path string) string {
	store := s.store(ctx)
	inStore, err := storage.ParsePath(store, path)
	if err != nil {
		return providers.ByFileName // Opening it reports the error.
	}
	return s.session.Providers().Recognize(store, inStore)
}

// asLocal spells a path that was given outside SQL so that a remote default file system has no say in it.
func (s *statement) asLocal(path string) string {
	if s.settings.CheckPath(path) == nil {
		return path
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return path // It is refused where it is used.
	}
	return "file://" + absolute
}
