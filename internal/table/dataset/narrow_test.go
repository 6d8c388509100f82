package dataset

import (
	"reflect"
	"testing"

	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
)

func TestNarrowedFieldsKeepTheirIDs(t *testing.T) {
	a, b := types.Field{Name: "a", Type: types.Of(types.Int)}, types.Field{Name: "b", Type: types.Of(types.Int)}
	whole, narrow := types.ArrayOf(types.StructOf(a, b), true), types.ArrayOf(types.StructOf(b), true)
	at := func(fields ...format.Locator) format.Locator {
		return format.Locator{ID: 1, Parts: []format.Locator{{ID: 2, Parts: fields}}}
	}
	both := at(format.Locator{ID: 3}, format.Locator{ID: 4})
	table := &Table{
		Fields: []types.Field{{Name: "plain", Type: whole}, {Name: "defaulted", Type: whole}},
		Snapshot: &Snapshot{
			Columns: []Column{{At: both, Default: types.Value{Null: true}}, {At: both, Default: nested.Of(whole)}},
		},
	}
	got := table.Narrow(0, narrow).(*Table).Narrow(1, narrow).(*Table)
	if !got.Fields[0].Type.Equal(narrow) || !reflect.DeepEqual(got.column(0).At, at(format.Locator{ID: 4})) {
		t.Errorf("got %s at %+v", got.Fields[0].Type, got.column(0).At)
	}
	if !got.Fields[1].Type.Equal(whole) {
		t.Errorf("a field with a default became %s", got.Fields[1].Type)
	}
	if !table.Fields[0].Type.Equal(whole) || !reflect.DeepEqual(table.column(0).At, both) {
		t.Error("the first table was changed")
	}
}
