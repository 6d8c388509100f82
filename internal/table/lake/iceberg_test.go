package lake_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table/dv"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/storage/s3/s3test"
)

func all(table fmt.Stringer, clauses ...string) string {
	return fmt.Sprint("SELECT * FROM ", table, " ", strings.Join(clauses, " "))
}

func TestIcebergSnapshots(t *testing.T) {
	i, c := newIceberg(t), connect(t, engine.Options{})
	empty := i.publish()
	c.gives(all(i), "")
	i.commit(i.data(nil, longs("k", 1, 1), texts("v", 2, "a")))
	// v is dropped, k is renamed to v, and a new column takes the name k.
	i.evolve(column(3, "k", text), column(1, "v", long))
	i.extra["refs"] = object{"then": object{"snapshot-id": 1, "type": "tag"}, "side": object{"snapshot-id": 1, "type": "branch"}}
	i.commit(i.data(nil, texts("k", 3, "b"), longs("v", 1, 2)))

	c.gives(all(i), "NULL,1 b,2")
	c.planHas("(Iceberg snapshot 2)")
	c.gives(all(i, "VERSION AS OF 1"), "1,a")
	c.gives(all(i, "VERSION AS OF 'then'"), "1,a")
	c.gives(all(i, "VERSION AS OF 'side'"), "NULL,1")
	c.gives(all(i, "TIMESTAMP AS OF '1970-01-01 00:00:01.999'"), "1,a")
	c.gives("CREATE TEMP VIEW old USING iceberg OPTIONS (path '"+i.dir+"', 'as-of-timestamp' 1000)", "")
	c.gives("SELECT * FROM old", "1,a")
	c.refuses(all(i, "VERSION AS OF 3"), "no snapshot 3")
	c.refuses(all(i, "VERSION AS OF 'other'"), "no branch or tag")
	c.refuses(all(i, "TIMESTAMP AS OF '1970-01-01'"), "no snapshot as early")
	c.refuses("SELECT * FROM parquet.`"+i.dir+"/data`", "write "+i.String())
	must(t, c.session.AddTable(t.Context(), "folder", i.dir))
	must(t, c.session.AddTable(t.Context(), "file", empty))
	c.gives("SELECT (SELECT count(*) FROM folder), (SELECT count(*) FROM file)", "2,0")

	moved := filepath.Join(t.TempDir(), "moved")
	must(t, os.Rename(i.dir, moved))
	c.gives("SELECT v FROM iceberg.`file://"+moved+"/`", "1 2")
}

func TestIcebergFindsCurrentMetadata(t *testing.T) {
	i, c := newIceberg(t), connect(t, engine.Options{})
	put := func(name string, contents []byte) { write(t, filepath.Join(i.dir, "metadata", name), contents) }
	empty := i.metadata()
	i.commit(i.data(nil, longs("k", 1, 1)))
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write(i.metadata())
	must(t, err)
	must(t, w.Close())
	put("v9.metadata.json", empty)
	put("v10.gz.metadata.json", zipped.Bytes())
	put("12345678-0000-4000-8000-000000000000.metadata.json", empty) // not committed
	put("version-hint.text", []byte("9"))
	c.gives(all(i), "1,NULL")
	put("00010-b.metadata.json", empty)
	c.refuses(all(i), "only a catalog knows")
	put("version-hint.text", []byte("00010-b\n"))
	c.gives(all(i), "")
	c.refuses("SELECT * FROM iceberg.`"+t.TempDir()+"`", "not an Iceberg table")
}

func TestIcebergColumns(t *testing.T) {
	inner := func(fields ...iceberg.NestedField) iceberg.Type { return &iceberg.StructType{FieldList: fields} }
	withDefault := column(6, "d", long)
	withDefault.InitialDefault = int64(1<<53 + 1)
	i := newIceberg(t, column(1, "s", inner(column(3, "x", long), column(2, "z", long), column(4, "y", long))), column(5, "u", iceberg.UUIDType{}), withDefault)
	c := connect(t, engine.Options{})
	id := parquettest.Chunk{Element: parquettest.FixedLeaf("u", 16, &format.UUIDType{}), Values: []any{"\x00\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d\x0e\xff"}}
	id.Element.FieldID = 5
	i.version = 3
	i.commit(i.data(nil, append([]parquettest.Chunk{id}, pair("old", 1, longs("x", 2, 10), longs("y", 3, 20))...)...))
	c.gives(all(i, "WHERE u > '0'"), "{20, 10, null},00010203-0405-0607-0809-0a0b0c0d0eff,9007199254740993")

	i.commit(i.data(nil, append([]parquettest.Chunk{longs("d", 0, 5)}, pair("first", 0, longs("a", 0, 1), longs("y", 0, 2))...)...))
	c.refuses(all(i), "no field ids")
	i.extra["properties"] = object{"schema.name-mapping.default": `[{"field-id": 6, "names": ["d"]},
		{"field-id": 1, "names": ["s", "first"], "fields": [{"field-id": 3, "names": ["x", "a"]}]}]`}
	i.publish()
	c.gives(all(i, "WHERE d = 5"), "{1, null, null},NULL,5")

	i.evolve(iceberg.NestedField{ID: 7, Name: "r", Type: long, Required: true})
	i.publish()
	c.refuses(all(i), "never NULL")
	i.evolve(column(8, "at", iceberg.TimeType{}))
	i.publish()
	c.refuses(all(i), "Iceberg type time, which `at` has")
}

func TestIcebergPartitionFieldWithAListOfSources(t *testing.T) {
	i := newIceberg(t)
	i.partitionBy(2, iceberg.IdentityTransform{})
	i.extra["partition-specs"] = []object{{"spec-id": 1, "fields": []object{{"field-id": 1001, "source-ids": []int{2}, "transform": "identity"}}}}
	i.commit(i.data("a", longs("k", 1, 1)))
	connect(t, engine.Options{}).gives(all(i), "1,a")
}

func TestIcebergRefusesByName(t *testing.T) {
	i, c := newIceberg(t), connect(t, engine.Options{})
	i.commit(i.entry(iceberg.EntryContentData, i.dir+"/a.orc", iceberg.OrcFile, nil, 1, 1).Build())
	c.refuses(all(i), "ORC files")
	i.manifests = nil
	i.commit(i.entry(iceberg.EntryContentData, i.dir+"/a", iceberg.ParquetFile, nil, 1, 1).KeyMetadata([]byte{1}).Build())
	c.refuses(all(i), "encrypted")
	i.extra["format-version"] = 4
	i.publish()
	c.refuses(all(i), "format version 4")
}

func TestIcebergDeletes(t *testing.T) {
	i, c := newIceberg(t), connect(t, engine.Options{Testing: engine.Testing{BatchRows: 2}})
	i.partitionBy(2, iceberg.IdentityTransform{})
	a := i.file(iceberg.EntryContentData, "a", []parquettest.Chunk{longs("k", 1, 1, 2, 3)}, []parquettest.Chunk{longs("k", 1, 4, nil)}).Build()
	a2, b := i.data("a", longs("k", 1, 5, 6)), i.data("b", longs("k", 1, 1, 2, nil))
	// Positions apply within their commit, and keys only to those before.
	i.commit(a, a2, b, i.deletePositions("a", a, 3, a2, 0), i.deleteKeys("b", []int{1}, longs("k", 1, 1)))
	c.givesOnACluster(all(i), "1,a 1,b 2,a 2,b 3,a 6,a NULL,a NULL,b")

	i.commit(i.deleteKeys("a", []int{1}, longs("k", 1, 2, nil, 7)), i.data("a", longs("k", 1, 2, 7)))
	c.gives(all(i), "1,a 1,b 2,a 2,b 3,a 6,a 7,a NULL,b")
	c.gives(fmt.Sprint("SELECT count(*) FROM ", i), "8")

	i.partitionBy(0, nil)
	i.commit(i.deleteKeys(nil, []int{2, 1}, longs("k", 1, 1, 7, 6), texts("v", 2, "b", "a", "b")))
	c.givesOnACluster(all(i), "1,a 2,a 2,b 3,a 6,a NULL,b")
	failEachCall(t, all(i, "WHERE v = 'b'"), "2,b NULL,b")

	i.evolve(column(2, "v", text))
	i.publish()
	c.givesOnACluster(all(i), "a a a a b b")
	c.gives(all(i, "VERSION AS OF 1 WHERE v = 'a' AND k > 2"), "3,a 6,a")
}

func TestIcebergDeletesByAFieldOfAStruct(t *testing.T) {
	i := newIceberg(t, column(1, "s", &iceberg.StructType{FieldList: []iceberg.NestedField{column(2, "x", long), column(3, "y", long)}}))
	i.commit(i.data(nil, pair("s", 1, longs("x", 2, 1, 2), longs("y", 3, 10, 20))...))
	i.commit(i.deleteKeys(nil, []int{3}, pair("s", 1, longs("x", 2, 9), longs("y", 3, 20))...))
	connect(t, engine.Options{}).gives(all(i), "{1, 10}")
}

func TestIcebergDeletionVector(t *testing.T) {
	i := newIceberg(t)
	i.version = 3
	a := i.data(nil, longs("k", 1, 0, 1, 2, 3))
	i.commit(a, i.data(nil, longs("k", 1, 4, 5)))
	rows := dv.NewRoaringPositionBitmap()
	rows.SetRange(1, 3)
	blob, err := dv.SerializeDV(rows)
	must(t, err)
	path := i.newPath("data")
	write(t, path, append([]byte("PFA1"), blob...))
	i.commit(i.entry(iceberg.EntryContentPosDeletes, path, iceberg.PuffinFile, nil, 2, int64(4+len(blob))).
		ReferencedDataFile(a.FilePath()).ContentOffset(4).ContentSizeInBytes(int64(len(blob))).Build())
	connect(t, engine.Options{}).gives(fmt.Sprint("SELECT k FROM ", i), "0 3 4 5")
}

// The keys take more than the whole budget.
func TestIcebergManyEqualityDeletes(t *testing.T) {
	const keys, groups = 4000, 10
	i := newIceberg(t)
	key := func(n int) any { return fmt.Sprintf("%0999d", n) }
	rows := func(values ...int) iceberg.DataFile {
		k, v := longs("k", 1), texts("v", 2)
		for _, n := range values {
			k.Values, v.Values = append(k.Values, int64(n)), append(v.Values, key(n))
		}
		return i.data(nil, k, v)
	}
	i.commit(rows(0, 1, 2, 39_999, 40_000, 40_001, 79_998, 80_000))
	var lists []iceberg.DataFile
	for group := range groups {
		even := texts("v", 2)
		for n := range keys {
			even.Values = append(even.Values, key(2*(group*keys+n)))
		}
		even.PageRows = 500
		lists = append(lists, i.deleteKeys(nil, []int{2}, even))
	}
	i.commit(append(lists, rows(2))...)
	connect(t, engine.Options{Memory: 32 << 20}).gives(fmt.Sprint("SELECT k FROM ", i), "1 2 39999 40001 80000")
}

// Each case has a file that the filter needs, and one that it does not and that is not there.
func TestIcebergPrunes(t *testing.T) {
	c := connect(t, engine.Options{})
	price := iceberg.DecimalTypeOf(9, 2)
	annotated := func(physical format.Type, annotation format.LogicalTypeValue, value any) parquettest.Chunk {
		chunk := parquettest.Chunk{Element: parquettest.Leaf("k", physical, annotation), Values: []any{value}}
		chunk.Element.FieldID = 1
		return chunk
	}
	day := annotated(format.Int32, &format.DateType{}, int32(19_782)) // 2024-02-29
	instant := annotated(format.Int64, &format.TimestampType{
		IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}},
	}, int64(19_783*86400e6-1))
	const lastMicro = "k >= TIMESTAMP '2024-02-29 23:59:59.999999' AND k < TIMESTAMP '2024-03-01'"
	for _, test := range []struct {
		of            iceberg.Type
		transform     iceberg.Transform
		chunk         parquettest.Chunk
		wanted, other any
		filter        string
	}{
		{long, iceberg.IdentityTransform{}, longs("k", 1, 5), int64(5), nil, "k = 5"},
		{long, iceberg.TruncateTransform{Width: 10}, longs("k", 1, -1), int64(-10), int64(0), "k = -1"},
		{text, iceberg.TruncateTransform{Width: 2}, texts("k", 1, "abé"), "ab", "ac", "k = 'abé'"},
		{iceberg.DateType{}, iceberg.YearTransform{}, day, int32(54), int32(55), "k = DATE '2024-02-29'"},
		{iceberg.DateType{}, iceberg.MonthTransform{}, day, int32(649), int32(650), "k = DATE '2024-02-29'"},
		{iceberg.TimestampTzType{}, iceberg.DayTransform{}, instant, int32(19_782), int32(19_783), lastMicro},
		{iceberg.TimestampTzType{}, iceberg.HourTransform{}, instant, int32(19_783*24 - 1), int32(19_783*24 - 2), lastMicro},
		// The specification gives the hashes 2017239379, 1210000089 and -500754589.
		{long, iceberg.BucketTransform{NumBuckets: 1000}, longs("k", 1, 34), int32(379), int32(1), "k = 34"},
		{text, iceberg.BucketTransform{NumBuckets: 1000}, texts("k", 1, "iceberg"), int32(89), int32(1), "k IN ('iceberg')"},
		{price, iceberg.BucketTransform{NumBuckets: 1000},
			annotated(format.Int32, &format.DecimalType{Precision: 9, Scale: 2}, int32(1420)),
			int32((1<<31 - 500754589) % 1000), int32(1), "k = CAST(14.20 AS DECIMAL(9, 2))"},
		{long, iceberg.BucketTransform{NumBuckets: 4}, longs("k", 1, nil), nil, int32(1), "k IS NULL"},
	} {
		i := newIceberg(t, column(1, "k", test.of))
		i.partitionBy(1, test.transform)
		i.commit(i.data(test.wanted, test.chunk), i.entry(iceberg.EntryContentData, i.dir+"/gone", iceberg.ParquetFile, test.other, 1, 9).Build())
		c.gives(fmt.Sprint("SELECT count(*) FROM ", i, " WHERE ", test.filter), "1")
	}

	i := newIceberg(t)
	bound := map[int][]byte{1: binary.LittleEndian.AppendUint32(nil, 1<<32-7)} // -7, from when k was an int
	i.commit(i.data(nil, longs("k", 1, 1)), i.entry(iceberg.EntryContentData, i.dir+"/gone", iceberg.ParquetFile, nil, 5, 9).
		LowerBoundValues(bound).UpperBoundValues(bound).NullValueCounts(map[int]int64{1: 0, 2: 5}).Build())
	c.gives(all(i, "WHERE k > -7 OR k IS NULL OR v = 'a'"), "1,NULL")
	c.refuses(all(i, "WHERE k = -7"), "FILE_NOT_EXIST")
}

func TestTablesInAnObjectStore(t *testing.T) {
	server, c := s3test.Start(t), connect(t, engine.Options{})
	i, d := newIceberg(t), newDelta(t)
	file := i.data(nil, longs("k", 1, 1, 2, 3))
	i.commit(file, i.deletePositions(nil, file, 0))
	d.start(d.add("p=a b%/f", object{}, longs("id", 0, 1, 2)))
	for name, dir := range map[string]string{"i": i.dir, "d": d.dir} {
		url := upload(t, server, dir, name)
		server.Put(name+"_$folder$", nil)
		must(t, os.RemoveAll(dir))
		must(t, c.session.AddTable(t.Context(), name, url))
	}
	c.gives("SELECT k FROM i JOIN d ON k = id", "2")
	c.refuses("SELECT * FROM parquet.`s3://"+s3test.Bucket+"/i/data`", "Iceberg table")
	c.refuses("SELECT * FROM parquet.`s3://"+s3test.Bucket+"/d`", "Delta Lake table")
}
