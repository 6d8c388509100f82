package engine

import (
	"context"
	"maps"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/dataset"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/syntax"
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
		return nil, sqlerr.New("INVALID_OPTIONS", "there is both a path and the option path; give one of them")
	case isOption:
		paths = []string{path}
	case len(paths) == 0 && files.Schema != nil:
		return &dataset.Table{Fields: files.Schema}, nil
	case len(paths) == 0:
		return nil, sqlerr.New("UNABLE_TO_INFER_SCHEMA", "the reader has no path to take a schema from")
	}
	options["path"] = paths[0]
	return s.openAll(ctx, files.Format, options, files.Schema, paths[1:])
}

// takeListing moves the options that choose files out of a copy of the options.
func takeListing(given map[string]string, more []string) (listing dataset.Listing, options map[string]string, err error) {
	options = maps.Clone(given)
	listing = dataset.Listing{More: more, Base: options["basepath"], Names: options["pathglobfilter"]}
	if value, ok := options["recursivefilelookup"]; ok {
		if listing.Recursive, err = strconv.ParseBool(strings.ToLower(value)); err != nil {
			err = sqlerr.New("INVALID_OPTIONS", "the option recursiveFileLookup must be true or false, not %q", value)
		}
	}
	for _, key := range []string{"basepath", "pathglobfilter", "recursivefilelookup"} {
		delete(options, key)
	}
	return listing, options, err
}
