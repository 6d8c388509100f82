package lake_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
)

func notNull(field object) object {
	field["nullable"] = false
	return field
}

func TestNullInAColumnDeclaredNotNull(t *testing.T) {
	c := connect(t, engine.Options{})
	d := newDelta(t)
	d.commit(protocol(), d.metadata(object{}, notNull(deltaField("k", "long", nil))),
		d.add("a", object{}, longs("k", 0, 0, 1)))
	i := newIceberg(t, iceberg.NestedField{ID: 1, Name: "k", Type: long, Required: true})
	i.commit(i.data(nil, longs("k", 1, 0, 1)))
	queries := []string{"SELECT k FROM %s GROUP BY k", "SELECT k FROM %[1]s JOIN %[1]s USING (k)"}
	for _, query := range queries {
		c.gives(fmt.Sprintf(query, d), "0 1")
		c.gives(fmt.Sprintf(query, i), "0 1")
	}

	uncounted := parquettest.Of(longs("k", 0, slices.Repeat([]any{nil}, 16)...))
	uncounted.Edit = func(footer *format.FileMetaData) {
		footer.RowGroups[0].Columns[0].MetaData.Statistics = format.Statistics{NullCount: -1} // A zero would be written.
	}
	d.commit(object{"add": object{"path": "b", "size": uncounted.Write(t, filepath.Join(d.dir, "b"))}})
	i.commit(i.data(nil, longs("k", 1, 2, nil)))
	for _, query := range append(queries, "SELECT count(k) FROM %s") {
		c.refuses(fmt.Sprintf(query, d), "`k` has a NULL")
		c.refuses(fmt.Sprintf(query, i), "`k` has a NULL")
	}
	for _, test := range []string{"IS NULL", "IS NOT NULL"} {
		c.refuses(fmt.Sprint("SELECT count(*) FROM ", i, " WHERE k ", test), "`k` has a NULL")
		c.refuses(fmt.Sprint("SELECT count(*) FROM ", d, " WHERE k ", test), "`k` has a NULL")
		c.refuses(fmt.Sprint("SELECT count(*) FROM (SELECT * FROM ", d, " LIMIT 9) WHERE k ", test), "`k` has a NULL")
	}
}

func TestNullInAPartDeclaredNotNull(t *testing.T) {
	c, d := connect(t, engine.Options{}), newDelta(t)
	fields := []object{deltaField("x", "long", nil), notNull(deltaField("y", "long", nil))}
	inner := object{"type": "struct", "fields": fields}
	group := parquettest.Group("s", nil,
		parquettest.Node{Element: longs("x", 0).Element}, parquettest.Node{Element: longs("y", 0).Element})
	d.commit(protocol(), d.metadata(object{}, deltaField("s", inner, nil)),
		d.add("a", object{}, parquettest.Shred(group, []any{nil, int64(1)}, nil)...))
	c.gives(all(d), "NULL {null, 1}")

	d.commit(d.metadata(object{}, notNull(deltaField("s", inner, nil))))
	c.refuses(all(d), "`s` has a NULL")
	d.commit(remove("a", nil), d.add("b", object{}, pair("s", 0, longs("x", 0, 1), longs("y", 0, nil))...))
	c.refuses(fmt.Sprint("SELECT s.y FROM ", d, " GROUP BY 1"), "`s.y` has a NULL")
}

func TestIcebergNullPartitionOfARequiredColumn(t *testing.T) {
	i := newIceberg(t, iceberg.NestedField{ID: 1, Name: "k", Type: long, Required: true}, column(2, "v", text))
	i.partitionBy(1, iceberg.IdentityTransform{})
	i.commit(i.data(nil, texts("v", 2, "a")))
	connect(t, engine.Options{}).refuses(all(i), "`k` has a NULL")
}

func TestDeltaVoidColumns(t *testing.T) {
	c, d := connect(t, engine.Options{}), newDelta(t)
	inner := object{"type": "struct", "fields": []object{deltaField("x", "long", nil), deltaField("none", "void", nil)}}
	list := object{"type": "array", "elementType": "void", "containsNull": true}
	chunks := append(pair("s", 0, longs("x", 0, 2), longs("y", 0, 3)), longs("id", 0, 1))
	metadata := d.metadata(object{},
		deltaField("v", "void", nil), deltaField("id", "long", nil),
		deltaField("s", inner, nil), deltaField("l", list, nil))
	d.commit(protocol(), metadata, d.add("a", object{"stats": `{"numRecords": 1, "nullCount": {"v": 1}}`}, chunks...))
	c.givesOnACluster(all(d, "WHERE v IS NULL"), "NULL,1,{2, null},NULL")
	c.gives(fmt.Sprint("SELECT typeof(v), s.none, typeof(l) FROM ", d), "void,NULL,array<void>")
}
