package iceberg

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/table/dataset"
)

// A listed is a data file or a delete file of a snapshot.
type listed struct {
	dataset.File
	name      string // as the manifest spells it
	sequence  int64
	partition partition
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

// readManifest calls use with each live file of a manifest.
func (r *reader) readManifest(manifest iceberg.ManifestFile, use func(listed, iceberg.DataFile) error) error {
	if len(manifest.KeyMetadata()) > 0 {
		return sqlerr.Unsupported("encrypted Iceberg tables")
	}
	spec, err := r.spec(int(manifest.PartitionSpecID()))
	if err != nil {
		return err
	}
	path, err := r.locate(manifest.FilePath())
	if err != nil {
		return err
	}
	pin, err := r.Pin(path)
	if err != nil {
		return err
	}
	var files int64
	return r.ReadPinned(pin, func(contents *bufio.Reader) error {
		entries, err := iceberg.NewManifestReader(manifest, contents)
		if err != nil {
			return err
		}
		defer func() { _ = entries.Close() }() // It was only read.
		for {
			entry, err := entries.ReadEntry()
			switch {
			case errors.Is(err, io.EOF):
				return checkWhole(manifest, files, pin.Object().Size)
			case err != nil:
				return err
			case entry.Status() == iceberg.EntryStatusDELETED:
				continue
			}
			file, err := r.list(entry, spec)
			if err != nil {
				return err
			}
			files++
			if err := use(file, entry.DataFile()); err != nil {
				return err
			}
		}
	})
}

// checkWhole notices a manifest that was cut between two blocks. Its length counts only where version 1 does
// not count its files, since tools that move a table rewrite the paths in its manifests and leave the lengths stale.
func checkWhole(manifest iceberg.ManifestFile, files, size int64) error {
	added := int64(manifest.AddedDataFiles())
	existing := int64(manifest.ExistingDataFiles())
	switch {
	case files < max(added, 0)+max(existing, 0):
		return errors.New("it has fewer files than its manifest list says")
	case (added < 0 || existing < 0) && size < manifest.Length():
		return errors.New("it is shorter than its manifest list says")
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
	l.Path, err = r.locate(l.name)
	return l, err
}

func (r *reader) summarize(file iceberg.DataFile) (summaries dataset.Summaries) {
	lower := file.LowerBoundValues()
	upper := file.UpperBoundValues()
	nulls := file.NullValueCounts()
	for index, field := range r.columns.fields {
		at := r.columns.stored[index].At
		if field.Type.IsNested() {
			continue
		}
		count, counted := nulls[int(at.ID)]
		known := format.Statistics{NoNulls: counted && count == 0, AllNulls: counted && count == file.Count()}
		least, hasLeast := decodeBound(lower[int(at.ID)], field.Type)
		greatest, hasGreatest := decodeBound(upper[int(at.ID)], field.Type)
		known.Bounded = hasLeast && hasGreatest && !at.UUID
		known.Min = least
		known.Max = greatest
		summaries = summaries.With(index, field.Type, known)
	}
	return summaries
}
