package settings

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/settings.md")

const pageFormat = `# Settings

<!-- Generated: go test ./internal/settings -update -->

Give a setting with 'SET key=value' or '--conf key=value'. 'SET key' shows one, 'SET' lists those given, and 'RESET key'
undoes one. Keys are case-sensitive. Listings hide a value if it or its key looks like a secret. Sizes are binary, as in
Spark: '64MB' is 64 MiB.

## Settings that dovetail acts on

The default depends on 'dovetail.planner'. '<derived>' follows from the memory budget and the cores; '<system>' is the
time zone of the machine, or 'TZ'. Any other 'dovetail.*' key is an error.

| Setting | Default under 'auto' | Default under 'spark' | Meaning |
|---|---|---|---|
%s
## Settings with one accepted value

These change the answers that Spark gives. dovetail implements the default, and refuses any other value. Names omit 'spark.sql.'.

| Value | Settings |
|---|---|
%s
Every other 'spark.sql.legacy.*' setting must be 'false', except those that cannot change an answer here, which begin with:
%s.

## All other settings

Any other key, such as 'spark.executor.memory', is kept and listed and has no effect.
`

func page() string {
	var acted, fixed strings.Builder
	for _, row := range table {
		fmt.Fprintf(&acted, "| `%s` | `%s` | `%s` | %s |\n", row.name, row.auto, row.spark, row.meaning)
	}
	for _, p := range pins {
		value := "`" + p.value + "`"
		if p.value == unset {
			value = "not set"
		}
		fmt.Fprintf(&fixed, "| %s | `%s` |\n", value, strings.Join(p.names, "`, `"))
	}
	harmless := "`" + strings.Join(harmlessLegacy, "`, `") + "`"
	return fmt.Sprintf(strings.ReplaceAll(pageFormat, "'", "`"), acted.String(), fixed.String(), harmless)
}

func TestPageIsCurrent(t *testing.T) {
	const path = "../../docs/settings.md"
	if *update {
		if err := os.WriteFile(path, []byte(page()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if string(got) != page() {
		t.Error("docs/settings.md is stale: run go test ./internal/settings -update")
	}
}
