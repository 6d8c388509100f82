package dataset

import (
	"context"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Open lists the files at a path and settles their schema.
func (f *Files) Open(ctx context.Context, path string, options Options) (*Table, error) {
	listed, matches, err := list(ctx, f.access.Store(), path, options.Listing)
	if err != nil {
		return nil, err
	}
	found, summaries := separateSummaries(listed)
	if len(listed) > 0 && len(found)+len(summaries) == 0 && options.takesEmptyFiles() {
		found = listed
	}
	t := &Table{Path: path, Matches: matches, Listing: options.Listing, Files: make([]File, len(found))}
	for i, file := range found {
		t.Files[i] = File{Path: file.path, Size: file.size, Version: file.version}
	}
	partitions, err := discoverPartitions(t, found, listed, options)
	if err != nil {
		return nil, err
	}
	t.Fields, err = f.infer(ctx, t, summaries, options, partitions)
	if err != nil {
		return nil, err
	}
	for _, partition := range partitions {
		i := indexOfName(t.Fields, partition.Name)
		if i < 0 {
			i = len(t.Fields)
			t.Fields = append(t.Fields, partition)
		}
		t.Fields[i] = partition
		t.PartitionFields = append(t.PartitionFields, i)
	}
	return t, nil
}

// separateSummaries returns the files that may have rows, and the summaries.
//
// A file of no bytes is neither. It is a folder's marker, or was left by a writer that had nothing to write.
func separateSummaries(found []listedFile) (data []listedFile, summaries []format.File) {
	for _, file := range found {
		switch {
		case file.size == 0:
		case format.IsSummary(storage.Base(file.path)):
			summaries = append(summaries, format.File{Path: file.path, Size: file.size, Version: file.version})
		default:
			data = append(data, file)
		}
	}
	return data, summaries
}

// infer settles the table's format and how its files are read, and returns the fields that come from them.
func (f *Files) infer(
	ctx context.Context, t *Table, summaries []format.File, options Options, partitions []types.Field,
) (fields []types.Field, err error) {
	if err := options.chooseFormat(t.Files); err != nil {
		return nil, err
	}
	t.Format = options.format
	site := &format.Site{Path: t.Path, Access: f.access, Budget: options.Budget, Files: foundFiles(t.Files)}
	if t.Format.Info().HasFooters {
		site.Summaries = summaries
	}
	if options.Schema != nil {
		site.Declared, err = declaredSchema(t, options.Schema, partitions)
		if err != nil {
			return nil, err
		}
	} else if len(t.Files)+len(site.Summaries) == 0 {
		return nil, sqlerr.UnableToInferSchema.New("%s has no data files to take a schema from", t.Path)
	}
	fields, t.ReadSpec, err = options.infer(ctx, site)
	return fields, err
}

// foundFiles shows a format the files of a table that is being opened. It implements format.FileList.
type foundFiles []File

func (l foundFiles) Len() int { return len(l) }

func (l foundFiles) At(i int) format.File {
	return format.File{Path: l[i].Path, Size: l[i].Size, Version: l[i].Version}
}

func (l foundFiles) SetCuts(i int, cuts []int64) { l[i].Cuts = cuts }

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
	return fields, format.CheckDistinct(t.Path, declared)
}
