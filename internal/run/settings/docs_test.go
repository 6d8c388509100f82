package settings

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/settings.md")

const pageFormat = `# Settings

<!-- Generated: go test ./internal/run/settings -update -->

Give a setting with 'SET key=value' or '--conf key=value'. 'SET key' shows one, 'SET' lists those given, and 'RESET key'
returns one to the value that the session started with. Keys are case-sensitive. Listings hide a value if it or its key
looks like a secret. Sizes are binary, as in Spark: '64MB' is 64 MiB.

## Where settings come from

A session starts with these, and each wins over those before it:

1. '-Duser.timezone' and '-Dspark.*' in 'spark.driver.extraJavaOptions', 'spark.driver.defaultJavaOptions',
   'SPARK_SUBMIT_OPTS' and the JVM's own variables, such as 'JAVA_TOOL_OPTIONS'; and 'SPARK_ANSI_SQL_MODE=false'.
2. The 'spark.*' and 'dovetail.*' lines of 'spark-defaults.conf'. The file is in 'SPARK_CONF_DIR', or else in
   'SPARK_HOME/conf', or else in the 'conf' folder of the Spark on the 'PATH' or of the installed 'pyspark'.
3. '--conf'.
4. Under 'dovetail submit', each '--conf' in 'PYSPARK_SUBMIT_ARGS'.
5. A job's builder.

Spark's static settings cannot change after that. The Go API reads no file. 'spark-env.sh' is not run, and Hadoop's and
Hive's XML files are not read.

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
So it is with nearly all of 'spark.sql.legacy.*'. 'extensions' and 'catalog.spark_catalog' may name the classes of Delta
Lake, Iceberg and a few other projects, which have no effect.

These settings of Spark's libraries are refused likewise, with or without 'spark.hadoop.' before them:
%s.

Where 'fs.defaultFS' names a remote file system, a path without a scheme is an error in the statement that has it.
The paths of '--table', '--output' and '--warehouse' stay local.

## All other settings

Any other key, such as 'spark.executor.memory', is kept and listed and has no effect.
[spark.txt](../internal/run/settings/spark.txt) gives the class and the default of every SQL setting of Spark 4.1.2.
`

func page() string {
	var acted, fixed strings.Builder
	for _, row := range table {
		fmt.Fprintf(&acted, "| `%s` | `%s` | `%s` | %s |\n", row.name, row.auto, row.spark, row.meaning)
	}
	byDefault := map[string][]string{}
	for _, s := range SparkSettings() {
		name := strings.TrimPrefix(s.Key, "spark.sql.")
		if s.Class == Refused && s.Scope != "removed" && !strings.HasPrefix(name, "legacy.") {
			byDefault[s.Default] = append(byDefault[s.Default], name)
		}
	}
	for _, value := range slices.Sorted(maps.Keys(byDefault)) {
		fmt.Fprintf(&fixed, "| `%s` | `%s` |\n", value, strings.Join(byDefault[value], "`, `"))
	}
	var libraries []string
	for _, s := range librarySettings {
		libraries = append(libraries, "`"+s.Key+"`")
	}
	format := strings.NewReplacer("'s ", "'s ", "'s\n", "'s\n", "'", "`").Replace(pageFormat)
	return fmt.Sprintf(format, acted.String(), fixed.String(), strings.Join(libraries, ", "))
}

func TestPageIsCurrent(t *testing.T) {
	const path = "../../../docs/settings.md"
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
		t.Error("docs/settings.md is stale: run go test ./internal/run/settings -update")
	}
}
