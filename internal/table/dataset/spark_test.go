package dataset

import (
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/value/types"
)

// The answers in this file are those that Spark gave, in the .slt files beside the tables.

func TestEveryScalarTypeFromSpark(t *testing.T) {
	const schema = "id:int,flag:boolean,i8:tinyint,i16:smallint,i32:int,i64:bigint,f32:float,f64:double," +
		"d9:decimal(9,2),d18:decimal(18,4),d25:decimal(25,4),d38:decimal(38,10),s:string,bin:binary,day:date,ts:timestamp,ntz:timestamp_ntz"
	const lowest = "2|0|-128|-32768|-2147483648|-9223372036854775808|-Inf|-Inf|-9999999.99|-99999999999999.9999|-99999999999999.9999|" +
		"-9999999999999999999999999999.9999999999|||1969-12-31|1969-12-31 23:59:59.999999|1969-12-31 23:59:59.999999"
	for _, folder := range []string{"int96", "micros", "millis", "legacy", "v2"} {
		r, err := read(t, sparkFiles+"types/"+folder, reading{}, 2)
		if err != nil || r.schema != schema || len(r.rows) != 5 {
			t.Fatalf("%s: got %s, %v", folder, &r, err)
		}
		want := lowest
		if folder == "millis" {
			want = strings.Replace(want, "59.999999", "59.999", 1)
		}
		if r.rowText(1) != want || r.rowText(3) != "4"+strings.Repeat("|NULL", 16) {
			t.Errorf("%s: got %s", folder, &r)
		}
	}
}

func TestPagesAndCodecsFromSpark(t *testing.T) {
	for _, c := range []struct {
		folders []string
		rows    int
		last    string
	}{
		{
			strings.Fields("pages/v1 pages/v2 codecs/gzip codecs/lz4 codecs/lz4_raw codecs/snappy codecs/uncompressed codecs/zstd"),
			3000, "2999|7|0|item-982|749.75|2128.99|-8218004730538113654",
		},
		{[]string{"pages/fallback_v1", "pages/fallback_v2"}, 4000, "3999|value-3999|3999011997"},
	} {
		first, err := read(t, sparkFiles+c.folders[0], reading{}, 0)
		if err != nil || len(first.rows) != c.rows || first.rowText(c.rows-1) != c.last {
			t.Fatalf("%s: got %d rows, %v", c.folders[0], len(first.rows), err)
		}
		for _, folder := range c.folders {
			for _, batchRows := range []int{1, 2, 7, 0} {
				r, err := read(t, sparkFiles+folder, reading{}, batchRows)
				if err != nil || !slices.EqualFunc(r.rows, first.rows, slices.Equal) {
					t.Errorf("%s in batches of %d differs from %s: %v", folder, batchRows, c.folders[0], err)
				}
			}
		}
	}
}

func TestSchemasFromSpark(t *testing.T) {
	field := func(name string, kind types.Kind) types.Field { return types.Field{Name: name, Type: types.Of(kind)} }
	for _, c := range []struct {
		path    string
		options reading
		want    string
	}{
		{"empty", reading{}, "id:int,s:string,d9:decimal(9,2)"},
		{"evolved", reading{}, "id:int,name:string,batch:int; 1|one|1; 2|two|2; 3|NULL|3"},
		{"evolved", reading{MergeSchema: true}, "id:int,name:string,score:double,batch:int; 1|one|NULL|1; 2|two|2.5|2; 3|NULL|3.5|3"},
		{
			"evolved", reading{Schema: []types.Field{field("SCORE", types.Double), field("id", types.Int), field("absent", types.String)}},
			"SCORE:double,id:int,absent:string,batch:int; NULL|1|NULL|1; 2.5|2|NULL|2; 3.5|3|NULL|3",
		},
		{
			"widened", reading{Schema: []types.Field{field("id", types.Long), field("x", types.Double)}},
			"id:bigint,x:double,batch:int; 1|1.5|1; 5000000000|0.1|2",
		},
		{"widened", reading{MergeSchema: true}, "[CANNOT_MERGE_SCHEMAS]"},
		{"widened", reading{}, "[`id` is BIGINT in this file and INT in the table]"},
		{"partitioned/day=2024-01-01", reading{}, "id:int,tag:string,n:int; 3|a/b|20; 1|plain|1; 2|plain|1; 4|x=1:y|1"},
		{"partitioned/day=2024-01-02", reading{}, "id:int,tag:string,n:int; 5|50% off|NULL; 6|NULL|1; 7|NULL|1"},
		{"partitioned/day=2024-01-0*/tag=plain/n=1", reading{}, "id:int; 1; 2"},
	} {
		checkOutcome(t, sparkFiles+c.path, c.options, c.want)
	}
}
