package bind

import (
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// isInfix reports whether a call of the name is written between its operands.
func isInfix(name string) bool {
	switch name {
	case "+", "-", "*", "/", "%", "div", "&", "|", "^", "<<", ">>", ">>>",
		expr.Equal, expr.EqualNullSafe, expr.Less, expr.LessEqual, expr.Greater, expr.GreaterEqual:
		return true
	}
	return false
}

// spelling returns how Spark writes a call that is not name(arguments), with % for each argument
// in turn, or "". Arguments that it does not write are left off the end.
func spelling(name string, arity int) string {
	switch name + "/" + strconv.Itoa(arity) {
	case "-/1":
		return "(- %)"
	case "+/1", "positive/1":
		return "(+ %)"
	case "~/1":
		return "~%"
	case "not/1":
		return "(NOT %)"
	case "isnull/1":
		return "(% IS NULL)"
	case "isnotnull/1":
		return "(% IS NOT NULL)"
	case "if/3":
		return "(IF(%, %, %))"
	case "like/2":
		return "% LIKE %"
	case "like/3":
		return "% LIKE % ESCAPE '%'"
	case "ilike/3":
		return "ilike(%, %)"
	case "trim/2":
		return "TRIM(BOTH % FROM %)"
	case "ltrim/2":
		return "TRIM(LEADING % FROM %)"
	case "rtrim/2":
		return "TRIM(TRAILING % FROM %)"
	case "extract/2", "datepart/2":
		return name + "(% FROM %)"
	case "convert_timezone/2":
		return name + "(current_timezone(), %, %)"
	case "current_database/0":
		return "current_schema()"
	case "make_interval/0", "make_dt_interval/0", "make_ym_interval/0":
		return name + "(0" + omittedArguments(name, 1) + ")"
	case "from_json/2", "from_json/3", "from_csv/2", "from_csv/3", "to_json/2", "to_csv/2", "schema_of_json/2", "schema_of_csv/2":
		return name + "(%)"
	case "window/2", "window/3", "window/4":
		return name
	case "ceil/2", "floor/2":
		return name + "(%, %)"
	case "shuffle/2":
		return "shuffle(%)"
	case "try_make_timestamp/7":
		return name + "(%, %, %, %, %, %)"
	case "unix_timestamp/0":
		return name + "(current_timestamp()" + omittedArguments(name, 1) + ")"
	case "uuid/1":
		return "uuid()"
	case "random/0":
		return "rand()"
	case "random/1":
		return "rand(%)"
	case "log/1":
		return "LOG(E(), %)"
	case "boolean/1", "tinyint/1", "smallint/1", "int/1", "bigint/1", "float/1", "double/1", "decimal/1",
		"string/1", "binary/1", "date/1", "timestamp/1":
		return "%"
	}
	return ""
}

// spellingByType is spelling for the calls whose names depend on the type of the first argument.
func spellingByType(name string, arity int, first types.Type, call *expr.Expr) string {
	switch name + "/" + strconv.Itoa(arity) {
	case "lpad/2", "rpad/2":
		if first.Kind == types.Binary {
			return name + "(%, %, X'00')"
		}
	case "to_char/2", "to_varchar/2":
		switch {
		case first.IsDatetime():
			return "date_format(%, %)"
		case first.Kind != types.Binary:
			return "to_char(%, %)"
		case call.IsCall("hex") || call.IsCall("base64"):
			return call.Name + "(%)"
		}
	}
	return ""
}

// printedName returns a function's name in the case that Spark prints it in.
func printedName(name string) string {
	switch name {
	case "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "ceil", "cos", "cosh", "cot", "csc",
		"degrees", "e", "exp", "expm1", "floor", "hypot", "log", "log10", "log1p", "log2", "pi", "power", "radians",
		"regexp", "regexp_like", "rlike", "sec", "signum", "sin", "sinh", "spark_partition_id", "sqrt", "tan", "tanh":
		return strings.ToUpper(name)
	case "dateadd":
		return "date_add"
	case "array_agg":
		return "collect_list"
	}
	return name
}

// omittedArguments returns the defaults that Spark prints after the arguments that were given.
func omittedArguments(name string, arity int) string {
	if defaults := defaultArguments(name); 0 < arity && arity < len(defaults) {
		return ", " + strings.Join(defaults[arity:], ", ")
	}
	switch name + "/" + strconv.Itoa(arity) {
	case "round/1", "bround/1", "regexp_instr/2":
		return ", 0"
	case "unix_timestamp/1", "to_unix_timestamp/1", "from_unixtime/1":
		return ", yyyy-MM-dd HH:mm:ss"
	case "substr/2", "substring/2":
		return ", 2147483647"
	case "locate/2", "position/2", "regexp_extract/2", "regexp_extract_all/2", "regexp_replace/3", "percentile/2":
		return ", 1"
	case "overlay/3", "split/2":
		return ", -1"
	case "lpad/2", "rpad/2":
		return ",  "
	case "listagg/1", "string_agg/1":
		return ", NULL"
	case "percentile_approx/2", "approx_percentile/2":
		return ", 10000"
	case "sort_array/1", "months_between/2":
		return ", true"
	case "str_to_map/1":
		return ", ,, :"
	case "str_to_map/2":
		return ", :"
	case "replace/2":
		return ", "
	}
	return ""
}

// defaultArguments has an entry for each parameter of the functions that may leave out many.
func defaultArguments(name string) []string {
	switch name {
	case "mask":
		return []string{"", "X", "x", "n", "NULL"}
	case "make_interval", "try_make_interval":
		return []string{"0", "0", "0", "0", "0", "0", "0.000000"}
	case "make_dt_interval":
		return []string{"0", "0", "0", "0.000000"}
	case "make_ym_interval":
		return []string{"0", "0"}
	case "aes_encrypt":
		return []string{"", "", "GCM", "DEFAULT", "", ""}
	case "aes_decrypt", "try_aes_decrypt":
		return []string{"", "", "GCM", "DEFAULT", ""}
	}
	return nil
}

// bareCallName returns the name that Spark prints for a function that was written without parentheses.
func bareCallName(name string) string {
	if name == "user" || name == "session_user" {
		return "current_user"
	}
	return name
}
