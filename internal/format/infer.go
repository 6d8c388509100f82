package format

import (
	"context"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// An Inferrer settles the fields that are read from a table's files, and how they are read.
// If fields are declared, it returns those.
type Inferrer func(ctx context.Context, site *Site) ([]types.Field, ReadSpec, error)

// A Site is the files of a table that is being opened.
type Site struct {
	Path     string // of the table, for messages
	Access   *Access
	Budget   *memory.Budget
	Declared []types.Field // nil if the schema is to be inferred

	// Files are in path order. Unless fields are declared, there is one at least, or else a summary.
	Files FileList
	// Summaries are the summary files among those listed. Only a format that has footers gets any.
	Summaries []File
}

// A FileList is the data files that were listed. They may be millions, so it makes each only when it is asked for.
type FileList interface {
	Len() int
	At(i int) File
	// SetCuts gives a file the Cuts that it will have when it is split and read.
	SetCuts(i int, cuts []int64)
}

// FirstFiles returns the first n data files, or all if there are fewer.
func (s *Site) FirstFiles(n int) []File {
	files := make([]File, min(n, s.Files.Len()))
	for i := range files {
		files[i] = s.Files.At(i)
	}
	return files
}

// The names of summary files, which have a folder's schema and none of its rows.
// Spark lists them whatever the format is, though other names that start so are hidden.
const (
	CommonSummary = "_common_metadata"
	FullSummary   = "_metadata"
)

// IsSummary reports whether the last part of a path is the name of a summary file.
func IsSummary(name string) bool { return name == CommonSummary || name == FullSummary }

// CheckDistinct fails if two fields, or two of any struct in them, have one name. Case does not count.
func CheckDistinct(path string, fields []types.Field) error {
	seen := make(map[string]bool, len(fields))
	for _, field := range fields {
		name := strings.ToLower(field.Name)
		if seen[name] {
			return sqlerr.ColumnAlreadyExists.New("%s has several columns named `%s`, ignoring case", path, field.Name)
		}
		seen[name] = true
		if err := CheckDistinct(path, field.Type.Fields); err != nil {
			return err
		}
	}
	return nil
}

// mergeWave is how many files' schemas are held at a time while they are merged.
const mergeWave = 256

// MergeSchemas returns the fields of all the files, for a format in which each file has its own.
func (s *Site) MergeSchemas(
	ctx context.Context, files []File, fieldsOf func(*File) ([]types.Field, error),
) ([]types.Field, error) {
	var merged []types.Field
	for wave := range slices.Chunk(files, mergeWave) {
		schemas := make([][]types.Field, len(wave))
		err := s.Access.InParallel(ctx, wave[0].Path, len(wave), func(i int) error {
			fields, err := fieldsOf(&wave[i])
			if err != nil {
				return err
			}
			schemas[i] = fields
			return CheckDistinct(wave[i].Path, fields)
		})
		if err != nil {
			return nil, err
		}
		for i, fields := range schemas {
			merged, err = mergeFields(merged, fields, wave[i].Path)
			if err != nil {
				return nil, err
			}
		}
	}
	return merged, nil
}

// mergeFields returns known with the fields of the file at path merged in, and its new ones after them.
func mergeFields(known, fields []types.Field, path string) ([]types.Field, error) {
	merged := slices.Clone(known)
	places := make(map[string]int, len(known))
	for i, field := range known {
		places[strings.ToLower(field.Name)] = i
	}
	for _, field := range fields {
		i, ok := places[strings.ToLower(field.Name)]
		if !ok {
			merged = append(merged, field)
			continue
		}
		t, err := mergeType(known[i].Type, field, path)
		if err != nil {
			return nil, err
		}
		merged[i].Type = t
	}
	return merged, nil
}

// mergeType follows Spark, whose merging widens nothing but the precision of a decimal.
func mergeType(known types.Type, field types.Field, path string) (merged types.Type, err error) {
	switch t := field.Type; {
	case t.Kind == types.Null || known.Equal(t):
		return known, nil
	case known.Kind == types.Null:
		return t, nil
	case known.Kind == t.Kind && t.IsNested():
		known.Fields, err = mergeFields(known.Fields, t.Fields, path)
		return known, err
	case known.Kind == t.Kind && t.Kind == types.Decimal && known.Scale == t.Scale:
		known.Precision = max(known.Precision, t.Precision)
		return known, nil
	}
	return known, sqlerr.CannotMergeSchemas.New(
		"`%s` is %s in %s and %s in the files before it; declare a schema with a type that holds both",
		field.Name, field.Type.SQL(), path, known.SQL())
}
