//go:build integration

package integration_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/dovetail/dovetail/internal/format/builtin"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
)

// sparksLists is what list_settings.py prints.
type sparksLists struct {
	Settings map[string]struct {
		Scope   string
		Default *string
	}
	Options map[string][]string // by format; "files" has those of all formats
}

func TestEverySettingAndOptionOfSparkIsClassed(t *testing.T) {
	t.Parallel()
	var spark sparksLists
	runOnSpark(t, "list_settings.py", t.TempDir(), nil, &spark)

	for _, ours := range settings.SparkSettings() {
		theirs, ok := spark.Settings[ours.Key]
		delete(spark.Settings, ours.Key)
		theirDefault := settings.Undefined
		if theirs.Default != nil {
			theirDefault = *theirs.Default
		}
		switch {
		case !ok:
			t.Errorf("Spark has no setting %s, or spark.txt has it twice", ours.Key)
		case ours.Scope != theirs.Scope:
			t.Errorf("the scope of %s is %s, not %s", ours.Key, theirs.Scope, ours.Scope)
		case ours.Default != theirDefault && ours.Default != settings.System:
			t.Errorf("the default of %s is %q, not %q", ours.Key, theirDefault, ours.Default)
		}
	}
	for key := range spark.Settings {
		t.Errorf("spark.txt does not class %s", key)
	}

	for _, format := range []string{"parquet", "csv", "json", "text"} {
		if len(spark.Options[format]) == 0 {
			t.Errorf("Spark listed no option of %s", format)
		}
		found, _ := builtin.Formats().Find(format)
		known := found.Options().Options
		for _, name := range slices.Concat(spark.Options[format], spark.Options["files"]) {
			if !slices.ContainsFunc(known, func(o fileoption.Option) bool { return o.IsNamed(name) }) {
				t.Errorf("package fileoption does not class the %s option %s", format, name)
			}
		}
	}
}

func TestAJobStartsWithTheSettingsThatSparkGivesIt(t *testing.T) {
	t.Parallel()
	const defaults = `spark.a file
spark.b: file
spark.c = file
spark.d two \
    lines\u0021
spark.ui.enabled false
spark.sql.sources.partitionOverwriteMode dynamic
`
	conf := t.TempDir()
	if err := os.WriteFile(filepath.Join(conf, "spark-defaults.conf"), []byte(defaults), 0o600); err != nil {
		t.Fatal(err)
	}
	job, err := filepath.Abs("start_settings.py")
	if err != nil {
		t.Fatal(err)
	}
	python := clientPython(t)
	run := func(command ...string) string {
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir = t.TempDir()
		cmd.Env = append(os.Environ(), "SPARK_CONF_DIR="+conf, "PYSPARK_PYTHON="+python, "XDG_STATE_HOME="+t.TempDir(),
			"JAVA_HOME="+filepath.Join(os.Getenv("DOVETAIL_SPARK_ENV"), "lib/jvm"), "SPARK_LOCAL_IP=127.0.0.1",
			"SPARK_ANSI_SQL_MODE=false")
		return stdoutOf(t, cmd)
	}
	got := run(buildDovetail(t), "submit", "--scratch", t.TempDir(), job)
	if want := run(python, job); got != want {
		t.Errorf("got\n%s\nSpark prints\n%s", got, want)
	}
}
