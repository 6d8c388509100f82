package expr_test

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

var edgeValues = map[string][]string{
	"BOOLEAN":        {"true", "false"},
	"TINYINT":        {"0", "1", "-1", "7", "127", "-128"},
	"INT":            {"0", "1", "-1", "7", "-46341", "2147483647", "-2147483648"},
	"BIGINT":         {"0", "1", "-1", "7", "-3037000500", "9223372036854775807", "-9223372036854775808"},
	"DECIMAL(7,2)":   {"0", "1", "-0.05", "7", "99999.99"},
	"DECIMAL(18,4)":  {"0", "1", "-2.5", "-99999999999999.9999"},
	"DECIMAL(38,10)": {"0", "1", "-0.0000000001", "7", "9999999999999999999999999999.9999999999"},
	"FLOAT":          {"0", "'-0.0'", "1", "-2.5", "'NaN'"},
	"DOUBLE":         {"0", "'-0.0'", "1", "-2.5", "'NaN'", "'-inf'", "1e308"},
	"STRING":         {"'0'", "'1'", "' 7'", "'2.5'", "'x'", "''"},
}

var templates = []string{
	"a + b",

	"a - b",

	"a * b",

	"a / b",

	"a % b",

	"a DIV b",

	"pmod(a, b)",

	"a + 1",

	"7 - a",

	"a % 7",

	"a / 2",

	"-a",

	"abs(a)",

	"a & b",
	"try_add(a, b)",

	"try_divide(1, a)",

	"CAST(a AS INT)",

	"CAST(a AS DECIMAL(20,3))",

	"try_cast(a AS TINYINT)",

	"CAST(a AS STRING)",
	"a = b",

	"a < b",

	"a >= b",

	"a != b",

	"a <=> b",

	"a > 1",

	"1 > a",

	"a <= 1",

	"NOT a < 1",

	"a IS NULL",

	"NOT a IS NULL",
	"a IN (1, b)",

	"a IN (1, 7)",

	"a NOT IN (1, NULL)",

	"a IN (0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13)",
	"b != 0 AND a / b > 1 AND a > 0",

	"b = 0 OR a / b > 1",

	"a > 0 AND b IS NOT NULL OR a < b",
	"CASE WHEN b = 0 THEN a WHEN a > 0 THEN a % b END",

	"coalesce(a, b, 1 DIV b)",

	"nullif(a, b)",

	"nullif(a, nullif(b, 1))",
	"greatest(a, b)",

	"least(a, b, 1)",

	"nanvl(a, b)",

	"a + 1 / b",
}

// A source makes batches of one column in every form, with live values under its NULLs and unused entries in its
// dictionary.
type source struct {
	random *rand.Rand
	arena  *vector.Arena
	dict   *vector.Dictionary
}

func (s source) next(rows int) *vector.Vector {
	codes := make([]uint32, rows)
	nulls := make([]bool, rows)
	used := 1 + s.random.IntN(s.dict.Values.Len)
	nullOdds := s.random.IntN(4)
	for i := range codes {
		nulls[i] = s.random.IntN(4) < nullOdds
		if nulls[i] {
			codes[i] = s.random.Uint32N(uint32(s.dict.Values.Len))
		} else {
			codes[i] = s.random.Uint32N(uint32(used))
		}
	}
	coded := vector.Coded(s.arena, s.dict, codes, vector.NilIfNone(nulls))
	switch s.random.IntN(3) {
	case 0:
		return coded
	case 1:
		return vector.Repeat(s.arena, vector.NewConstant(coded.Type, s.dict.Values.Value(used-1)),
			rows).WithNulls(s.arena, coded.Nulls)
	}
	return vector.Flatten(s.arena, coded)
}

// rowByRow evaluates each row alone, from plain values. It returns false if some row fails.
func rowByRow(t *testing.T, s scope, a *vector.Arena, e *expr.Expr, x, y *vector.Vector) ([]string, bool) {
	var all []string
	for row := range x.Len {
		texts, err := s.eval(a, e,
			batchOf(vector.FromValues(x.Type, x.Value(row)), vector.FromValues(y.Type, y.Value(row))))
		if err != nil {
			if !e.CanFail() {
				t.Fatalf("%s cannot fail, but did: %v", e, err)
			}
			return nil, false
		}
		all = append(all, texts...)
	}
	return all, true
}

func TestFormsOfVectorsAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	names := slices.Sorted(maps.Keys(edgeValues))
	for _, left := range names {
		for _, right := range []string{left, names[random.IntN(len(names))], names[random.IntN(len(names))]} {
			t.Run(left+" "+right, func(t *testing.T) {
				s := scopeOf(t, left, right)
				a := testArena(t)
				xs := source{random, a, &vector.Dictionary{Values: s.column(t, 0, edgeValues[left]...)}}
				ys := source{random, a, &vector.Dictionary{Values: s.column(t, 1, edgeValues[right]...)}}
				for _, sql := range templates {
					if e, err := s.parse(sql); sqlerr.Class(err) != "DATATYPE_MISMATCH" {
						must(t, err)
						checkForms(t, s, e, xs, ys)
					}
				}
			})
		}
	}
}

func checkForms(t *testing.T, s scope, e *expr.Expr, xs, ys source) {
	evaluator, err := expr.Compile(e, s.columns, s.env)
	must(t, err)
	for _, rows := range []int{1, 2, 7, 9, 3, 8} {
		must(t, xs.arena.Reset())
		x := xs.next(rows)
		y := ys.next(rows)
		want, ok := rowByRow(t, s, xs.arena, e, x, y)
		v, err := evaluator.Eval(xs.arena, batchOf(x, y))
		if ok != (err == nil) {
			t.Fatalf("%s of %q and %q: error %v, but row by row %q", e, s.texts(x), s.texts(y), err, want)
		}
		if !ok {
			continue
		}
		if got := s.texts(v); !slices.Equal(got, want) || !v.Type.Equal(e.Type) {
			t.Fatalf("%s of %q and %q: got %s %q, want %q", e, s.texts(x), s.texts(y), v.Type, got, want)
		}
		if e.Type.Kind == types.Boolean {
			checkFilter(t, s, xs.arena, e, batchOf(x, y), want)
		}
	}
}

func checkFilter(t *testing.T, s scope, a *vector.Arena, e *expr.Expr, b *vector.Batch, values []string) {
	filter, err := expr.CompileFilter(e, s.columns, s.env)
	must(t, err)
	got, all, err := filter.Select(a, b)
	must(t, err)
	var want []uint32
	for row, value := range values {
		if value == "true" {
			want = append(want, uint32(row))
		}
	}
	if all != (len(want) == b.Len) || !all && !slices.Equal(got, want) {
		t.Fatalf("%s selects %v (all: %t), want %v", e, got, all, want)
	}
}

func TestExactArithmeticAgainstBig(t *testing.T) {
	operators := map[string]func(z, x, y *big.Rat) *big.Rat{
		"add":      (*big.Rat).Add,
		"subtract": (*big.Rat).Sub,
		"multiply": (*big.Rat).Mul,
	}
	names := []string{"TINYINT", "INT", "BIGINT", "DECIMAL(7,2)", "DECIMAL(18,4)", "DECIMAL(38,10)"}
	for i := range len(names) * len(names) {
		left := names[i/len(names)]
		right := names[i%len(names)]
		s := scopeOf(t, left, right)
		a := testArena(t)
		for name, compute := range operators {
			e := s.mustParse(t, "try_"+name+"(a, b)")
			for _, x := range edgeValues[left] {
				for _, y := range edgeValues[right] {
					got, err := s.eval(a, e, batchOf(s.column(t, 0, x), s.column(t, 1, y)))
					must(t, err)
					exactX, _ := new(big.Rat).SetString(x)
					exactY, _ := new(big.Rat).SetString(y)
					text := compute(new(big.Rat), exactX, exactY).FloatString(int(e.Type.Scale))
					want, err := s.eval(a, s.mustParse(t, "try_cast('"+text+"' AS "+e.Type.SQL()+")"),
						&vector.Batch{Len: 1})
					must(t, err)
					if got[0] != want[0] {
						t.Errorf("%s of %s %s and %s %s is %s, want %s", name, left, x, right, y, got[0], want[0])
					}
				}
			}
		}
	}
}

func TestDictionariesSurvive(t *testing.T) {
	s := scopeOf(t, "INT")
	a := testArena(t)
	dict := &vector.Dictionary{Values: s.column(t, 0, "1", "2")}
	evaluator, err := expr.Compile(s.mustParse(t, "CAST(a * 2 AS STRING)"), s.columns, s.env)
	must(t, err)
	var results []*vector.Dictionary
	for range 2 {
		must(t, a.Reset())
		v, err := evaluator.Eval(a, batchOf(vector.Coded(a, dict, []uint32{1, 0, 1}, nil)))
		must(t, err)
		if got := s.texts(v); v.Dict == nil || !slices.Equal(got, []string{"4", "2", "4"}) {
			t.Fatalf("got %q with dictionary %v", got, v.Dict)
		}
		results = append(results, v.Dict)
	}
	if results[0] != results[1] {
		t.Error("the entries were worked out again for the second batch")
	}
}

type unreadable struct{}

func (unreadable) Load() (*vector.Vector, error) { return nil, errors.New("the column was loaded") }

func TestUnreadColumnsStayLazy(t *testing.T) {
	s := scopeOf(t, "INT", "INT")
	b := &vector.Batch{Len: 2, Columns: []vector.Column{s.column(t, 0, "1", "2"), unreadable{}}}
	for _, sql := range []string{"if(a > 1, a, 0)", "coalesce(a, b)", "a > 0 OR b > 0"} {
		if _, err := s.eval(testArena(t), s.mustParse(t, sql), b); err != nil {
			t.Errorf("%s: %v", sql, err)
		}
	}
}

func TestErrorsNameTheValueAndThePlace(t *testing.T) {
	s := scopeOf(t, "STRING", "INT")
	b := batchOf(s.column(t, 0, "'1'", `'it\'s\n'`), s.column(t, 1, "1", "2147483647"))
	for sql, want := range map[string]string{
		"a = b":           `[CAST_INVALID_INPUT] cannot cast the STRING 'it\'s\n' to BIGINT`,
		"b + 1":           "[ARITHMETIC_OVERFLOW] 2147483647 + 1 is out of the range of INT",
		"if(true, a, b)":  "[CAST_INVALID_INPUT]",
		"b IN (1, 'one')": "'one'",
	} {
		e := s.mustParse(t, sql)
		e.Span = sqlerr.Span{Text: sql, End: len(sql)}
		_, err := s.eval(testArena(t), e, b)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "1 | "+sql) {
			t.Errorf("%s fails with %v, want %s", sql, err, want)
		}
	}
}

func TestLongInList(t *testing.T) {
	s := scopeOf(t, "BIGINT")
	args := []*expr.Expr{expr.Ref(s.columns[0])}
	for i := range int64(100000) {
		args = append(args, expr.Literal(types.Of(types.Int), types.Value{Int: 2 * i}))
	}
	e, err := expr.Call(expr.In, args...)
	must(t, err)
	got, err := s.eval(testArena(t), e, batchOf(s.column(t, 0, "0", "199998", "7", "NULL")))
	must(t, err)
	if want := []string{"true", "true", "false", "NULL"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkKernels(b *testing.B) {
	for _, c := range []struct{ typ, sql string }{
		{"BIGINT", "a + b"},

		{"BIGINT", "a * 3"},

		{"BIGINT", "a % 7"},

		{"DOUBLE", "a * b"},

		{"DECIMAL(15,2)", "a * (1 - b) * (1 + b)"},
		{"DECIMAL(15,2)", "a / 7"},

		{"BIGINT", "CASE WHEN a < 500 THEN b ELSE 0 END"},

		{"STRING", "CAST(a AS DOUBLE)"},
		{"BIGINT", "a < 500"},

		{"DOUBLE", "a < 500"},

		{"BIGINT", "a < b AND b < 500"},

		{"BIGINT", "a < 9 OR b < 9"},

		{"BIGINT", "a IN (1, 2, 3)"},
	} {
		b.Run(c.typ+" "+c.sql, func(b *testing.B) {
			s := scopeOf(b, c.typ, c.typ)
			a := testArena(b)
			random := rand.New(rand.NewPCG(7, 8))
			column := func() *vector.Vector {
				values := make([]types.Value, vector.BatchRows)
				for i := range values {
					n := random.Int64N(1000)
					values[i] = types.Value{Int: n, Float: float64(n), Str: fmt.Sprint(n)}
				}
				return vector.FromValues(s.columns[0].Type, values...)
			}
			e := s.mustParse(b, c.sql)
			batch := batchOf(column(), column())
			evaluator, err := expr.Compile(e, s.columns, s.env)
			must(b, err)
			filter, err := expr.CompileFilter(e, s.columns, s.env)
			must(b, err)
			for b.Loop() {
				if e.Type.Kind == types.Boolean {
					_, _, err = filter.Select(a, batch)
				} else {
					_, err = evaluator.Eval(a, batch)
				}
				must(b, errors.Join(err, a.Reset()))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batch.Len), "ns/row")
		})
	}
}
