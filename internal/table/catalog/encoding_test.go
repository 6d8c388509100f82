package catalog_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// The files are as warehouses of format 1 have them.
func TestADefinitionIsStoredAsEver(t *testing.T) {
	for _, name := range []string{"whole", "counted", "outside", "seen"} {
		stored, err := os.ReadFile(filepath.Join("testdata", name+".json"))
		if err != nil {
			t.Fatal(err)
		}
		definition, err := catalog.Decode(stored, syntax.ParseType)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		encoded, err := definition.Encode()
		if err != nil || !bytes.Equal(encoded, stored) {
			t.Errorf("%s: %v; got\n%s", name, err, encoded)
		}
	}
}

func TestADamagedDefinitionIsRefused(t *testing.T) {
	const disagree = "its parts do not agree"
	for parts, want := range map[string]string{
		`"kind": "OTHER"`: `unknown kind "OTHER"`,
		`"kind": "VIEW"`:  disagree,
		`"kind": "VIEW", "query": {"columns": []}`:                                    disagree,
		`"kind": "MANAGED", "query": {"columns": ["a"]}`:                              disagree,
		`"kind": "MANAGED", "partitionColumns": 1`:                                    disagree,
		`"kind": "MANAGED", "buckets": {"count": 0, "columns": [0]}`:                  disagree,
		`"kind": "MANAGED", "buckets": {"count": 2}`:                                  disagree,
		`"kind": "MANAGED", "buckets": {"count": 2, "columns": [0], "sortedBy": [1]}`: disagree,
		`"kind": "MANAGED", "statistics": {"columns": [{"column": 0}]}`:               disagree,
	} {
		text := `{"columns": [{"name": "a", "type": "int"}], ` + parts + "}"
		_, err := catalog.Decode([]byte(text), syntax.ParseType)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", parts, err, want)
		}
	}
}

func TestANameKeepsTheLevelsOfItsDatabase(t *testing.T) {
	parts := []string{"a.b", "", "C", "t"}
	name := catalog.NameOf(parts)
	if !slices.Equal(name.Parts(), parts) || name.String() != "a.b..C.t" {
		t.Errorf("got %q, which prints as %s", name.Parts(), name)
	}
}
