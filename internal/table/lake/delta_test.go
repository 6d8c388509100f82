package lake_test

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/storagetest"
)

// A deltaTable writes a log by hand.
type deltaTable struct {
	t       *testing.T
	dir     string
	version int
}

func newDelta(t *testing.T) *deltaTable { return &deltaTable{t: t, dir: t.TempDir()} }

func (d *deltaTable) String() string { return "delta.`" + d.dir + "`" }

func (d *deltaTable) logFile(version int, suffix string) string {
	return filepath.Join(d.dir, "_delta_log", fmt.Sprintf("%020d.%s", version, suffix))
}

func (d *deltaTable) writeActions(path string, actions ...object) {
	var lines []byte
	for _, action := range actions {
		lines = append(lines, toJSON(d.t, action)+"\n"...)
	}
	write(d.t, path, lines)
}

func (d *deltaTable) commit(actions ...object) {
	d.writeActions(d.logFile(d.version, "json"), actions...)
	d.version++
}

func deltaField(name string, of any, notes object) object {
	return object{"name": name, "type": of, "nullable": true, "metadata": notes}
}

func (d *deltaTable) metadata(more object, fields ...object) object {
	more["schemaString"], more["format"] = toJSON(d.t, object{"type": "struct", "fields": fields}), object{"provider": "parquet"}
	return object{"metaData": more}
}

func protocol(features ...string) object {
	return object{"protocol": object{"minReaderVersion": 3, "readerFeatures": features}}
}

// start commits a table of one number, id.
func (d *deltaTable) start(actions ...object) {
	d.commit(append(actions, protocol("deletionVectors", "v2Checkpoint"), d.metadata(object{}, deltaField("id", "long", nil)))...)
}

func (d *deltaTable) add(name string, more object, chunks ...parquettest.Chunk) object {
	more["path"], more["size"] = strings.NewReplacer("%", "%25", " ", "%20").Replace(name), parquettest.Of(chunks...).Write(d.t, filepath.Join(d.dir, name))
	return object{"add": more}
}

// checkpoint writes a classic checkpoint of a table that was made with start.
func (d *deltaTable) checkpoint(version int, adds ...object) {
	leaf := func(name string, of format.Type) parquettest.Node {
		return parquettest.Node{Element: parquettest.Leaf(name, of, nil)}
	}
	files, metadata, protocols := make([]any, 1+len(adds)), make([]any, 1+len(adds)), make([]any, 1+len(adds))
	metadata[0] = []any{d.metadata(object{}, deltaField("id", "long", nil))["metaData"].(object)["schemaString"]}
	protocols[0] = []any{int32(1)}
	for i, add := range adds {
		files[1+i] = []any{add["add"].(object)["path"], add["add"].(object)["size"]}
	}
	parquettest.Of(slices.Concat(
		parquettest.Shred(parquettest.Group("add", nil, leaf("path", format.ByteArray), leaf("size", format.Int64)),
			files...),
		parquettest.Shred(parquettest.Group("metaData", nil, leaf("schemaString", format.ByteArray)), metadata...),
		parquettest.Shred(parquettest.Group("protocol", nil, leaf("minReaderVersion", format.Int32)), protocols...),
	)...).Write(d.t, d.logFile(version, "checkpoint.parquet"))
}

func remove(path string, vector any) object {
	return object{"remove": object{"path": path, "deletionVector": vector}}
}

func TestDeltaVersions(t *testing.T) {
	d, c := newDelta(t), connect(t, engine.Options{})
	d.start()
	d.commit(d.add("a b%.parquet", object{}, longs("id", 0, 1, 2)), d.add("c", object{}, longs("id", 0, 3)))
	d.commit(remove("a%20b%25.parquet", nil), d.metadata(object{}, deltaField("id", "long", nil), deltaField("s", "string", nil)),
		d.add("d", object{}, longs("id", 0, 4), texts("s", 0, "x")))
	for version := range 3 {
		at := time.Date(2024, 1, 1+version, 0, 0, 0, 0, time.UTC)
		must(t, os.Chtimes(d.logFile(version, "json"), at, at))
	}
	c.gives(fmt.Sprint("SELECT * FROM ", d), "3,NULL 4,x")
	c.planHas("(Delta version 2)")
	c.gives(fmt.Sprint("SELECT count(*) FROM ", d, " VERSION AS OF 0"), "0")
	c.gives(fmt.Sprint("SELECT t.* FROM ", d, " FOR SYSTEM_VERSION AS OF '1' AS t"), "1 2 3")
	c.gives(fmt.Sprint("SELECT * FROM ", d, " TIMESTAMP AS OF '2024-01-02 23:00:00' t"), "1 2 3")
	c.gives(fmt.Sprint("SELECT id FROM ", d, " TIMESTAMP AS OF DATE '2024-01-02' + 1"), "3 4")
	c.gives(fmt.Sprint("SELECT id FROM ", d, " VERSION AS OF 1 EXCEPT SELECT id FROM ", d), "1 2")
	c.gives("CREATE TEMP VIEW old USING delta OPTIONS (path '"+d.dir+"', versionAsOf 1)", "")
	c.gives("SELECT * FROM old", "1 2 3")
	must(t, c.session.AddTable(t.Context(), "now", d.dir))
	c.gives("SELECT id FROM now", "3 4")

	c.refuses(fmt.Sprint("SELECT * FROM ", d, " VERSION AS OF 3"), "its latest is 2")
	c.refuses(fmt.Sprint("SELECT * FROM ", d, " VERSION AS OF 1.5"), "PARSE_SYNTAX_ERROR")
	c.refuses(fmt.Sprint("SELECT * FROM ", d, " TIMESTAMP AS OF '2023-01-01'"), "no commit as early")
	c.refuses(fmt.Sprint("SELECT * FROM ", d, " TIMESTAMP AS OF '2025-01-01'"), "after the last commit")
	c.refuses(fmt.Sprint("SELECT * FROM ", d, " TIMESTAMP AS OF 'soon'"), "INVALID_TIME_TRAVEL_TIMESTAMP_EXPR")
	c.refuses("SELECT * FROM now VERSION AS OF 1", "TIME_TRAVEL")
	c.refuses("CREATE TEMP VIEW v USING delta OPTIONS (path '"+d.dir+"', readChangeFeed true)", "option readchangefeed")
	c.refuses("CREATE TEMP VIEW v USING delta OPTIONS (path '"+d.dir+"', versionAsOf 1, timestampAsOf '2024-01-02')", "more than one")
	c.refuses("SELECT * FROM parquet.`"+d.dir+"/c`", "write "+d.String())
	c.refuses("SELECT * FROM delta.`"+t.TempDir()+"`", "not a Delta Lake table")
	c.refuses("SELECT * FROM delta.`"+d.dir+"/none`", "PATH_NOT_FOUND")

	d.commit(object{"commitInfo": object{"inCommitTimestamp": time.Date(2024, 2, 1, 0, 0, 0, 0, time.UTC).UnixMilli()}}, remove("c", nil))
	c.gives(fmt.Sprint("SELECT id FROM ", d, " TIMESTAMP AS OF '2024-02-01'"), "4")
	must(t, os.Remove(d.logFile(1, "json")))
	c.refuses(fmt.Sprint("SELECT * FROM ", d), "commit 1 is gone")
}

func TestDeltaTableOfTheWarehouse(t *testing.T) {
	d, c := newDelta(t), connect(t, engine.Options{})
	d.start(d.add("a", object{}, longs("id", 0, 1)))
	c.gives("CREATE TABLE t USING delta LOCATION '"+d.dir+"'", "")
	d.commit(remove("a", nil), d.add("b", object{}, longs("id", 0, 2)))
	c.gives("SELECT * FROM spark_catalog.default.t", "2")
	for _, name := range []string{"t", "default.T", "spark_catalog.default.t"} {
		c.gives("SELECT t.id FROM "+name+" VERSION AS OF 0", "1")
	}
	c.refuses("WITH t AS (SELECT 1) SELECT * FROM t VERSION AS OF 0", "TIME_TRAVEL")
	c.refuses("SELECT * FROM parquet.`"+d.dir+"` VERSION AS OF 0", "TIME_TRAVEL")
	c.refuses("SELECT * FROM other VERSION AS OF 0", "TABLE_OR_VIEW_NOT_FOUND")
	c.refuses("INSERT INTO t VALUES (3)", "does not support")
	c.refuses("CREATE TABLE inside USING parquet LOCATION '"+d.dir+"/in' AS SELECT 1 AS id", "Delta Lake table")
	c.gives("DROP TABLE t", "")
	c.gives(fmt.Sprint("SELECT * FROM ", d), "2")
}

func TestDeltaCheckpoints(t *testing.T) {
	d, c := newDelta(t), connect(t, engine.Options{})
	leaf := func(chunk parquettest.Chunk) parquettest.Node { return parquettest.Node{Element: chunk.Element} }
	adds := func(name string, id int) parquettest.File {
		size := d.add(name, object{}, longs("id", 0, id))["add"].(object)["size"]
		return parquettest.Of(parquettest.Shred(parquettest.Group("add", nil, leaf(texts("path", 0)), leaf(longs("size", 0))), []any{name, size}, nil)...)
	}
	metadata := d.metadata(object{}, deltaField("id", "long", nil))
	head := parquettest.Of(slices.Concat(
		parquettest.Shred(parquettest.Group("metaData", nil, leaf(texts("schemaString", 0))), []any{metadata["metaData"].(object)["schemaString"]}, nil),
		parquettest.Shred(parquettest.Group("protocol", nil, parquettest.Node{Element: parquettest.Leaf("minReaderVersion", format.Int32, nil)}), nil, []any{int32(1)}),
	)...)
	head.Write(t, d.logFile(5, "checkpoint.0000000001.0000000002.parquet"))
	adds("a", 1).Write(t, d.logFile(5, "checkpoint.0000000002.0000000002.parquet"))
	d.version = 6
	d.commit(d.add("b", object{}, longs("id", 0, 2)))
	head.Write(t, d.logFile(6, "checkpoint.0000000001.0000000002.parquet")) // Its other part never came.
	c.gives(fmt.Sprint("SELECT * FROM ", d), "1 2")
	c.gives(fmt.Sprint("SELECT * FROM ", d, " VERSION AS OF 5"), "1")
	c.refuses(fmt.Sprint("SELECT * FROM ", d, " VERSION AS OF 4"), "cannot be rebuilt")

	adds("c", 3).Write(t, filepath.Join(d.dir, "_delta_log", "_sidecars", "s.parquet"))
	d.writeActions(d.logFile(9, "checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json"),
		protocol("v2Checkpoint"), metadata, object{"sidecar": object{"path": "s.parquet"}}, d.add("e", object{}, longs("id", 0, 5)))
	c.gives(fmt.Sprint("SELECT * FROM ", d), "3 5")
}

func TestDeltaColumnMapping(t *testing.T) {
	for mode, want := range map[string]string{"name": "1,{10, 20},7", "id": "2,{20, 10},7"} {
		d, c := newDelta(t), connect(t, engine.Options{})
		mapped := func(name string, of any, physical string, id int) object {
			return deltaField(name, of, object{"delta.columnMapping.physicalName": physical, "delta.columnMapping.id": id})
		}
		inner := object{"type": "struct", "fields": []object{mapped("x", "long", "c4", 4), mapped("y", "long", "c5", 5)}}
		// Names and ids disagree, to show which counts.
		chunks := append(pair("c3", 3, longs("c4", 5, 10), longs("c5", 4, 20)), longs("c1", 9, 1), longs("a", 1, 2))
		d.commit(protocol("columnMapping"), d.add("f", object{"partitionValues": object{"c2": "7"}}, chunks...),
			d.metadata(object{"partitionColumns": []string{"p"}, "configuration": object{"delta.columnMapping.mode": mode}},
				mapped("a", "long", "c1", 1), mapped("s", inner, "c3", 3), mapped("p", "integer", "c2", 2)))
		c.gives(fmt.Sprint("SELECT * FROM ", d), want)
		if d.commit(d.add("g", object{}, longs("c1", 0, 3))); mode == "id" {
			c.refuses(fmt.Sprint("SELECT * FROM ", d), "no field ids")
		} else {
			c.gives(fmt.Sprint("SELECT * FROM ", d, " WHERE p IS NULL"), "3,NULL,NULL")
		}
	}
}

// framedVector returns a deletion vector as a file has it.
func framedVector(t *testing.T, rows ...uint64) []byte {
	bitmap, err := roaring64.BitmapOf(rows...).ToBytes()
	must(t, err)
	bitmap = append(binary.LittleEndian.AppendUint32(nil, 1681511377), bitmap...)
	return binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32(nil, uint32(len(bitmap))), bitmap...),
		crc32.ChecksumIEEE(bitmap))
}

func sequence(from, to int) (values []any) {
	for n := from; n < to; n++ {
		values = append(values, n)
	}
	return values
}

func TestDeltaDeletionVectors(t *testing.T) {
	d, c := newDelta(t), connect(t, engine.Options{Testing: engine.Testing{BatchRows: 4}})
	file := parquettest.File{Groups: [][]parquettest.Chunk{{longs("id", 0, sequence(0, 10)...)}, {longs("id", 0, sequence(10, 30)...)}}}
	size := file.Write(t, filepath.Join(d.dir, "f"))
	add := func(vector any) object {
		return object{"add": object{"path": "f", "size": size, "deletionVector": vector}}
	}
	missing := fmt.Sprint("SELECT id FROM range(30) EXCEPT ALL SELECT id FROM ", d)
	d.start(add(nil))

	// This vector and the next one's name are the examples of the protocol.
	inline := object{"storageType": "i", "pathOrInlineDv": "wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L", "sizeInBytes": 40, "cardinality": 6}
	d.commit(add(inline), remove("f", nil))
	c.givesOnACluster(missing, "11 18 29 3 4 7")

	first, second := framedVector(t, 5), framedVector(t, 0, 1, 2, 3, 9, 10)
	path := filepath.Join(d.dir, "ab", "deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin")
	write(t, path, slices.Concat([]byte{1}, first, second))
	stored := object{"storageType": "u", "pathOrInlineDv": "ab^-aqEH.-t@S}K{vb[*k^", "offset": 1 + len(first), "sizeInBytes": len(second) - 8, "cardinality": 6}
	d.commit(remove("f", inline), add(stored))
	c.givesOnACluster(missing, "0 1 10 2 3 9")
	c.gives(fmt.Sprint("SELECT count(*) FROM ", d), "24")
	c.gives(fmt.Sprint("SELECT count(*) FROM ", d, " VERSION AS OF 0"), "30")

	// A writer copies chunks that reach it whole, and these must not.
	out := filepath.Join(t.TempDir(), "out")
	c.write(fmt.Sprint("SELECT * FROM ", d), out)
	c.gives("SELECT count(*), min(id) FROM parquet.`"+out+"`", "24,4")

	d.commit(remove("f", stored), add(object{"storageType": "p", "pathOrInlineDv": "file:" + path, "offset": 1, "sizeInBytes": len(first) - 8, "cardinality": 1}))
	c.gives(missing, "5")
	write(t, path, slices.Concat([]byte{1}, framedVector(t, 30)))
	c.refuses(missing, "deletes row 30 of a file of 30 rows")
	first[len(first)-5]++
	write(t, path, slices.Concat([]byte{1}, first))
	c.refuses(missing, "checksum")
	write(t, path, []byte{1})
	c.refuses(missing, "deletion vector is damaged")
}

func TestDeltaStatisticsPrune(t *testing.T) {
	d, c := newDelta(t), connect(t, engine.Options{})
	stats := func(least, greatest object) object {
		return object{"stats": toJSON(t, object{"numRecords": 1, "minValues": least, "maxValues": greatest, "nullCount": object{"id": 0}})}
	}
	at := instant("at", time.UnixMicro(1_000_000_001_500_999))
	cut := object{"id": 1, "s": "abc", "at": "2001-09-09T01:46:41.500Z"}
	far := object{"id": 9, "s": "z", "at": "1970-01-01T00:00:00.000Z"}
	d.commit(protocol(), d.metadata(object{}, deltaField("id", "long", nil), deltaField("s", "string", nil), deltaField("at", "timestamp", nil)),
		d.add("near", stats(cut, cut), longs("id", 0, 1), texts("s", 0, "abcdef"), at), d.add("far", stats(far, far), longs("id", 0, 9)))
	must(t, os.Remove(filepath.Join(d.dir, "far")))
	for _, filter := range []string{"id < 5", "id IN (1, 2) OR id IS NULL", "s = 'abcdef'", "at > TIMESTAMP '2001-09-09 01:46:41.5005'"} {
		c.gives(fmt.Sprint("SELECT id FROM ", d, " WHERE ", filter), "1")
		c.planHas("Skipped: 1")
	}
	c.refuses(fmt.Sprint("SELECT id FROM ", d), "FILE_NOT_EXIST")
}

func instant(name string, at time.Time) parquettest.Chunk {
	micros := &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	return parquettest.Chunk{Element: parquettest.Leaf(name, format.Int64, micros), Values: []any{at.UnixMicro()}}
}

func TestDeltaStatisticsLackTheSecondsOfAnOffset(t *testing.T) {
	c := connect(t, engine.Options{})
	for written, meant := range map[string]time.Time{
		"1850-01-01T01:00:00.000+00:53": time.Date(1850, 1, 1, 0, 6, 32, 0, time.UTC),  // +00:53:28
		"1971-06-01T00:00:00.000-00:44": time.Date(1971, 6, 1, 0, 44, 30, 0, time.UTC), // -00:44:30
	} {
		d, bound := newDelta(t), object{"at": written}
		d.commit(protocol(), d.metadata(object{}, deltaField("at", "timestamp", nil)),
			d.add("f", object{"stats": toJSON(t, object{"minValues": bound, "maxValues": bound})}, instant("at", meant)))
		c.gives(all(d, "WHERE at = TIMESTAMP '"+meant.Format(time.DateTime)+"'"), meant.Format(time.DateTime))
	}
}

func TestDeltaTimesInCommitsOutrankThoseOfFiles(t *testing.T) {
	d, c := newDelta(t), connect(t, engine.Options{})
	month := func(n time.Month) time.Time { return time.Date(2024, n, 1, 0, 0, 0, 0, time.UTC) }
	d.start(object{"commitInfo": "any JSON"}, d.add("a", object{}, longs("id", 0, 1)))
	d.commit(object{"commitInfo": object{}})
	must(t, os.Chtimes(d.logFile(0, "json"), month(1), month(1)))
	must(t, os.Chtimes(d.logFile(1, "json"), month(2), month(2)))
	c.gives(all(d, "TIMESTAMP AS OF '2024-02-01'"), "1")

	d.commit(d.add("b", object{}, longs("id", 0, 2))) // Its file was copied here long after.
	for _, n := range []time.Month{4, 6} {
		d.commit(object{"commitInfo": object{"inCommitTimestamp": month(n).UnixMilli()}}, d.add(n.String(), object{}, longs("id", 0, int(n))))
	}
	for at, want := range map[string]string{"2024-03-15": "1", "2024-04-01": "1 2 4", "2024-05-15": "1 2 4", "2024-06-01": "1 2 4 6"} {
		c.gives(all(d, "TIMESTAMP AS OF '"+at+"'"), want)
	}
	c.refuses(all(d, "TIMESTAMP AS OF '2024-06-02'"), "after the last commit")
}

func TestDeltaRemovesAFileByAnySpelling(t *testing.T) {
	d, c := newDelta(t), connect(t, engine.Options{})
	d.start(d.add("kept", object{}, longs("id", 0, 1)))
	for _, schemes := range [][2]string{{"", "file:"}, {"file://", ""}, {"file:", "file://"}} {
		add := d.add("a b", object{}, longs("id", 0, 2))
		add["add"].(object)["path"] = schemes[0] + d.dir + "/a%20b"
		d.commit(add)
		c.gives(all(d), "1 2")
		d.commit(remove(schemes[1]+d.dir+"/a%20b", nil))
		c.gives(all(d), "1")
	}
}

func TestDeltaEmptyPartitionValueIsNull(t *testing.T) {
	d, c := newDelta(t), connect(t, engine.Options{})
	required := deltaField("p", "string", nil)
	required["nullable"] = false
	d.commit(protocol(), d.metadata(object{"partitionColumns": []string{"p"}}, deltaField("id", "long", nil), required),
		d.add("a", object{"partitionValues": object{"p": ""}}, longs("id", 0, 1)), d.add("b", object{"partitionValues": object{"p": "x"}}, longs("id", 0, 2)))
	c.gives(all(d, "WHERE p IS NULL"), "1,NULL")
	c.gives(fmt.Sprint("SELECT id FROM range(3) WHERE string(id) NOT IN (SELECT p FROM ", d, ")"), "")
	out := filepath.Join(t.TempDir(), "out")
	c.write(all(d), out)
	c.gives("SELECT * FROM parquet.`"+out+"`", "1,NULL 2,x")
}

func TestDeltaRefusesByName(t *testing.T) {
	c := connect(t, engine.Options{})
	for want, actions := range map[string]func(*deltaTable) object{
		"feature typeWidening": func(*deltaTable) object { return protocol("timestampNtz", "typeWidening") },
		"reader version 4":     func(*deltaTable) object { return object{"protocol": object{"minReaderVersion": 4}} },
		"type variant":         func(d *deltaTable) object { return d.metadata(object{}, deltaField("v", "variant", nil)) },
		"type char(3)": func(d *deltaTable) object {
			return d.metadata(object{}, deltaField("s", "string", object{"__CHAR_VARCHAR_TYPE_STRING": "char(3)"}))
		},
		"collations": func(d *deltaTable) object {
			return d.metadata(object{}, deltaField("s", "string", object{"__COLLATIONS": object{"s": "spark.UTF8_LCASE"}}))
		},
		"storage type \"x\"": func(d *deltaTable) object {
			return d.add("f", object{"deletionVector": object{"storageType": "x"}}, longs("id", 0, 1))
		},
	} {
		d := newDelta(t)
		d.start()
		d.commit(actions(d))
		c.refuses(fmt.Sprint("SELECT * FROM ", d), want)
	}
}

// failEachCall checks that no failing call to the store changes an answer.
func failEachCall(t *testing.T, sql, want string) {
	for n := 1; ; n++ {
		store := storagetest.FailNth(storage.Local{}, n)
		got, err := connect(t, engine.Options{Store: store}).try(sql)
		if err == nil && got != want || store.OpenFiles() != 0 || err != nil && !store.Failed() {
			t.Errorf("call %d: got %s, %v, with %d files open; want %s", n, got, err, store.OpenFiles(), want)
		}
		if !store.Failed() {
			return
		}
	}
}

func TestDeltaSurvivesFailingCalls(t *testing.T) {
	d, vector := newDelta(t), framedVector(t, 0)
	write(t, filepath.Join(d.dir, "v"), append([]byte{1}, vector...))
	d.start(d.add("a", object{}, longs("id", 0, 7)))
	d.commit(remove("a", nil), d.add("b", object{
		"deletionVector": object{"storageType": "p", "pathOrInlineDv": d.dir + "/v", "offset": 1, "sizeInBytes": len(vector) - 8, "cardinality": 1},
	}, longs("id", 0, 1, 2)))
	failEachCall(t, fmt.Sprint("SELECT * FROM ", d), "2")
}
