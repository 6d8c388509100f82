package lake_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/storage/s3/s3test"
)

func read(t *testing.T, path string) []byte {
	t.Helper()
	contents, err := os.ReadFile(strings.TrimPrefix(path, "file://"))
	must(t, err)
	return contents
}

// cutToHeader leaves an Avro file valid and without records. The marker that ends the file also ends its header.
func cutToHeader(t *testing.T, path string) {
	const markerBytes = 16
	contents := read(t, path)
	end := bytes.Index(contents, contents[len(contents)-markerBytes:]) + markerBytes
	write(t, strings.TrimPrefix(path, "file://"), contents[:end])
}

func TestIcebergCutManifestList(t *testing.T) {
	c := connect(t, engine.Options{})
	for total, want := range map[string]string{
		"total-data-files": "1 data files", "added-data-files": "1 data files", "total-records": "1 records",
	} {
		i := newIceberg(t)
		i.commit(i.data(nil, longs("k", 1, 1)))
		i.snapshots[0]["summary"] = object{total: "1", "operation": "append"}
		i.publish()
		c.gives(all(i), "1,NULL")
		cutToHeader(t, i.snapshots[0]["manifest-list"].(string))
		c.refuses(all(i), "should have "+want)
	}

	i := newIceberg(t)
	file := i.data(nil, longs("k", 1, 1, 2))
	i.commit(file)
	i.commit(i.deletePositions(nil, file, 0))
	i.snapshots[1]["summary"] = object{"total-data-files": "1", "total-delete-files": "1"}
	i.publish()
	c.gives(all(i), "2,NULL")
	i.snapshots[1]["manifest-list"] = i.snapshots[0]["manifest-list"] // It lacks only its last manifest.
	i.publish()
	c.refuses(all(i), "should have 1 delete files")
}

func TestIcebergCutManifest(t *testing.T) {
	i, c := newIceberg(t), connect(t, engine.Options{})
	i.commit(i.data(nil, longs("k", 1, 1)))
	cutToHeader(t, i.manifests[0].FilePath())
	c.refuses(all(i), "fewer files than its manifest list says")
}

func TestIcebergStaleFileSizes(t *testing.T) {
	server, c := s3test.Start(t), connect(t, engine.Options{})
	for _, size := range []int64{1, 100, 100_000} {
		i := newIceberg(t, column(1, "k", long))
		stale := func(content iceberg.ManifestEntryContent, values ...any) *iceberg.DataFileBuilder {
			path := i.newPath("data")
			parquettest.Of(longs("k", 1, values...)).Write(t, path)
			return i.entry(content, path, iceberg.ParquetFile, nil, int64(len(values)), size)
		}
		file := stale(iceberg.EntryContentData, 1, 2).Build()
		i.commit(file)
		i.commit(stale(iceberg.EntryContentEqDeletes, 1).EqualityFieldIDs([]int{1}).Build())
		c.givesOnACluster(all(i), "2")
		c.gives("SELECT * FROM iceberg.`"+upload(t, server, i.dir, fmt.Sprint(size))+"`", "2")

		parquettest.Of(longs("k", 1, 1, 2, 3)).Write(t, strings.TrimPrefix(file.FilePath(), "file://"))
		c.refuses(all(i), "and 3 rows, and its table's log says")
	}
}

func TestIcebergFollowsItsHint(t *testing.T) {
	i, c := newIceberg(t, column(1, "k", long)), connect(t, engine.Options{})
	var versions [][]byte
	for k := range 3 {
		i.commit(i.data(nil, longs("k", 1, k+1)))
		versions = append(versions, i.metadata())
	}
	published, err := filepath.Glob(filepath.Join(i.dir, "metadata", "*.json"))
	must(t, err)
	for _, test := range []struct{ names, hint, want string }{
		{"v1 v2 v3", "1", "3"},
		{"v1 v2 v4", "1", "2"},
		{"v7 v8 v9", "1", "3"},
		{"v1 v2 v3", "", "3"},
		{"v1 v2 00003-c", "2", "2"},
		{"00001-a 00002-b 00003-c", "2\n", "2"},
		{"00001-a 00002-b 00003-c", "00001-a", "1"},
		{"v1 v2 v3", "4", ""},
		{"00001-a 00002-b 00003-c", "00003-d.metadata.json", ""},
	} {
		for _, path := range published {
			must(t, os.Remove(path))
		}
		published = nil
		for n, name := range strings.Fields(test.names) {
			published = append(published, filepath.Join(i.dir, "metadata", name+".metadata.json"))
			write(t, published[n], versions[n])
		}
		write(t, filepath.Join(i.dir, "metadata", "version-hint.text"), []byte(test.hint))
		if sql := fmt.Sprint("SELECT max(k) FROM ", i); test.want == "" {
			c.refuses(sql, "lacks the metadata file that its version-hint.text names")
		} else {
			c.gives(sql, test.want)
		}
	}
}

func TestDeltaPassesOverADamagedCheckpoint(t *testing.T) {
	c := connect(t, engine.Options{})
	for want, damage := range map[string]func(d *deltaTable, path string, a object){
		"cut short": func(_ *deltaTable, path string, _ object) { write(t, path, read(t, path)[:100]) },
		"no protocol": func(_ *deltaTable, path string, _ object) {
			parquettest.Of(longs("other", 0, 1)).Write(t, path)
		},
		"_last_checkpoint counts 2": func(d *deltaTable, _ string, a object) {
			d.checkpoint(2, a)
			last := object{"version": 2, "numOfAddFiles": 2}
			d.writeActions(filepath.Join(d.dir, "_delta_log", "_last_checkpoint"), last)
		},
		"FILE_NOT_EXIST": func(d *deltaTable, path string, _ object) {
			must(t, os.Remove(path))
			d.writeActions(d.logFile(2, "checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json"),
				d.add("stray", object{}, longs("id", 0, 9)), object{"sidecar": object{"path": "gone.parquet"}})
		},
	} {
		d := newDelta(t)
		a, b := d.add("a", object{}, longs("id", 0, 1)), d.add("b", object{}, longs("id", 0, 2))
		d.start(a, d.add("old", object{}, longs("id", 0, 8)))
		d.commit(remove("old", nil))
		d.commit(b)
		d.checkpoint(2, a, b)
		d.commit(d.add("c", object{}, longs("id", 0, 3)))
		damage(d, d.logFile(2, "checkpoint.parquet"), a)
		c.gives(all(d), "1 2 3")

		must(t, os.Remove(d.logFile(0, "json")))
		c.refuses(all(d), want)
		d.checkpoint(1, a)
		c.gives(all(d), "1 2 3")
	}
}

func TestDeltaCutCommit(t *testing.T) {
	c := connect(t, engine.Options{})
	for _, metrics := range []object{
		{"num_added_files": 1, "num_removed_files": 1},
		{"numFiles": "2", "numOutputRows": "1"},
		nil,
	} {
		d := newDelta(t)
		d.start(d.add("a", object{}, longs("id", 0, 1)))
		info := object{"commitInfo": object{"operation": "WRITE", "operationMetrics": metrics}}
		b := d.add("b", object{}, longs("id", 0, 2))
		d.commit(info, b, remove("a", nil))
		want := "is cut short"
		if metrics == nil {
			d.writeActions(d.logFile(1, "crc"), object{"numFiles": 1, "tableSizeBytes": b["add"].(object)["size"]})
			want = "1.crc counts 1 of"
		}
		c.gives(all(d), "2")
		if metrics["numFiles"] == nil { // Spark's count may be one too high.
			d.writeActions(d.logFile(1, "json"), info, b)
			c.refuses(all(d), want)
		}
		d.writeActions(d.logFile(1, "json"))
		c.refuses(all(d), "is empty")
		if metrics != nil {
			d.writeActions(d.logFile(1, "json"), info)
			c.refuses(all(d), want)
		}
	}
}

// Each commit is read whole, and refused without its last line.
func TestDeltaCommitsOfEachOperationAreCounted(t *testing.T) {
	c := connect(t, engine.Options{})
	for _, test := range []struct {
		operation string
		metrics   object
		lines     string // a for an add, r for a remove, m for a schema
	}{
		{"OPTIMIZE", object{"numFilesAdded": 1, "numFilesRemoved": 1}, "ra"},
		{"RESTORE", object{"numRestoredFile": 1, "numRemovedFile": 1}, "ar"},
		{"DELETE", object{"numAddedFiles": "0", "numRemovedFiles": "1"}, "r"},
		{"TRUNCATE", object{"numRemovedFiles": "1"}, "r"},
		{"UPDATE", object{"numAddedFiles": "1", "numRemovedFiles": "1", "numUpdatedRows": "1"}, "ra"},
		{"WRITE", object{"numFiles": "2", "numOutputRows": "2"}, "aa"},
		{"WRITE", object{"numFiles": "3", "numOutputRows": "2"}, "aa"}, // One was empty.
		{"STREAMING UPDATE", object{"numAddedFiles": "2", "numOutputRows": "2"}, "aa"},
		{"REPLACE TABLE AS SELECT", object{"numFiles": "1", "numOutputRows": "1"}, "ra"},
		{"MERGE", object{"numTargetFilesAdded": "1", "numTargetFilesRemoved": "1", "numOutputRows": "1"}, "ra"},
		{"MERGE", object{"numTargetFilesAdded": "1", "numTargetFilesRemoved": "1", "numOutputRows": "1"}, "ar"},
		{"ADD COLUMNS", nil, "m"},
	} {
		d := newDelta(t)
		d.start(d.add("old", object{}, longs("id", 0, 1)))
		lines := []object{{"commitInfo": object{"operation": test.operation, "operationMetrics": test.metrics}}}
		for i, kind := range test.lines {
			lines = append(lines, map[rune]object{
				'a': d.add(fmt.Sprint(i), object{"stats": `{"numRecords":1}`}, longs("id", 0, 2)),
				'r': remove("old", nil),
				'm': d.metadata(object{}, deltaField("id", "long", nil), deltaField("s", "string", nil)),
			}[kind])
		}
		d.commit(lines...)
		rows := 1 + strings.Count(test.lines, "a") - strings.Count(test.lines, "r")
		c.gives(fmt.Sprint("SELECT count(*) FROM ", d), fmt.Sprint(rows))
		d.writeActions(d.logFile(1, "json"), lines[:len(lines)-1]...)
		c.refuses(all(d), "is cut short")
	}
}

// Each commit is version 2, and replaces a file by another of one row.
func TestDeltaMetricsThatCountTooManyAreNoDamage(t *testing.T) {
	c := connect(t, engine.Options{})
	for name, test := range map[string]struct {
		operation   string
		metrics     object
		readVersion int
		isBlind     bool
		isCut       bool
	}{
		"an empty file for each task": {
			operation: "WRITE", readVersion: 1, metrics: object{"numFiles": "8", "numOutputRows": "1"},
		},
		"tasks that ran twice": {
			operation: "UPDATE", readVersion: 1, metrics: object{"numAddedFiles": "1", "numUpdatedRows": "2"},
		},
		"a merge that started again": {
			operation: "MERGE", readVersion: 1,
			metrics: object{"numTargetFilesAdded": "3", "numTargetFilesRemoved": "3", "numOutputRows": "3"},
		},
		"a file that another commit removed first": {operation: "OPTIMIZE", metrics: object{"numRemovedFiles": "2"}},
		"a vector that another commit made full":   {operation: "DELETE", metrics: object{"numDeletionVectorsAdded": "1"}},
		"the files of a conversion's source": {
			operation: "CONVERT", readVersion: 1, metrics: object{"numConvertedFiles": "3"},
		},

		"no commit came between": {
			operation: "OPTIMIZE", readVersion: 1, metrics: object{"numRemovedFiles": "2"}, isCut: true,
		},
		"an append has no conflicts": {
			operation: "WRITE", isBlind: true, metrics: object{"numFiles": "2", "numOutputRows": "2"}, isCut: true,
		},
		"delta-rs drops no action": {operation: "OPTIMIZE", metrics: object{"numFilesRemoved": 2}, isCut: true},
	} {
		t.Log(name)
		d := newDelta(t)
		d.start()
		d.commit(d.add("old", object{}, longs("id", 0, 1)))
		info := object{
			"operation": test.operation, "operationMetrics": test.metrics,
			"readVersion": test.readVersion, "isBlindAppend": test.isBlind,
		}
		added := d.add("new", object{"stats": `{"numRecords":1}`}, longs("id", 0, 2))
		d.commit(object{"commitInfo": info}, added, remove("old", nil))
		if test.isCut {
			c.refuses(all(d), "is cut short")
		} else {
			c.gives(all(d), "2")
		}
	}
}

func TestDeltaChecksumsAndMetricsMakeUpForEachOther(t *testing.T) {
	c := connect(t, engine.Options{})
	d := newDelta(t)
	a := d.add("a", object{}, longs("id", 0, 1))
	d.start(a)
	size := a["add"].(object)["size"]
	info := func(metrics object) object {
		return object{"commitInfo": object{"operation": "DELETE", "operationMetrics": metrics}}
	}

	// A deletion vector changes neither the number of files nor their bytes.
	d.commit(info(object{"numDeletionVectorsAdded": "1"}))
	d.writeActions(d.logFile(1, "crc"), object{"numFiles": 1, "tableSizeBytes": size})
	c.refuses(all(d), "it has 0 deletion vectors")
	d.writeActions(d.logFile(1, "json"), info(nil))
	d.writeActions(d.logFile(1, "crc"), object{"numFiles": 1, "tableSizeBytes": size, "numDeletedRecordsOpt": 1})
	c.refuses(all(d), "has 0 deleted rows")

	d.writeActions(d.logFile(1, "json"), info(object{"numRemovedFiles": "1"}))
	d.writeActions(d.logFile(1, "crc"))
	c.refuses(all(d), "it has 0 removed files")

	// A later writer keeps no checksums.
	d.writeActions(d.logFile(1, "json"), info(nil))
	d.writeActions(d.logFile(1, "crc"), object{"numFiles": 0, "tableSizeBytes": 0})
	d.commit(d.add("b", object{}, longs("id", 0, 2)))
	c.refuses(all(d), "version 1 has 1 files")
	d.writeActions(d.logFile(1, "json"), info(nil), remove("a", nil))
	c.gives(all(d), "2")
}

func TestDeltaCutJSONCheckpoint(t *testing.T) {
	c := connect(t, engine.Options{})
	d := newDelta(t)
	a := d.add("a", object{}, longs("id", 0, 1))
	d.start(a)
	const suffix = "checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json"
	d.writeActions(d.logFile(0, suffix), protocol("v2Checkpoint"), d.metadata(object{}, deltaField("id", "long", nil)))
	last := filepath.Join(d.dir, "_delta_log", "_last_checkpoint")
	d.writeActions(last, object{"version": 0, "size": 3})
	c.gives(all(d), "1")

	must(t, os.Remove(d.logFile(0, "json")))
	c.refuses(all(d), "has 2 actions, and _last_checkpoint counts 3")
	described := object{"path": filepath.Base(d.logFile(0, suffix)), "sidecarFiles": []object{{"path": "s.parquet"}}}
	d.writeActions(last, object{"version": 0, "size": 2, "v2Checkpoint": described})
	c.refuses(all(d), "has 0 sidecars")
}
