package arrowin_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/value/arrowin"
	"github.com/dovetail/dovetail/internal/value/arrowout"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func read(stream []byte, fields []types.Field) ([][]types.Value, error) {
	budget := memory.NewBudget(64 << 20)
	defer budget.Trim()
	account := budget.NewAccount("test")
	defer account.Close()
	columns := make([][]types.Value, len(fields))
	return columns, arrowin.Read(stream, fields, vector.NewArena(account), func(b *vector.Batch) error {
		vectors, err := b.LoadAll(nil)
		for i, v := range vectors {
			for row := range b.Len {
				columns[i] = append(columns[i], v.Value(row))
			}
		}
		return err
	})
}

func TestEveryTypeComesBackFromArrow(t *testing.T) {
	null, number := types.Value{Null: true}, types.Value{Int: -7}
	list := types.ArrayOf(types.Of(types.Int), true)
	pairs := types.MapOf(types.Of(types.String), list, true)
	point := types.StructOf(types.Field{Name: "m", Type: pairs, Nullable: true})
	var fields []types.Field
	var want [][]types.Value
	batch := &vector.Batch{Len: 3 * 2000} // more than one batch
	add := func(of types.Type, v types.Value) {
		fields, want = append(fields, types.Field{Type: of, Nullable: true}),
			append(want, slices.Repeat([]types.Value{v, null, v}, batch.Len/3))
		batch.Columns = append(batch.Columns, vector.FromValues(of, want[len(want)-1]...))
	}
	for _, kind := range []types.Kind{
		types.Byte, types.Short, types.Int, types.Long, types.Date, types.Timestamp, types.TimestampNTZ,
	} {
		add(types.Of(kind), number)
	}
	add(types.Of(types.Null), null)
	add(types.Of(types.Boolean), types.BoolValue(true))
	add(types.Of(types.Float), types.Value{Float: 0.5})
	add(types.Of(types.Double), types.Value{Float: 0.1})
	add(types.Of(types.String), types.Value{Str: "é"})
	add(types.Of(types.Binary), types.Value{Str: "\x00\xff"})
	add(types.DecimalOf(5, 2), number)
	add(types.DecimalOf(30, 2), types.Value{Wide: decimal.Int128{Hi: -2, Lo: 3}})
	add(types.IntervalOf(types.Year, types.Year), number)
	add(types.IntervalOf(types.Hour, types.Second), number)
	add(types.Of(types.CalendarInterval),
		types.Value{Wide: datetime.CalendarInterval{Months: -1, Days: 2, Micros: 3}.Pack()})
	add(point, nested.Of(point, nested.Of(pairs, types.Value{Str: "a"}, nested.Of(list, number, null), types.Value{Str: "b"}, null)))

	var stream bytes.Buffer
	schema := arrowout.Schema(fields)
	if err := arrowout.Copy(schema, batch, ipc.NewWriter(&stream, ipc.WithSchema(schema)).Write); err != nil {
		t.Fatal(err)
	}
	got, err := read(stream.Bytes(), fields)
	if err != nil {
		t.Fatal(err)
	}
	for i, field := range fields {
		if !slices.Equal(got[i], want[i]) {
			t.Errorf("%s came back as %v", field.Type, got[i][:3])
		}
	}

	if _, err := read(stream.Bytes()[:stream.Len()-100], fields); err == nil {
		t.Error("a stream that was cut short was read")
	}
	if _, err := read(stream.Bytes(), fields[1:]); err == nil {
		t.Error("a stream of other columns was read")
	}
	fields[0].Nullable = false
	if _, err := read(stream.Bytes(), fields); err == nil {
		t.Error("a NULL was read into a column that allows none")
	}
}

func TestANullWhereTheSchemaAllowsNoneIsNamed(t *testing.T) {
	points := func(nullable bool) types.Type {
		return types.ArrayOf(types.StructOf(types.Field{Name: "x", Type: types.Of(types.Int), Nullable: nullable}), true)
	}
	null, loose := types.Value{Null: true}, points(true)
	for want, point := range map[string]types.Value{"": null, "`c.element.x` has a NULL": nested.Of(loose.Fields[0].Type, null)} {
		var stream bytes.Buffer
		schema := arrowout.Schema([]types.Field{{Name: "c", Type: loose, Nullable: true}})
		batch := &vector.Batch{Len: 2, Columns: []vector.Column{vector.FromValues(loose, null, nested.Of(loose, point))}}
		if err := arrowout.Copy(schema, batch, ipc.NewWriter(&stream, ipc.WithSchema(schema)).Write); err != nil {
			t.Fatal(err)
		}
		_, err := read(stream.Bytes(), []types.Field{{Name: "c", Type: points(false), Nullable: true}})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}
