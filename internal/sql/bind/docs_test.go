package bind

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/expr/analytic"
	"github.com/dovetail/dovetail/internal/expr/fn"
)

var update = flag.Bool("update", false, "rewrite docs/functions.md")

const referenceHead = `# Functions

<!-- Generated: go test ./internal/sql/bind -update -->

This page lists the SQL functions that dovetail has, and then
[those that it lacks](#sparks-functions-that-dovetail-lacks). Types, implicit casts and errors are those of Spark 4.1,
apart from a few [differences](spark-differences.md).

Unless its entry says otherwise, a scalar function returns NULL if any argument is NULL, and an aggregate function
skips NULLs.
`

func functionReference() string {
	page := referenceHead
	listed := []string{"case", "when", "cast", groupingFunction, groupingIDFunction, "range"} // These are syntax.
	functions := fn.Builtins()
	for _, section := range []struct {
		title string
		names []string
		doc   func(string) string
	}{
		{"Operators and scalar functions", functions.ScalarNames(), functions.Doc},
		{"Aggregate functions", functions.AggregateNames(), functions.Doc},
		{"Window functions", analytic.Names(), analytic.Doc},
		{
			"Generators",
			slices.Collect(maps.Keys(GeneratorDocs())),
			func(name string) string { return GeneratorDocs()[name] },
		},
	} {
		page += "\n## " + section.title + "\n\n| Name | Meaning |\n|---|---|\n" +
			referenceRows(section.names, section.doc)
		listed = append(listed, section.names...)
	}
	missing := slices.DeleteFunc(strings.Fields(sparkFunctions), func(name string) bool {
		return slices.Contains(listed, name)
	})
	page += "\n## Spark's functions that dovetail lacks\n\n"
	for line := range slices.Chunk(missing, 6) {
		page += "`" + strings.Join(line, "`, `") + "`,\n"
	}
	return strings.TrimSuffix(page, ",\n") + ".\n"
}

// referenceRows has one row for a function and its aliases.
func referenceRows(names []string, doc func(string) string) string {
	var rows strings.Builder
	sharing := map[string][]string{}
	for _, name := range names {
		sharing[doc(name)] = append(sharing[doc(name)], strings.ReplaceAll(name, "|", `\|`))
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		if all := sharing[doc(name)]; all != nil {
			fmt.Fprintf(&rows, "| `%s` | %s |\n", strings.Join(all, "`, `"),
				strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace(doc(name)))
			delete(sharing, doc(name))
		}
	}
	return rows.String()
}

func TestFunctionReferenceIsCurrent(t *testing.T) {
	const path = "../../../docs/functions.md"
	want := functionReference()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("docs/functions.md is out of date; run go test ./internal/sql/bind -update (%v)", err)
	}
}
