package render

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

const null = "<null>"

func testSchema() *arrow.Schema {
	return arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Float64}, {Name: "a,b", Type: arrow.BinaryTypes.String}}, nil)
}

func batchOf(rows ...[2]string) arrow.RecordBatch {
	field := arrow.Field{Type: arrow.BinaryTypes.String, Nullable: true}
	b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{field, field}, nil))
	for _, row := range rows {
		for i, value := range row {
			b.Field(i).(*array.StringBuilder).AppendValues([]string{value}, []bool{value != null})
		}
	}
	return b.NewRecordBatch()
}

func printed(t *testing.T, format Format, batches ...arrow.RecordBatch) string {
	t.Helper()
	var out strings.Builder
	p := New(format, &out, testSchema())
	for _, batch := range batches {
		if err := p.Print(batch); err != nil {
			t.Fatal(err)
		}
	}
	if err := p.Finish(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFormats(t *testing.T) {
	batches := []arrow.RecordBatch{
		batchOf([2]string{"1.0", ""}, [2]string{null, null}),
		batchOf([2]string{"-Infinity", "日本"}, [2]string{"1.0E10", "\"\n\x1b\xff"}),
	}
	for _, c := range []struct {
		format      Format
		want, empty string
	}{
		{TSV, "1.0\t\nNULL\tNULL\n-Infinity\t日本\n1.0E10\t\"\n\x1b\xff\n", ""},
		{CSV, "n,\"a,b\"\n1.0,\"\"\n,\n-Infinity,日本\n1.0E10,\"\"\"\n\x1b\xff\"\n", "n,\"a,b\"\n"},
		{JSON, `{"n":1.0,"a,b":""}
{"n":null,"a,b":null}
{"n":"-Infinity","a,b":"日本"}
{"n":1.0E10,"a,b":"\"\n\u001b` + "\uFFFD\"}\n", ""},
		{Table, `+-----------+-------------+
|         n | a,b         |
+-----------+-------------+
|       1.0 |             |
|      NULL | NULL        |
| -Infinity | 日本        |
|    1.0E10 | "\n\x1b\xff |
+-----------+-------------+
`, "+---+-----+\n| n | a,b |\n+---+-----+\n"},
	} {
		if got := printed(t, c.format, batches...); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.format, got, c.want)
		}
		if got := printed(t, c.format); got != c.empty {
			t.Errorf("%s without rows: got %q, want %q", c.format, got, c.empty)
		}
	}
}

func TestJSONStringsRoundTrip(t *testing.T) {
	for r := range rune(0x100) {
		var got string
		if err := json.Unmarshal(appendJSONString(nil, string(r)), &got); err != nil || got != string(r) {
			t.Errorf("%q: got %q, %v", r, got, err)
		}
	}
}

func TestJSONKeepsEveryByteOfBinary(t *testing.T) {
	var out strings.Builder
	fields := []arrow.Field{{Name: "a", Type: arrow.BinaryTypes.Binary}, {Name: "b", Type: arrow.BinaryTypes.Binary}}
	err := New(JSON, &out, arrow.NewSchema(fields, nil)).Print(batchOf([2]string{"\xff\x00", null}))
	if want := `{"a":"/wA=","b":null}` + "\n"; err != nil || out.String() != want {
		t.Errorf("got %q, %v, want %q", out.String(), err, want)
	}
}

func TestTableStreamsAndWidens(t *testing.T) {
	var out strings.Builder
	p := New(Table, &out, testSchema())
	if err := p.Print(batchOf(slices.Repeat([][2]string{{"1", "x"}}, heldRows)...)); err != nil || strings.Count(out.String(), "x") != heldRows {
		t.Fatalf("the first rows were held back (%v)", err)
	}
	out.Reset()
	long := strings.Repeat("y", 3*maxWidth)
	if err := p.Print(batchOf([2]string{"1", long})); err != nil {
		t.Fatal(err)
	}
	got := strings.Split(out.String(), "\n")
	if len(got) != 5 || len(got[1]) != len("| n |  |")+maxWidth || got[3] != "| 1 | "+long+" |" {
		t.Errorf("got\n%s", out.String())
	}
}

func BenchmarkPrint(b *testing.B) {
	batch := batchOf(slices.Repeat([][2]string{{"12345.678", "a value of middling length"}}, 4096)...)
	for _, format := range Formats() {
		b.Run(format, func(b *testing.B) {
			p := New(Format(format), io.Discard, testSchema())
			for b.Loop() {
				if err := p.Print(batch); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
