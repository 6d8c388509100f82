package expr_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// nestedValues are constants of nested types, and of those of their parts.
var nestedValues = map[string][]string{
	"INT":                           {"0", "1", "-1", "3"},
	"STRING":                        {"''", "'a'", "X'0001'"},
	"DOUBLE":                        {"-0.0D", "'NaN'"},
	"ARRAY<INT>":                    {"array()", "array(3, 1, 3)", "array(NULL, 1)"},
	"ARRAY<STRING>":                 {"array('', 'a')", "array(X'0001', NULL)"},
	"ARRAY<DOUBLE>":                 {"array(0D, -0.0D)", "array(double('NaN'), NULL)"},
	"ARRAY<ARRAY<INT>>":             {"array(array(1), array())", "array(NULL)", "array()"},
	"ARRAY<STRUCT<k: INT, v: INT>>": {"array(named_struct('k', 1, 'v', NULL))", "array(NULL)", "array()"},
	"MAP<STRING, INT>":              {"map()", "map('a', 1, '', NULL)", "map('b', 0)"},
	"STRUCT<p: INT, q: ARRAY<DATE>>": {
		"named_struct('p', NULL, 'q', array(DATE'2024-02-29'))",
		"named_struct('p', 1, 'q', NULL)",
	},
}

// randomColumn returns rows of the values, flat, coded or constant, with a blank under each NULL.
func randomColumn(random *rand.Rand, a *vector.Arena, values *vector.Vector, rows int) *vector.Vector {
	entries := []types.Value{{}}
	for row := range values.Len {
		entries = append(entries, values.Value(row))
	}
	first := 1
	if random.IntN(3) == 0 {
		entries = entries[1+random.IntN(values.Len):][:1]
		first = 0
	}
	codes := make([]uint32, rows)
	nulls := make([]bool, rows)
	nullable := random.IntN(2) == 0
	for row := range codes {
		nulls[row] = nullable && random.IntN(4) == 0
		if !nulls[row] {
			codes[row] = uint32(first + random.IntN(len(entries)-first))
		}
	}
	v := vector.Coded(a, &vector.Dictionary{Values: vector.FromValues(values.Type, entries...)}, codes,
		vector.NilIfNone(nulls))
	if random.IntN(2) == 0 {
		return vector.Flatten(a, v)
	}
	return v
}

// nextArgument returns a column, or where a lambda belongs one that returns a parameter, a column or a test of one.
func nextArgument(random *rand.Rand, name string, before []*expr.Expr, column expr.Column) *expr.Expr {
	signature, err := builtins.Scalar(name).LambdaSignature(expr.ANSI, name, before)
	if signature == nil || err != nil {
		return expr.Ref(column)
	}
	var variables []*expr.Expr
	for i, parameter := range signature.Parameters {
		variables = append(variables, expr.Variable(i, parameter))
	}
	body := append(variables, expr.Ref(column))[random.IntN(len(variables)+1)]
	if random.IntN(3) == 0 {
		body = expr.NotNull(body)
	}
	return expr.Lambda(body, variables...)
}

// allowsNulls reports whether a value has NULLs only where its type says that it may.
func allowsNulls(f types.Field, v types.Value) bool {
	if v.Null || !f.Type.IsNested() {
		return f.Nullable || !v.Null
	}
	for i, part := range nested.All(f.Type, v.Str) {
		if !allowsNulls(f.Type.Fields[i], part) {
			return false
		}
	}
	return true
}

// Every function that takes nested values gives for a batch in any form what it gives for each row, and keeps its word.
func TestFunctionsOfNestedValuesAgreeRowByRow(t *testing.T) {
	const rows = 12
	random := rand.New(rand.NewPCG(5, 6))
	a := testArena(t)
	var pool []*vector.Vector
	for _, name := range slices.Sorted(maps.Keys(nestedValues)) {
		pool = append(pool, scopeOf(t, name).column(t, 0, nestedValues[name]...))
	}
	// Indexes are common.
	pool = append(pool, slices.Repeat([]*vector.Vector{scopeOf(t, "INT").column(t, 0, "0", "2", "-1")}, 2)...)
	checked := map[string]bool{}
	for _, name := range append(builtins.ScalarNames(), expr.Subscript) {
		for range 400 {
			var s scope
			var args []*expr.Expr
			batch := &vector.Batch{Len: rows}
			values := pool[random.IntN(len(pool))]
			for i := range 1 + random.IntN(4) {
				if random.IntN(3) > 0 {
					values = pool[random.IntN(len(pool))]
				}
				v := randomColumn(random, a, values, rows)
				s.columns = append(s.columns, expr.Column{
					ID:       expr.ColumnID(i + 1),
					Name:     "x",
					Type:     v.Type,
					Nullable: v.Nulls != nil,
				})
				batch.Columns = append(batch.Columns, v)
				args = append(args, nextArgument(random, name, args, s.columns[i]))
			}
			e, err := expr.Builder{Functions: builtins}.Call(name, args...)
			if err == nil && !e.IsVolatile() && slices.ContainsFunc(append(args, e), func(e *expr.Expr) bool {
				return e.Type.IsNested()
			}) {
				checkRowByRow(t, s, a, e, batch)
				checked[name] = true
			}
			must(t, a.Reset())
		}
	}
	for _, name := range []string{
		"array_insert",
		"map_zip_with",
		"reduce",
		"array_sort",
		"exists",
		"str_to_map",
		"flatten",
	} {
		if !checked[name] {
			t.Errorf("no call of %s was made", name)
		}
	}
}

func checkRowByRow(t *testing.T, s scope, a *vector.Arena, e *expr.Expr, batch *vector.Batch) {
	t.Helper()
	var want []string
	var failure error
	for row := range batch.Len {
		one := &vector.Batch{Len: 1}
		for _, column := range batch.Columns {
			v := column.(*vector.Vector)
			one.Columns = append(one.Columns, vector.FromValues(v.Type, v.Value(row)))
		}
		text, err := s.eval(a, e, one)
		want = append(want, text...)
		if err != nil {
			failure = err
		}
	}
	var v *vector.Vector
	evaluator, err := expr.Compile(e, s.columns, s.env)
	if err == nil {
		v, err = evaluator.Eval(a, batch)
	}
	if (err == nil) != (failure == nil) || err != nil && !e.CanFail() || err == nil && !slices.Equal(s.texts(v), want) {
		t.Fatalf("%s of %v fails with %v, or differs from %q, %v", e, s.columns, err, want, failure)
	}
	for row := 0; err == nil && row < v.Len; row++ {
		if !allowsNulls(types.Field{Type: e.Type, Nullable: e.Nullable}, v.Value(row)) {
			t.Fatalf("%s gives %s, which %+v does not allow", e, want[row], e.Type)
		}
	}
}

// Spark fails on these too, with no condition that could be recorded.
func TestErrorsOfCollections(t *testing.T) {
	var s scope
	for sql, want := range map[string]string{
		"sequence(1, 5, -1)": "ILLEGAL_SEQUENCE_BOUNDARIES",
		"sequence(1, 5, 0)":  "ILLEGAL_SEQUENCE_BOUNDARIES",
		"sequence(DATE'2020-01-01', DATE'2020-01-02', INTERVAL 12 HOURS)": "ILLEGAL_SEQUENCE_BOUNDARIES",
		"sequence(-9223372036854775808, 9223372036854775807)":             "COLLECTION_SIZE_LIMIT_EXCEEDED",
		"map_from_arrays(array(1), array(1, 2))":                          "MAP_KEY_VALUE_DIFF_SIZES",
		"split('a', '(')":                                                 "INVALID_PARAMETER_VALUE",
		"sequence(1, 100000000)":                                          sqlerr.MemoryBudgetExceeded.Name,
		"array_repeat(1, 100000000)":                                      sqlerr.MemoryBudgetExceeded.Name,
		"array_insert(array(1), -1000000000, 1)":                          sqlerr.MemoryBudgetExceeded.Name,
		"sort_array(sequence(1, 10000000))":                               sqlerr.MemoryBudgetExceeded.Name,
	} {
		if _, err := s.eval(testArena(t), s.mustParse(t, sql), &vector.Batch{Len: 1}); sqlerr.Class(err) != want {
			t.Errorf("%s gives %v", sql, err)
		}
	}
}
