package engine

import (
	"context"
	"maps"
	"path/filepath"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/dataset"
)

// openPaths lists a reader's files.
func (s *statement) openPaths(ctx context.Context, files *syntax.Files) (*dataset.Table, error) {
	options, paths := map[string]string{}, files.Paths
	maps.Copy(options, files.Options)
	for key, value := range options {
		s.session.noteSecret(key, value)
	}
	switch path, isOption := options["path"]; {
	case isOption && len(paths) > 0:
		return nil, sqlerr.InvalidOptions.New("there is both a path and the option path; give one of them")
	case isOption:
		paths = []string{path}
	case len(paths) == 0 && files.Schema != nil:
		return s.noFiles(files.Format, "", files.Schema), nil
	case len(paths) == 0:
		return nil, sqlerr.UnableToInferSchema.New("the reader has no path to take a schema from")
	}
	for _, path := range paths {
		if err := s.settings.CheckPath(path); err != nil {
			return nil, err
		}
	}
	options["path"] = paths[0]
	return s.openAll(ctx, files.Format, options, files.Schema, paths[1:])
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
