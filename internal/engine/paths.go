package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/dataset"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/syntax"
)

// OpenPaths implements bind.Sources.
func (s *statement) OpenPaths(ctx context.Context, files *syntax.Files) (*dataset.Table, error) {
	if s.opened[files] != nil { // Every use sees the same files.
		return s.opened[files], nil
	}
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
	table, err := s.openAll(ctx, files.Format, options, files.Schema, paths[1:])
	if err == nil {
		s.opened[files] = table
	}
	return table, err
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

// An inferredTable is text files that have been read for their schema.
type inferredTable struct {
	how, stamp string
	table      *dataset.Table
}

// maxInferredTables bounds how many a session remembers.
const maxInferredTables = 32

// openText reads files for their schema only if they have changed, since a DataFrame's are opened for each question about it.
func (s *statement) openText(ctx context.Context, path string, read dataset.Options) (*dataset.Table, error) {
	files := dataset.NewFiles(s.store(ctx))
	if s.text != "" {
		return files.Open(ctx, path, read)
	}
	stamp, err := files.Stamp(ctx, path, read.Listing)
	if err != nil {
		return nil, err
	}
	how := fmt.Sprintf("%q %#v %#v %#v %s", path, read.Listing, *read.Text, read.Schema, read.Zone)
	isSame := func(t inferredTable) bool { return t.how == how }
	session := s.session
	session.mu.Lock()
	known := slices.Clone(session.frames.inferred)
	session.mu.Unlock()
	if i := slices.IndexFunc(known, isSame); i >= 0 && known[i].stamp == stamp {
		table := *known[i].table
		table.Files = slices.Clone(table.Files)
		return &table, nil
	}
	table, err := files.Open(ctx, path, read)
	if err != nil {
		return nil, err
	}
	remembered := *table
	remembered.Files = slices.Clone(table.Files)
	session.mu.Lock()
	defer session.mu.Unlock()
	known = append(slices.DeleteFunc(session.frames.inferred, isSame), inferredTable{how, stamp, &remembered})
	session.frames.inferred = known[max(len(known)-maxInferredTables, 0):]
	return table, nil
}
