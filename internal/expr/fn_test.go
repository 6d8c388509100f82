package expr_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// These are the cases that the files recorded from Spark cannot hold: limits, refusals, and errors to which Spark gives
// no condition.
func TestFunctionsAtTheirLimits(t *testing.T) {
	s := scope{env: expr.Env{Zone: time.FixedZone("+09:00", 9*3600), Now: 86_000_000_000}}
	for sql, want := range map[string]string{
		"current_date()":   "1970-01-02",
		"unix_timestamp()": "86000",
		"length(regexp_replace(space(100000), ' ', 'abc'))":   "300000",
		"length(upper(repeat('ß', 100000)))":                  "200000",
		"length(format_string('%s!', space(100000)))":         "100001",
		"substring_index('a.b', '.', -2147483648)":            "a.b",
		"repeat('abc', 2147483647)":                           "VALUE_TOO_LARGE",
		"lpad('a', 2147483647, '€')":                          "VALUE_TOO_LARGE",
		"unbase64('YQ=')":                                     "CONVERSION_INVALID_INPUT",
		"unbase64('YQ==YQ==')":                                "CONVERSION_INVALID_INPUT",
		"format_string('%d', 'a')":                            "INVALID_PARAMETER_VALUE",
		"format_string('%s %s', 'a')":                         "INVALID_PARAMETER_VALUE",
		"timestamp_seconds(9223372036854775807)":              "DATETIME_OVERFLOW",
		"timestamp_seconds(0.0000001)":                        "ARITHMETIC_OVERFLOW",
		"INTERVAL 1 YEAR * 2147483647":                        "INTERVAL_ARITHMETIC_OVERFLOW",
		"INTERVAL 1 DAY * 1e30":                               "INTERVAL_ARITHMETIC_OVERFLOW",
		"try_divide(INTERVAL 1 DAY, 0)":                       "NULL",
		"format_string('%g', 1.0D)":                           "UNSUPPORTED_FEATURE",
		"format_number(1, '#')":                               "UNSUPPORTED_FEATURE",
		"levenshtein(space(30000), space(30000))":             "UNSUPPORTED_FEATURE",
		`'aa' RLIKE '(a)\\1'`:                                 "UNSUPPORTED_FEATURE",
		"try_to_timestamp('2024 IST', 'yyyy z')":              "UNSUPPORTED_FEATURE",
		"try_to_timestamp('2024', 'YYYY')":                    "INCONSISTENT_BEHAVIOR_CROSS_VERSION",
		"DATE'2024-01-01' * 2":                                "DATATYPE_MISMATCH",
		"timestampadd('FORTNIGHT', 1, TIMESTAMP'2024-01-01')": "INVALID_PARAMETER_VALUE",
	} {
		var got []string
		e, err := s.parse(sql)
		if err == nil {
			got, err = s.eval(testArena(t), e, &vector.Batch{Len: 1})
		}
		if err != nil {
			got = []string{sqlerr.Class(err)}
		}
		if got[0] != want {
			t.Errorf("%s is %s (%v), want %s", sql, got[0], err, want)
		}
	}
}

func TestLongTextIsChargedFirst(t *testing.T) {
	var s scope
	for _, sql := range []string{
		"space(1000000000)",
		"rpad('a', 1000000000)",
		"replace(space(40000), ' ', space(40000))",
		"regexp_replace(space(40000), ' ', space(40000))",
	} {
		if _, err := s.eval(testArena(t), s.mustParse(t, sql), &vector.Batch{Len: 1}); err == nil ||
			!strings.Contains(err.Error(), "memory") {
			t.Errorf("%s gives %v", sql, err)
		}
	}
}

// awkwardValues are constants of each type that functions take.
var awkwardValues = map[string][]string{
	"STRING": {
		"''",
		"'a'",
		"'añb€ 😀'",
		"X'FFC3'",
		"'%_'",
		"'(a)|$1'",
		"'yyyy-MM'",
		"'2024-02'",
		"'day'",
		"'UTF-16'",
		"'PST'",
		"'%5s'",
		"'-1'",
	},
	"BINARY":                 {"X''", "X'00FFD8'"},
	"BOOLEAN":                {"true", "false"},
	"TINYINT":                {"-128", "1"},
	"INT":                    {"0", "1", "-1", "12", "-2147483648", "3000"},
	"BIGINT":                 {"2", "-9223372036854775808", "9223372036854775807"},
	"DECIMAL(38,10)":         {"0", "-2.5", "9999999999999999999999999999.9999999999"},
	"FLOAT":                  {"0.5", "'NaN'"},
	"DOUBLE":                 {"0", "-2.5", "'NaN'", "'-inf'", "1.7e308", "5e-324"},
	"DATE":                   {"'2024-02-29'", "'-200000-01-01'", "'200000-12-31'"},
	"TIMESTAMP":              {"'2024-02-29 01:02:03.5'", "'-290308-12-22 20:00:00'", "'294247-01-09 04:00:00'"},
	"TIMESTAMP_NTZ":          {"'1969-12-31 23:59:59'"},
	"INTERVAL DAY TO SECOND": {"'1 00:00:01'", "'-106751991 04:00:54.775808'"},
	"INTERVAL YEAR TO MONTH": {"'1-1'", "'-178956970-8'"},
}

// Every function, on arguments of any types, keeps what it tells the optimizer: whether it can fail, and whether it can
// be NULL.
func TestFunctionsKeepTheirWord(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	arena := testArena(t)
	typeNames := append(slices.Sorted(maps.Keys(awkwardValues)), "STRING", "STRING", "STRING", "INT", "INT")
	values := map[string]*vector.Vector{}
	for name, constants := range awkwardValues {
		values[name] = scopeOf(t, name).column(t, 0, constants...)
	}
	for _, name := range builtins.ScalarNames() {
		for range 300 {
			var s scope
			var args []*expr.Expr
			batch := &vector.Batch{Len: 1}
			for i := range 1 + random.IntN(4) {
				v := values[typeNames[random.IntN(len(typeNames))]]
				row := random.IntN(v.Len)
				s.columns = append(s.columns, expr.Column{ID: expr.ColumnID(i + 1), Name: "x", Type: v.Type})
				batch.Columns = append(batch.Columns, v.Slice(arena, row, row+1))
				args = append(args, expr.Ref(s.columns[i]))
				if random.IntN(2) == 0 {
					args[i] = expr.Literal(v.Type, v.Value(row))
				}
			}
			if e, err := (expr.Builder{Functions: builtins}).Call(name, args...); err == nil {
				checkWord(t, s, arena, e, batch)
			}
			must(t, arena.Reset())
		}
	}
}

func checkWord(t *testing.T, s scope, arena *vector.Arena, e *expr.Expr, batch *vector.Batch) {
	t.Helper()
	got, err := s.eval(arena, e, batch)
	if failure, ok := errors.AsType[*sqlerr.Error](err); ok && strings.Contains(failure.Message, "memory") {
		return
	}
	if err != nil && !e.CanFail() {
		t.Errorf("%s fails, and its entry has no Fails that says so: %v", e, err)
	}
	if err == nil && got[0] == "NULL" && !e.Nullable {
		t.Errorf("%s gives NULL, and its entry has no AddsNulls", e)
	}
}

func TestLikeAgreesWithRegularExpressions(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	arena := testArena(t)
	s := scopeOf(t, "STRING")
	word := func(letters ...string) (text string) {
		for range random.IntN(6) {
			text += letters[random.IntN(len(letters))]
		}
		return text
	}
	texts := make([]string, 100)
	for i := range texts {
		texts[i] = word("a", "é")
	}
	batch := batchOf(vector.Of(types.Of(types.String), texts, nil))
	for range 300 {
		pattern := word("a", "é", "%", "_")
		same := "(a LIKE '" + pattern + "') = (a RLIKE '^" + strings.NewReplacer("%", ".*", "_", ".").Replace(pattern) +
			"$')"
		got, err := s.eval(arena, s.mustParse(t, same), batch)
		must(t, err)
		if row := slices.Index(got, "false"); row >= 0 {
			t.Fatalf("%q LIKE %q is wrong", texts[row], pattern)
		}
	}
}
