package connect

import (
	_ "embed"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

//go:embed conditions.txt
var conditions string

// A condition is what Spark attaches to the name of an error.
type condition struct {
	state string // its SQLSTATE
	class exception
}

// conditionFor also knows that the class of a malformed cast follows the type that was asked for.
func conditionFor(err *sqlerr.Error) condition {
	c, _ := conditionOf(err.Condition)
	switch strings.Trim(err.Parameters["targetType"], `"`) {
	case "DATE", "TIMESTAMP", "TIMESTAMP_NTZ":
		c.class = "DateTime"
	case "BOOLEAN":
		c.class = "Runtime"
	}
	return c
}

// conditionOf looks up a name with or without its subclass. An unknown one is a SparkException with no state.
func conditionOf(name string) (_ condition, known bool) {
	class, _, _ := strings.Cut(name, ".")
	for _, key := range []string{name, class} {
		if _, rest, ok := strings.Cut(conditions, "\n"+key+" "); ok {
			line, _, _ := strings.Cut(rest, "\n")
			state, thrown, _ := strings.Cut(line, " ")
			return condition{state, exception(thrown)}, true
		}
	}
	if strings.HasPrefix(name, "_LEGACY_ERROR_TEMP_1") { // Spark's unnamed errors of analysis, which have no state.
		return condition{class: "Analysis"}, true
	}
	return condition{class: sparkException}, false
}

// An exception is the short name of one of Spark's classes.
type exception string

const sparkException exception = "Spark"

// hierarchy returns the class and its ancestors, or nil for an unknown one. A client raises the first that it knows.
func (e exception) hierarchy() []string {
	const spark, analysis, runtime = "org.apache.spark.Spark", "org.apache.spark.sql.AnalysisException", "java.lang.RuntimeException"
	var classes []string
	switch own := spark + string(e) + "Exception"; e {
	case sparkException:
		classes = []string{spark + "Exception"}
	case "Analysis":
		classes = []string{analysis}
	case "Parse":
		classes = []string{"org.apache.spark.sql.catalyst.parser.ParseException", analysis}
	case "Runtime", "Upgrade":
		classes = []string{own, runtime}
	case "Arithmetic", "IllegalArgument", "UnsupportedOperation":
		classes = []string{own, "java.lang." + string(e) + "Exception", runtime}
	case "NumberFormat":
		classes = []string{own, "java.lang.NumberFormatException", "java.lang.IllegalArgumentException", runtime}
	case "ArrayIndexOutOfBounds":
		classes = []string{own, "java.lang.ArrayIndexOutOfBoundsException", "java.lang.IndexOutOfBoundsException", runtime}
	case "DateTime":
		classes = []string{own, "java.time.DateTimeException", runtime}
	case "NoSuchElement":
		classes = []string{own, "java.util.NoSuchElementException", runtime}
	case "SQL":
		classes = []string{own, "java.sql.SQLException"}
	default:
		return nil
	}
	return append(classes, "java.lang.Exception", "java.lang.Throwable")
}
