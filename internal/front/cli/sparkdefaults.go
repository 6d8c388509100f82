package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/run/settings"
)

const defaultsName = "spark-defaults.conf"

// A startSetting is one that a session starts with.
type startSetting struct {
	key, value string
	origin     string // a file or an environment variable, for errors; "" for --conf
}

// sparkDefaults returns the settings that Spark would take from this machine, each winning over those before it.
// python is the job's, or "" if there is no job.
func sparkDefaults(ctx context.Context, python string) ([]startSetting, error) {
	defaults := environmentSettings()
	path := findDefaults(ctx, python)
	if path == "" {
		return defaults, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	properties, err := settings.ParseProperties(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		// Spark passes over keys that are not its own.
		if strings.HasPrefix(key, "spark.") || strings.HasPrefix(key, "dovetail.") {
			defaults = append(defaults, startSetting{key, properties[key], path})
		}
	}
	return defaults, nil
}

// environmentSettings returns what the environment would tell Spark about its settings.
func environmentSettings() []startSetting {
	var found []startSetting
	// Each of these has one value that changes a default.
	for _, s := range []startSetting{
		{"spark.sql.ansi.enabled", "false", "SPARK_ANSI_SQL_MODE"},
		{"spark.sql.legacy.createHiveTableByDefault", "true", "SPARK_SQL_LEGACY_CREATE_HIVE_TABLE"},
	} {
		if os.Getenv(s.origin) == s.value {
			found = append(found, s)
		}
	}
	for _, variable := range []string{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "SPARK_SUBMIT_OPTS", "_JAVA_OPTIONS"} {
		if options := settings.KeepSparkOptions(os.Getenv(variable)); options != "" {
			found = append(found, startSetting{settings.DefaultJavaOptionsKey, options, variable})
		}
	}
	return found
}

// findDefaults returns the path of the file that spark-submit would read, or "" if there is none.
func findDefaults(ctx context.Context, python string) string {
	for _, folder := range confFolders(ctx, python) {
		path := filepath.Join(folder, defaultsName)
		// A file that cannot be reached is not one that is absent: reading it gives the error.
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return path
		}
	}
	return ""
}

func confFolders(ctx context.Context, python string) []string {
	if folder := os.Getenv("SPARK_CONF_DIR"); folder != "" {
		return []string{folder}
	}
	if home := os.Getenv("SPARK_HOME"); home != "" {
		return []string{filepath.Join(home, "conf")}
	}
	var folders []string
	launcher, _ := exec.LookPath("spark-submit")
	if home := distributionOf(launcher); home != "" {
		folders = append(folders, filepath.Join(home, "conf"))
	}
	// Asking Python takes several times as long as starting does, so only a job's is asked.
	var pyspark string
	if python != "" {
		pyspark = pysparkOf(ctx, python)
	} else {
		interpreter, _ := exec.LookPath(os.Getenv("PYSPARK_PYTHON"))
		pyspark = cmp.Or(pysparkBeside(interpreter), pysparkBeside(launcher))
	}
	if pyspark != "" {
		// pip puts Spark in spark-distribution when it is asked for another version of Hadoop.
		folders = append(folders, filepath.Join(pyspark, "spark-distribution", "conf"), filepath.Join(pyspark, "conf"))
	}
	return folders
}

// distributionOf returns the home of the Spark that a spark-submit belongs to, or "" if pip installed it.
func distributionOf(launcher string) string {
	if launcher == "" {
		return ""
	}
	launcher, err := filepath.EvalSymlinks(launcher)
	if err != nil {
		return ""
	}
	bin := filepath.Dir(launcher)
	if _, err := os.Stat(filepath.Join(bin, "find_spark_home.py")); err == nil {
		return ""
	}
	return filepath.Dir(bin)
}

// pysparkBeside returns the folder of the pyspark in the Python environment that a program is in, or "".
func pysparkBeside(program string) string {
	if program == "" {
		return ""
	}
	prefix := filepath.Dir(filepath.Dir(program))
	found, _ := fs.Glob(os.DirFS(prefix), "lib*/python3*/*-packages/pyspark")
	if len(found) == 0 {
		return ""
	}
	return filepath.Join(prefix, found[0])
}

// pysparkOf returns the folder of the pyspark that a Python would import, or "".
func pysparkOf(ctx context.Context, python string) string {
	const marker = "pyspark is at "
	// The working folder goes from the path, as it is not on a job's.
	const script = "import sys; sys.path = [p for p in sys.path if p]; import importlib.util; " +
		"print('" + marker + "' + importlib.util.find_spec('pyspark').origin)"
	// If this fails there is no pyspark, which the job will report.
	out, _ := exec.CommandContext(ctx, python, "-c", script).Output()
	_, rest, found := strings.Cut(string(out), marker)
	if !found {
		return ""
	}
	origin, _, _ := strings.Cut(rest, "\n")
	return filepath.Dir(origin)
}
