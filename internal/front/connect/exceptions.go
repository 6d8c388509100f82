package connect

import (
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// exceptionOf returns what Spark would throw. For a malformed cast, that follows the type that was asked for.
func exceptionOf(err *sqlerr.Error) sqlerr.Exception {
	switch strings.Trim(err.Parameters["targetType"], `"`) {
	case "DATE", "TIMESTAMP", "TIMESTAMP_NTZ":
		return sqlerr.DateTimeException
	case "BOOLEAN":
		return sqlerr.RuntimeException
	}
	return sqlerr.ConditionOf(err).Exception
}

// hierarchy returns the Java class of an exception, and its ancestors. A client raises the first that it knows.
func hierarchy(e sqlerr.Exception) []string {
	const (
		spark           = "org.apache.spark.Spark"
		analysis        = "org.apache.spark.sql.AnalysisException"
		runtime         = "java.lang.RuntimeException"
		illegalArgument = "java.lang.IllegalArgumentException"
	)
	var classes []string
	switch e {
	case sqlerr.SparkException:
		classes = []string{spark + "Exception"}
	case sqlerr.AnalysisException:
		classes = []string{analysis}
	case sqlerr.ArithmeticException:
		classes = []string{spark + "ArithmeticException", "java.lang.ArithmeticException", runtime}
	case sqlerr.ArrayIndexOutOfBoundsException:
		classes = []string{
			spark + "ArrayIndexOutOfBoundsException", "java.lang.ArrayIndexOutOfBoundsException",
			"java.lang.IndexOutOfBoundsException", runtime,
		}
	case sqlerr.DateTimeException:
		classes = []string{spark + "DateTimeException", "java.time.DateTimeException", runtime}
	case sqlerr.IllegalArgumentException:
		classes = []string{spark + "IllegalArgumentException", illegalArgument, runtime}
	case sqlerr.NoSuchElementException:
		classes = []string{spark + "NoSuchElementException", "java.util.NoSuchElementException", runtime}
	case sqlerr.NumberFormatException:
		classes = []string{spark + "NumberFormatException", "java.lang.NumberFormatException", illegalArgument, runtime}
	case sqlerr.ParseException:
		classes = []string{"org.apache.spark.sql.catalyst.parser.ParseException", analysis}
	case sqlerr.RuntimeException:
		classes = []string{spark + "RuntimeException", runtime}
	case sqlerr.SQLException:
		classes = []string{spark + "SQLException", "java.sql.SQLException"}
	case sqlerr.UpgradeException:
		classes = []string{spark + "UpgradeException", runtime}
	}
	return append(classes, "java.lang.Exception", "java.lang.Throwable")
}
