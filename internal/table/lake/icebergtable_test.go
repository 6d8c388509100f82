package lake_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/apache/iceberg-go"

	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
)

// An icebergTable writes metadata by hand, and manifests with iceberg-go. A snapshot's id is its sequence number.
type icebergTable struct {
	t         *testing.T
	dir       string
	version   int
	extra     object // of the metadata
	schemas   []*iceberg.Schema
	specs     []iceberg.PartitionSpec
	manifests []iceberg.ManifestFile
	snapshots []object
	files     int
}

func column(id int, name string, of iceberg.Type) iceberg.NestedField {
	return iceberg.NestedField{ID: id, Name: name, Type: of}
}

var (
	long = iceberg.Int64Type{}
	text = iceberg.StringType{}
)

// newIceberg returns a table without partitions. Without fields, it has the number k (1) and the string v (2).
func newIceberg(t *testing.T, fields ...iceberg.NestedField) *icebergTable {
	table := &icebergTable{t: t, dir: t.TempDir(), version: 2, extra: object{}}
	if fields == nil {
		fields = []iceberg.NestedField{column(1, "k", long), column(2, "v", text)}
	}
	table.evolve(fields...)
	table.partitionBy(0, nil)
	return table
}

func (i *icebergTable) String() string { return "iceberg.`" + i.dir + "`" }

func (i *icebergTable) evolve(fields ...iceberg.NestedField) {
	i.schemas = append(i.schemas, iceberg.NewSchema(len(i.schemas), fields...))
}

// partitionBy starts a spec of one field or, without a transform, of none.
func (i *icebergTable) partitionBy(source int, transform iceberg.Transform) {
	var fields []iceberg.PartitionField
	if transform != nil {
		fields = append(fields, iceberg.PartitionField{SourceIDs: []int{source}, FieldID: 1000 + len(i.specs), Name: "p", Transform: transform})
	}
	i.specs = append(i.specs, iceberg.NewPartitionSpecID(len(i.specs), fields...))
}

func (i *icebergTable) newPath(kind string) string {
	i.files++
	return filepath.Join(i.dir, kind, fmt.Sprint(i.files))
}

func (i *icebergTable) entry(
	content iceberg.ManifestEntryContent, path string, format iceberg.FileFormat, partition any, rows, size int64,
) *iceberg.DataFileBuilder {
	id := len(i.specs) - 1
	file, err := iceberg.NewDataFileBuilder(i.specs[id], content, "file://"+path, format, map[int]any{1000 + id: partition}, nil, nil, rows, size)
	must(i.t, err)
	return file
}

// file writes a Parquet file of the latest spec, in row groups.
func (i *icebergTable) file(
	content iceberg.ManifestEntryContent, partition any, groups ...[]parquettest.Chunk,
) *iceberg.DataFileBuilder {
	path, rows := i.newPath("data"), 0
	for _, group := range groups {
		rows += len(group[0].Values)
	}
	return i.entry(content, path, iceberg.ParquetFile, partition, int64(rows),
		parquettest.File{Groups: groups}.Write(i.t, path))
}

func (i *icebergTable) data(partition any, chunks ...parquettest.Chunk) iceberg.DataFile {
	return i.file(iceberg.EntryContentData, partition, chunks).Build()
}

func (i *icebergTable) deleteKeys(partition any, ids []int, chunks ...parquettest.Chunk) iceberg.DataFile {
	return i.file(iceberg.EntryContentEqDeletes, partition, chunks).EqualityFieldIDs(ids).Build()
}

// deletePositions takes a data file and a position in turn.
func (i *icebergTable) deletePositions(partition any, pairs ...any) iceberg.DataFile {
	var names, positions []any
	for ; len(pairs) > 0; pairs = pairs[2:] {
		names, positions = append(names, pairs[0].(iceberg.DataFile).FilePath()), append(positions, pairs[1])
	}
	return i.file(iceberg.EntryContentPosDeletes, partition, []parquettest.Chunk{texts("file_path", 2147483546, names...), longs("pos", 2147483545, positions...)}).Build()
}

func (i *icebergTable) writeManifest(id int64, file iceberg.DataFile) iceberg.ManifestFile {
	content := iceberg.ManifestContentData
	if file.ContentType() != iceberg.EntryContentData {
		content = iceberg.ManifestContentDeletes
	}
	var out bytes.Buffer
	w, err := iceberg.NewManifestWriter(i.version, &out, i.specs[file.SpecID()], i.schemas[len(i.schemas)-1], id,
		iceberg.WithManifestWriterContent(content))
	must(i.t, err)
	must(i.t, w.Add(iceberg.NewManifestEntry(iceberg.EntryStatusADDED, &id, nil, nil, file)))
	must(i.t, w.Close())
	path := i.newPath("metadata")
	write(i.t, path, out.Bytes())
	manifest, err := w.ToManifestFile("file://"+path, int64(out.Len()), iceberg.WithManifestFileContent(content))
	must(i.t, err)
	return manifest
}

// commit adds a snapshot with the files, at as many seconds as its id.
func (i *icebergTable) commit(files ...iceberg.DataFile) {
	id := int64(len(i.snapshots) + 1)
	for _, file := range files {
		i.manifests = append(i.manifests, i.writeManifest(id, file))
	}
	var list bytes.Buffer
	must(i.t, iceberg.WriteManifestList(i.version, &list, id, nil, &id, 0, i.manifests))
	path := i.newPath("metadata")
	write(i.t, path, list.Bytes())
	var err error
	i.manifests, err = iceberg.ReadManifestList(&list) // with their sequence numbers
	must(i.t, err)
	i.snapshots = append(i.snapshots, object{"snapshot-id": id, "timestamp-ms": 1000 * id, "manifest-list": "file://" + path, "schema-id": len(i.schemas) - 1})
	i.publish()
}

func (i *icebergTable) metadata() json.RawMessage {
	m := object{
		"format-version": i.version, "location": "file://" + i.dir, "schemas": i.schemas, "current-schema-id": len(i.schemas) - 1,
		"partition-specs": i.specs, "snapshots": i.snapshots, "snapshot-log": i.snapshots, "current-snapshot-id": -1,
	}
	if len(i.snapshots) > 0 {
		m["current-snapshot-id"] = len(i.snapshots)
	}
	for key, value := range i.extra {
		m[key] = value
	}
	return json.RawMessage(toJSON(i.t, m))
}

func (i *icebergTable) publish() (path string) {
	i.files++
	path = filepath.Join(i.dir, "metadata", fmt.Sprintf("%05d-a.metadata.json", i.files))
	write(i.t, path, i.metadata())
	return path
}
