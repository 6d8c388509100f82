package syntax

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/testkit/fuzztest"
	"github.com/dovetail/dovetail/internal/testkit/slt"
)

// dump writes a tree without its positions or zero fields. Calls, columns and constants are short.
func dump(node any) string {
	switch n := node.(type) {
	case *Number:
		return n.Text
	case *Column:
		return strings.Join(n.Name, ".")
	case *Table:
		return strings.Join(n.Name, ".")
	case *Query:
		return dump(n.Relation)
	case *Literal:
		return fmt.Sprintf("%s:%s", n.Type, dump(n.Value))
	case *Call:
		if !n.Distinct && !n.IgnoreNulls && n.Filter == nil && n.Over == nil && n.WithinGroup == nil {
			return n.Name + dump(n.Args)
		}
	case fmt.Stringer:
		return n.String()
	}
	var parts []string
	switch v := reflect.Indirect(reflect.ValueOf(node)); v.Kind() {
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, dump(v.Index(i).Interface()))
		}
		return "(" + strings.Join(parts, " ") + ")"
	case reflect.Struct:
		for field, value := range v.Fields() {
			switch {
			case field.Name == "Origin" || field.Type == reflect.TypeFor[JoinText]() || value.IsZero():
			case value.Kind() == reflect.Bool:
				parts = append(parts, field.Name)
			default:
				parts = append(parts, dump(value.Interface()))
			}
		}
		return v.Type().Name() + "{" + strings.Join(parts, " ") + "}"
	default:
		return fmt.Sprint(node)
	}
}

func TestExpressions(t *testing.T) {
	for text, want := range map[string]string{
		"a - b - c * d":                    "-(-(a b) *(c d))",
		"a OR b AND NOT c = d AND e":       "or(a and(b not(=(c d)) e))",
		"-1::int - -x":                     "-(Cast{-1 int} -(x))",
		"a BETWEEN b AND c AND d":          "and(between(a b c) d)",
		"t.1a + 1e + 1.e1":                 "+(+(t.1a 1e) 1.e1)",
		"a.b[0].c":                         "Field{Subscript{a.b 0} c}",
		"((SELECT 1) + 1)":                 "+(Subquery{Select{(1)}} 1)",
		"((SELECT 1) UNION (TABLE t))":     "Subquery{SetOperation{UNION Select{(1)} t}}",
		"(a, b) NOT IN (SELECT * FROM t)":  "not(InQuery{struct(a b) Select{t (Star{})}})",
		"a IN ((SELECT 1), values)":        "in(a Subquery{Select{(1)}} values)",
		"EXISTS (FROM t) = exists(a, f)":   "=(Exists{t} exists(a f))",
		"f(x -> x, (x, y) -> y, n => 1)":   "f(Lambda{(x) x} Lambda{(x y) y} NamedArgument{n 1})",
		"? + :p + ?":                       "+(+(Parameter{} Parameter{p}) Parameter{1})",
		"position(a IN (b)) + position(a)": "+(locate(a b) position(a))",
		"interval + interval.day":          "+(interval interval.day)",
		"INTERVAL '1 hour -0.5 seconds'":   "interval hour to second:Value{3599500000}",
		`'\uD83D\uDE00\Z' R"\"`:            "string:Value{😀\x1a\\}",
		"a::map<int,array<struct<b:int>>>": "Cast{a map<int,array<struct<b:int>>>}",
		"f(a) OVER (PARTITION BY b ORDER BY c DESC ROWS BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING)": "" +
			"Call{f (a) Window{(b) (SortKey{c Descending}) Frame{Rows Bound{1 1} Bound{2}}}}",
	} {
		got, err := parse(sqlerr.Span{Text: text, End: len(text)}, (*parser).expr)
		if err != nil || dump(got) != want {
			t.Errorf("%s\n got %s, %v\nwant %s", text, dump(got), err, want)
		}
	}
}

func TestStatements(t *testing.T) {
	for text, want := range map[string]string{
		"FROM a, b LEFT JOIN c ON x;;":                  "Join{2 Join{a b} c x}",
		"TABLE a UNION TABLE b INTERSECT TABLE c":       "SetOperation{UNION a SetOperation{INTERSECT b c}}",
		"SELECT * EXCEPT (SELECT 1)":                    "SetOperation{EXCEPT Select{(Star{})} Select{(1)}}",
		"SELECT /*+ a(x), b */ 1":                       "Hint{Hint{Select{(1)} B} A (x)}",
		"TABLE t CLUSTER BY a":                          "Sort{Distribute{t (a)} (SortKey{a NullsFirst}) PerPartition Ordinals}",
		"SELECT 1 GROUP BY a, b WITH CUBE":              "Select{(1) GroupBy{(GroupingSets{CUBE ((a) (b))}) Ordinals}}",
		"FROM t LATERAL VIEW OUTER f(a) v AS x, y":      "LateralView{t Outer f(a) v (x y)}",
		"FROM t PIVOT (f(a) FOR b IN (1 one))":          "Pivot{t (f(a)) (b) (Alias{1 (one)})}",
		"FROM t UNPIVOT (v FOR n IN (a, b))":            "Unpivot{t (v) n (a b)}",
		"FROM t TABLESAMPLE (25 PERCENT) s":             "Aliased{Sample{t 0.25} s}",
		"SET":                                           "ShowSettings{}",
		"set -v;":                                       "ShowSettings{Verbose}",
		"SET a.b":                                       "ShowSettings{a.b}",
		"/* c */ SET a.b = it's /*.x ;":                 "Set{a.b it's /*.x}",
		"SET `a b`=`c;d`":                               "Set{a b c;d}",
		"SET time=":                                     "Set{time}",
		"SET TIME ZONE 'Asia/Tokyo'":                    "SetTimeZone{Asia/Tokyo}",
		"SET TIME ZONE LOCAL":                           "SetTimeZone{}",
		"SET TIME ZONE INTERVAL 1 HOUR":                 "SetTimeZone{+01:00}",
		"SET TIME ZONE INTERVAL '-8:30' HOUR TO MINUTE": "SetTimeZone{-08:30}",
		"RESET":                        "Reset{}",
		"RESET a.b":                    "Reset{a.b}",
		"DROP VIEW IF EXISTS v":        "TableCommand{DROP VIEW (v) IfExists}",
		"SHOW TABLES":                  "Show{*}",
		"SHOW VIEWS LIKE 'a*'":         "Show{Views a*}",
		"DESC query":                   "DescribeTable{query}",
		"DESCRIBE TABLE parquet.`a b`": "DescribeTable{parquet.a b}",
		"DESCRIBE QUERY TABLE t":       "Describe{t}",
		"EXPLAIN ANALYZE TABLE t":      "Explain{ANALYZE t}",
		"CREATE OR REPLACE TEMP VIEW v (a) AS FROM t": "CreateView{v Replace t (a)}",
		"CREATE TEMP VIEW v (a INT) USING Parquet OPTIONS (PATH 'p', a.b = TRUE)": "" +
			"CreateView{v parquet map[a.b:true path:p] (Field{a int Nullable})}",
	} {
		if got, err := Parse(text); err != nil || dump(got) != want {
			t.Errorf("%s\n got %s, %v\nwant %s", text, dump(got), err, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		" -- nothing":                      "[PARSE_EMPTY_STATEMENT]",
		"SELCT 1":                          "did you mean `SELECT`?",
		"SELECT f(1\n  2)":                 "at `2`: expected `,` or `)`\n  2 |   2)\n    |   ^",
		"SELECT 1 +":                       "ends too soon: expected an expression",
		"SELECT 1; SELECT 2":               "expected the end of the statement",
		"CREATE OR REPLACE FUNCTION f()":   "not support CREATE OR REPLACE FUNCTION\n",
		"WITH w AS (TABLE t) MERGE INTO u": "not support MERGE INTO\n",
		"EXPLAIN DROP TABLE t":             "not support EXPLAIN of DROP TABLE\n",
		"SET VARIABLE x = 1":               "not support SET VARIABLE\n",
		"SET a-b=1":                        "[INVALID_SET_SYNTAX]",
		"SET TIME ZONE INTERVAL 19 HOURS":  "at most 18 hours",
		"SELECT a COLLATE UNICODE":         "not support collations",
		"SELECT INTERVAL 1 MONTH 1 DAY":    "cannot be mixed",
		"SELECT INTERVAL 1.5 DAYS":         "only seconds may have a fraction",
		"SELECT INTERVAL 999999999 YEARS":  "too long",
		"SELECT 1::decimal(2,3)":           "no less than its scale",
		"SELECT 1::strng":                  "did you mean `STRING`?",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestSplit(t *testing.T) {
	tests := []struct {
		script   string
		want     []string
		complete bool
	}{
		{"", nil, false},
		{"a; ;b -- c;\n", []string{"a", "b"}, false},
		{"a ';' \"\\\";\" `;` /* /* */ ; */ b; -- c", []string{"a ';' \"\\\";\" `;` /* /* */ ; */ b"}, true},
		{`r'\'; b;`, []string{`r'\'`, "b"}, true},
		{"SET p=/in/*.csv; SET q=it's;\nSET r=';';", []string{"SET p=/in/*.csv", "SET q=it's", "SET r=';'"}, true},
		{"SET p=1 -- one\n;", []string{"SET p=1"}, true},
		{"a); 'b; c;", []string{"a)", "'b; c;"}, false},
		{"a; /* b;", []string{"a", "/* b;"}, false},
	}
	for _, test := range tests {
		var got []string
		for _, span := range Split(test.script) {
			got = append(got, span.Text[span.Start:span.End])
		}
		if !slices.Equal(got, test.want) || Complete(test.script) != test.complete {
			t.Errorf("%q: got %q, %t; want %q, %t", test.script, got, Complete(test.script), test.want, test.complete)
		}
	}
}

func TestErrorsHaveTheScriptsLines(t *testing.T) {
	_, err := ParseSpan(Split("SELECT 1;\n\nSELECT 1 2; SELECT 3")[1])
	if err == nil || !strings.Contains(err.Error(), "3 | SELECT 1 2;") {
		t.Errorf("got %v", err)
	}
}

// Errors underline a node's span, and assert_true quotes that of its condition.
func TestKeywordLiteralsSpanTheirWord(t *testing.T) {
	for _, word := range []string{"NULL", "true", "FALSE"} {
		parsed, err := ParseExpr("f(" + word + ")")
		if err != nil {
			t.Fatal(err)
		}
		span := parsed.(*Call).Args[0].Where()
		if got := span.Text[span.Start:span.End]; got != word {
			t.Errorf("the span of %s is %q", word, got)
		}
	}
}

func TestNestingLimit(t *testing.T) {
	// Each is a statement's start, what opens a level, the middle, and what closes a level.
	for _, shape := range [][4]string{
		{"SELECT ", "(", "1", ")"},
		{"SELECT ", "f(", "1", ")"},
		{"SELECT ", "NOT ", "a", ""},
		{"SELECT ", "~ ", "a", ""},
		{"SELECT ", "x -> ", "a", ""},
		{"SELECT ", "CASE WHEN a THEN ", "1", " END"},
		{"SELECT ", "trim(a FROM ", "1", ")"},
		{"SELECT ", "a[", "1", "]"},
		{"SELECT ", "", "1", "+1"},
		{"SELECT ", "", "1", "::int"},
		{"SELECT 1::", "array<", "int", ">"},
		{"SELECT /*+ ", "h ", "*/ 1", ""},
		{"SELECT 1 GROUP BY ", "GROUPING SETS (", "a", ")"},
		{"", "FROM (", "FROM t", ")"},
		{"", "WITH w AS (", "FROM t", ") FROM w"},
		{"FROM ", "", "t", " JOIN t"},
		{"FROM ", "", "t", ", t"},
		{"FROM ", "", "t", " LATERAL VIEW f() v"},
		{"", "", "TABLE t", " UNION TABLE t"},
	} {
		for levels, want := range map[int]string{MaxDepth / 4: "", 20 * MaxDepth: "FAILED_TO_PARSE_TOO_COMPLEX"} {
			_, err := Parse(shape[0] + strings.Repeat(shape[1], levels) + shape[2] + strings.Repeat(shape[3], levels))
			if sqlerr.Class(err) != want {
				t.Errorf("%q at %d levels: got %.200v, want %q", shape, levels, err, want)
			}
		}
	}
	chains := "SELECT " + strings.Repeat("(", 100) + "1" + strings.Repeat(strings.Repeat("+1", 100)+")", 100)
	if _, err := Parse(chains); sqlerr.Class(err) != "FAILED_TO_PARSE_TOO_COMPLEX" {
		t.Errorf("chains within chains: got %.200v", err)
	}
}

func TestLongListsAddNoDepth(t *testing.T) {
	for _, text := range []string{
		"SELECT a = 0" + strings.Repeat(" OR a AND b", 100_000),
		"SELECT a IN (0" + strings.Repeat(", ~1", 100_000) + ")",
		"SELECT CASE" + strings.Repeat(" WHEN a = 1 THEN 2", 10_000) + " END",
		"WITH w AS (FROM t)" + strings.Repeat(", w AS (FROM t JOIN t)", 10_000) + " FROM t",
	} {
		if _, err := Parse(text); err != nil {
			t.Errorf("%.40s: %.200v", text, err)
		}
	}
}

// recordedQueries returns the queries that Spark answered, those of features that are not bound too.
func recordedQueries(t testing.TB) []string {
	paths, err := filepath.Glob("../../../testdata/*/*.slt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no recorded cases: %v", err)
	}
	var queries []string
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		records, err := slt.Parse(string(text), filepath.Dir(path))
		if err != nil {
			t.Fatal(err)
		}
		for _, record := range records {
			if record.Kind != slt.Statement && record.Kind != slt.Error && !strings.Contains(record.SQL, "${") { // Variables go before parsing.
				queries = append(queries, record.SQL)
			}
		}
	}
	return queries
}

func TestParsesTheConformanceQueries(t *testing.T) {
	for _, query := range recordedQueries(t) {
		if _, err := Parse(query); err != nil {
			t.Error(err)
		}
	}
}

// FuzzParse checks that any text gives a tree or an error that can be printed.
func FuzzParse(f *testing.F) {
	for i, query := range recordedQueries(f) {
		if i%20 == 0 {
			f.Add(query[:len(query)*(i%7+1)/7])
		}
	}
	f.Add("CREATE OR REPLACE TABLE d.t (a DECIMAL(9, 2) NOT NULL COMMENT 'c', b MAP<INT, STRUCT<x: DATE>>) USING csv OPTIONS (sep ';') " +
		"PARTITIONED BY (a) CLUSTERED BY (b) SORTED BY (b) INTO 4 BUCKETS LOCATION 'p'; INSERT OVERWRITE t PARTITION (a = 1) VALUES (1)")
	f.Add("SET k=v; RESET k; USE d; CACHE LAZY TABLE t; ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS a; SHOW TABLES IN d LIKE '*'; " +
		"DESCRIBE EXTENDED t; ALTER TABLE t RENAME TO u; DROP VIEW IF EXISTS v; CREATE TEMP VIEW v (a) AS FROM t; EXPLAIN COST TABLE t -- c")
	f.Fuzz(func(t *testing.T, script string) {
		fuzztest.LimitHeap(t, 16<<20+uint64(len(script))<<11)
		for _, span := range append(Split(script), sqlerr.Span{Text: script, End: len(script)}) {
			if _, err := ParseSpan(span); err != nil && !strings.HasPrefix(err.Error(), "[") {
				t.Errorf("%q: %v has no condition", script, err)
			}
		}
	})
}
