package iceberg

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/dovetail/dovetail/internal/dataset"
	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/parallel"
	"github.com/dovetail/dovetail/internal/sqlerr"
)

// A listed is a data file or a delete file of a snapshot.
type listed struct {
	dataset.File
	name      string // as the manifest spells it
	sequence  int64
	partition partition
	deletes   iceberg.DataFile // nil for a data file
}

// manifestReaders is how many manifests are read at a time: more than the cores, for the latency of an object store.
const manifestReaders = 8

// readManifests returns a snapshot's data files in path order, and its delete files.
func (r *reader) readManifests(ctx context.Context, s *snapshot) (data, deletes []listed, err error) {
	manifests, err := r.readList(s)
	if err != nil {
		return nil, nil, err
	}
	files := make([][]listed, len(manifests))
	err = parallel.For(ctx, manifestReaders, len(manifests), func(_ context.Context, _, i int) (err error) {
		files[i], err = r.readManifest(manifests[i])
		return err
	})
	for i, manifest := range manifests {
		if manifest.ManifestContent() == iceberg.ManifestContentData {
			data = append(data, files[i]...)
		} else {
			deletes = append(deletes, files[i]...)
		}
	}
	slices.SortStableFunc(data, func(a, b listed) int { return strings.Compare(a.Path, b.Path) })
	return data, deletes, err
}

func (r *reader) readList(s *snapshot) (manifests []iceberg.ManifestFile, err error) {
	switch {
	case s.KeyID != "":
		return nil, sqlerr.Unsupported("encrypted Iceberg tables")
	case s.ManifestList == "":
		return nil, sqlerr.Unsupported("Iceberg snapshots without a manifest list")
	}
	path, err := r.locate(s.ManifestList)
	if err != nil {
		return nil, err
	}
	err = r.Read(path, func(file *bufio.Reader) (err error) {
		manifests, err = iceberg.ReadManifestList(file)
		return err
	})
	return manifests, err
}

func (r *reader) readManifest(manifest iceberg.ManifestFile) (files []listed, err error) {
	if len(manifest.KeyMetadata()) > 0 {
		return nil, sqlerr.Unsupported("encrypted Iceberg tables")
	}
	spec, err := r.spec(int(manifest.PartitionSpecID()))
	if err != nil {
		return nil, err
	}
	path, err := r.locate(manifest.FilePath())
	if err != nil {
		return nil, err
	}
	err = r.Read(path, func(file *bufio.Reader) error {
		entries, err := iceberg.NewManifestReader(manifest, file)
		if err != nil {
			return err
		}
		defer func() { _ = entries.Close() }() // It was only read.
		for {
			entry, err := entries.ReadEntry()
			if errors.Is(err, io.EOF) {
				return checkCount(manifest, len(files))
			}
			if err == nil && entry.Status() != iceberg.EntryStatusDELETED {
				var file listed
				file, err = r.list(entry, spec)
				files = append(files, file)
			}
			if err != nil {
				return err
			}
		}
	})
	return files, err
}

// checkCount notices a manifest that was cut between two blocks. Version 1 need not count files.
func checkCount(manifest iceberg.ManifestFile, files int) error {
	if files < int(manifest.AddedDataFiles())+int(manifest.ExistingDataFiles()) {
		return errors.New("it has fewer files than its manifest list says")
	}
	return nil
}

func (r *reader) list(entry iceberg.ManifestEntry, spec *spec) (l listed, err error) {
	file := entry.DataFile()
	l = listed{name: file.FilePath(), sequence: max(entry.SequenceNum(), 0), partition: spec.partitionOf(file)}
	switch format := strings.ToUpper(string(file.FileFormat())); {
	case len(file.KeyMetadata()) > 0:
		return l, sqlerr.Unsupported("encrypted Iceberg tables")
	case format != "PARQUET" && !isVector(file):
		return l, sqlerr.Unsupported("Iceberg's %s files, such as %s", format, l.name)
	}
	l.Size = file.FileSizeBytes()
	if l.Path, err = r.locate(l.name); err != nil {
		return l, err
	}
	if file.ContentType() != iceberg.EntryContentData {
		l.deletes = file
		return l, nil
	}
	l.Entry = &dataset.Entry{Rows: file.Count(), Summaries: r.summarize(file)}
	return l, r.notePartition(&l)
}

func (r *reader) summarize(file iceberg.DataFile) (summaries dataset.Summaries) {
	lower, upper, nulls := file.LowerBoundValues(), file.UpperBoundValues(), file.NullValueCounts()
	for place, field := range r.columns.fields {
		at := r.columns.stored[place].At
		if field.Type.IsNested() {
			continue
		}
		count, counted := nulls[int(at.ID)]
		known := parquet.Statistics{NoNulls: counted && count == 0, AllNulls: counted && count == file.Count()}
		least, hasLeast := decodeBound(lower[int(at.ID)], field.Type)
		greatest, hasGreatest := decodeBound(upper[int(at.ID)], field.Type)
		known.Bounded, known.Min, known.Max = hasLeast && hasGreatest && !at.UUID, least, greatest
		summaries = summaries.With(place, field.Type, known)
	}
	return summaries
}
