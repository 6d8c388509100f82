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

dovetail takes Spark's settings, and has a few of its own that start with 'dovetail.'. It needs none of them to run.
It [acts on](#settings-that-dovetail-acts-on) some of Spark's settings, [refuses](#settings-with-one-accepted-value)
those that would change an answer in a way that it does not implement, and [ignores](#all-other-settings) the rest.

| To | Use |
|---|---|
| Give a setting | 'SET key=value', or '--conf key=value' on the command line |
| Show one | 'SET key' |
| List those that were given | 'SET' |
| Restore the value that the session started with | 'RESET key' |

Keys are case-sensitive. Sizes are binary, as in Spark: '64MB' is 64 MiB. A listing hides a value if the value or its
key looks like a secret.

## Where settings come from

A session takes its first settings from these sources. A later source overrides an earlier one.

1. '-Duser.timezone' and '-Dspark.*' in 'spark.driver.extraJavaOptions', 'spark.driver.defaultJavaOptions',
   'SPARK_SUBMIT_OPTS' and the JVM's own variables, such as 'JAVA_TOOL_OPTIONS'; and 'SPARK_ANSI_SQL_MODE=false'.
2. The 'spark.*' and 'dovetail.*' lines of 'spark-defaults.conf'. The file is in 'SPARK_CONF_DIR', or else in
   'SPARK_HOME/conf', or else in the 'conf' folder of the Spark on the 'PATH' or of the installed 'pyspark'.
3. '--conf'.
4. Under 'dovetail submit', each '--conf' in 'PYSPARK_SUBMIT_ARGS'.
5. The 'SparkSession.builder' of a PySpark job.

Spark's static settings cannot change once the session has started. dovetail does not run 'spark-env.sh' or read
Hadoop's and Hive's XML files. The Go API reads no configuration file at all.

## Settings that dovetail acts on

Some defaults depend on [the planner](join-planning.md#the-two-planners) that 'dovetail.planner' selects. '<derived>'
means that dovetail computes the value from the memory budget and the cores. '<system>' is the time zone of the
machine, or 'TZ'. A 'dovetail.*' key that is not in this table is an error.

| Setting | Default under 'auto' | Default under 'spark' | Meaning |
|---|---|---|---|
%s
## Settings with one accepted value

These settings change the answers that Spark gives. dovetail implements only the default, and refuses any other value.
The names below omit 'spark.sql.'.

| Value | Settings |
|---|---|
%s
Nearly all of 'spark.sql.legacy.*' also accept only their default. As an exception, 'extensions' and
'catalog.spark_catalog' may name the classes of Delta Lake, Iceberg and a few other projects, which have no effect.

These settings of Spark's libraries are refused in the same way, with or without 'spark.hadoop.' before them:
%s.

If 'fs.defaultFS' names a remote file system, a statement that has a path without a scheme fails. Such a path in
'--table', '--output' or '--warehouse' is still taken as local.

## All other settings

Any other key, such as 'spark.executor.memory', is kept and listed, but has no effect.
[spark.txt](../internal/run/settings/spark.txt) lists every SQL setting of Spark 4.1.2, with its default and how
dovetail treats it.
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
