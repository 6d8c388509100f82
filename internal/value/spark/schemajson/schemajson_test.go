package schemajson

import (
	"reflect"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

func TestWhatIsFormattedIsParsed(t *testing.T) {
	counts := types.MapOf(types.Of(types.String), types.ArrayOf(types.Of(types.Long), false), true)
	text, err := Format(types.StructOf(types.Field{Name: "counts", Type: counts}))
	if err != nil {
		t.Fatal(err)
	}
	array := Type{Name: Array, IsObject: true, Parts: []Field{{Type: Type{Name: "long"}}}}
	entries := []Field{{Type: Type{Name: "string"}}, {Type: array, Nullable: true}}
	want := Type{Name: Struct, IsObject: true, Parts: []Field{
		{Name: "counts", Type: Type{Name: Map, IsObject: true, Parts: entries}, Metadata: map[string]any{}},
	}}
	if got, err := Parse(text); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s is read as %+v (%v)", text, got, err)
	}
}

func TestMalformedTypesAreRefused(t *testing.T) {
	for text, want := range map[string]sqlerr.Condition{
		`{`:                                 sqlerr.InvalidSchemaParseError,
		`7`:                                 sqlerr.InvalidJSONDataType,
		`{"type": "array"}`:                 sqlerr.InvalidJSONDataType,
		`{"type": "map", "keyType": "int"}`: sqlerr.InvalidJSONDataType,
		`{"type": "struct"}`:                sqlerr.InvalidJSONDataType,
		`{"type": "struct", "fields": [1]}`: sqlerr.InvalidJSONDataType,
	} {
		if _, err := Parse(text); !sqlerr.Is(err, want) {
			t.Errorf("%s: got %v, want %s", text, err, want.Name)
		}
	}
}
