package dataset

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Open lists the files at a path and settles their schema.
func (f *Files) Open(ctx context.Context, path string, options Options) (*Table, error) {
	if options.Zone == nil {
		options.Zone = time.UTC
	}
	listed, matches, err := list(ctx, f.store, path, options.Listing)
	if err != nil {
		return nil, err
	}
	found, summaries := separateSummaries(listed)
	if len(listed) > 0 && len(found)+len(summaries) == 0 && (options.Text != nil || options.ByName) {
		found = listed // Empty text is still text, and has a schema.
	}
	t := &Table{Path: path, Matches: matches, Listing: options.Listing, Files: make([]File, len(found))}
	for i, file := range found {
		t.Files[i] = File{Path: file.path, Size: file.size, Version: file.version}
	}
	partitions, err := discoverPartitions(t, found, listed, options)
	if err != nil {
		return nil, err
	}
	if t.Fields, err = f.settleSchema(ctx, t, summaries, options, partitions); err != nil {
		return nil, err
	}
	for _, partition := range partitions {
		i := indexOfName(t.Fields, partition.Name)
		if i < 0 {
			i, t.Fields = len(t.Fields), append(t.Fields, partition)
		}
		t.Fields[i], t.PartitionFields = partition, append(t.PartitionFields, i)
	}
	return t, nil
}

// settleSchema returns the fields that are read from files.
func (f *Files) settleSchema(ctx context.Context, t *Table, summaries []File, options Options,
	partitions []types.Field) (fields []types.Field, err error) {
	if options.Schema != nil {
		fields, err = declaredSchema(t, options.Schema, partitions)
	} else if len(t.Files) == 0 && (len(summaries) == 0 || options.Text != nil) {
		err = sqlerr.UnableToInferSchema.New("%s has no data files to take a schema from", t.Path)
	}
	if options.ByName && err == nil {
		options.Text, err = savedOptions(t, options)
	}
	switch {
	case err != nil:
		return nil, err
	case options.Text != nil:
		return f.openText(ctx, t, options, fields)
	case options.Schema == nil:
		return f.inferSchema(ctx, schemaFiles(t.Files, summaries, options.MergeSchema))
	}
	return fields, nil
}

func indexOfName(fields []types.Field, name string) int {
	return slices.IndexFunc(fields, func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
}

// declaredSchema returns the declared fields that are read from files. Any of them may be absent, and so NULL.
func declaredSchema(t *Table, declared, partitions []types.Field) ([]types.Field, error) {
	fields := []types.Field{}
	for _, field := range declared {
		if indexOfName(partitions, field.Name) < 0 {
			fields = append(fields, types.Field{Name: field.Name, Type: field.Type.AsNullable(), Nullable: true})
		}
	}
	return fields, checkDistinct(t.Path, declared)
}

func checkDistinct(path string, fields []types.Field) error {
	seen := make(map[string]bool, len(fields))
	for _, field := range fields {
		name := strings.ToLower(field.Name)
		if seen[name] {
			return sqlerr.ColumnAlreadyExists.New("%s has several columns named `%s`, ignoring case", path, field.Name)
		}
		seen[name] = true
		if err := checkDistinct(path, field.Type.Fields); err != nil {
			return err
		}
	}
	return nil
}

// mergeWave is how many files' schemas are held at a time while they are merged.
const mergeWave = 256

func (f *Files) inferSchema(ctx context.Context, files []File) ([]types.Field, error) {
	var merged []types.Field
	for wave := range slices.Chunk(files, mergeWave) {
		schemas := make([][]types.Field, len(wave))
		err := f.inParallel(ctx, wave, len(wave), func(i int) error {
			fields, err := f.fieldsOf(&wave[i])
			if err != nil {
				return err
			}
			schemas[i] = fields
			return checkDistinct(wave[i].Path, schemas[i])
		})
		for i := 0; i < len(wave) && err == nil; i++ {
			merged, err = mergeFields(merged, schemas[i], wave[i].Path)
		}
		if err != nil {
			return nil, err
		}
	}
	return merged, nil
}

func (f *Files) fieldsOf(file *File) ([]types.Field, error) {
	if isSummary(storage.Base(file.Path)) {
		return parquet.SummaryFields(f.pinned(file), file.Path, file.Size)
	}
	footer, err := f.footer(file)
	if err != nil {
		return nil, err
	}
	return footer.Fields(), nil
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
		var err error
		if merged[i].Type, err = mergeType(known[i].Type, field, path); err != nil {
			return nil, err
		}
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
