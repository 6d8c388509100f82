package expr_test

import (
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
)

func TestProperties(t *testing.T) {
	s := scopeOf(t, "INT", "STRING", "DECIMAL(12,2)")
	s.columns[0].Nullable = false
	for _, c := range []struct {
		sql, text                 string
		nullable, strict, canFail bool
	}{
		{sql: "a + 1", text: "(a#1 + 1)", strict: true, canFail: true},
		{sql: "a % 2", text: "(a#1 % 2)", nullable: true, strict: true},
		{sql: "a = 1L", text: "(cast(a#1 as bigint) = 1)", strict: true},
		{
			sql:      "b != a",
			text:     "NOT (cast(b#2 as bigint) = cast(a#1 as bigint))",
			nullable: true,
			strict:   true,
			canFail:  true,
		},
		{sql: "c * 2", text: "(c#3 * 2)", nullable: true, strict: true},
		{sql: "try_cast(b AS DATE)", text: "try_cast(b#2 as date)", nullable: true, strict: true},
		{
			sql:      "try_add(b, 1)",
			text:     "tryeval((cast(b#2 as bigint) + cast(1 as bigint)))",
			nullable: true,
			strict:   true,
		},
		{sql: "b IS NOT NULL AND a IN (1, 2)", text: "(isnotnull(b#2) AND a#1 IN (1,2))"},
		{sql: "if(b = 'x', a, NULL)", text: "CASE WHEN (b#2 = x) THEN a#1 ELSE null END", nullable: true},
		{sql: "nvl(b, 'x')", text: "coalesce(b#2, x)"},
	} {
		e := s.mustParse(t, c.sql)
		if e.String() != c.text || e.Nullable != c.nullable || e.Strict() != c.strict || e.CanFail() != c.canFail {
			t.Errorf("%s is %s, nullable %t, strict %t, can fail %t", c.sql, e, e.Nullable, e.Strict(), e.CanFail())
		}
		if e.IsConstant() || !e.Equal(s.mustParse(t, c.sql)) || e.Equal(s.mustParse(t, "a + 2")) {
			t.Errorf("%s is constant, differs from itself or equals another", c.sql)
		}
	}
}

func TestWithArgsWorksOutNullable(t *testing.T) {
	s := scopeOf(t, "INT")
	e := s.mustParse(t, "a + 1")
	if constant := e.WithArgs([]*expr.Expr{e.Args[1], e.Args[1]}); constant.Nullable || !constant.IsConstant() ||
		!e.Nullable {
		t.Errorf("%s is nullable: %t; %s is nullable: %t", constant, constant.Nullable, e, e.Nullable)
	}
}

func TestCallErrors(t *testing.T) {
	s := scopeOf(t, "ARRAY<INT>")
	for sql, want := range map[string]string{
		"COALESE(1)":  "[UNRESOLVED_ROUTINE] no function `coalese`; did you mean `coalesce`?",
		"nullif(1)":   "`nullif` takes 2 arguments, not 1",
		"isnan(true)": "argument 1 of `isnan` must be DOUBLE or FLOAT, not BOOLEAN",
		"true = 1":    "`=` cannot mix BOOLEAN and INT",
		"a = 1":       "[DATATYPE_MISMATCH.DATA_DIFF_TYPES] `=` cannot mix ARRAY<INT> and INT",
	} {
		if _, err := s.parse(sql); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s fails with %v, want %s", sql, err, want)
		}
	}
}

func TestKeyCast(t *testing.T) {
	for _, c := range []struct {
		from, to         string
		survive, damaged []string
	}{
		{
			"BIGINT", "DOUBLE",
			[]string{"7", "NULL", "9007199254740992", "-9223372036854775808", "1234567890123456800"},
			[]string{"9007199254740993", "-9007199254740993", "9223372036854775807"},
		},
		{
			"DECIMAL(38,18)", "DOUBLE",
			[]string{"0.10", "0.30000000000000004", "18446744073709551616"},
			[]string{"1.000000000000000001", "0.100000000000000001"},
		},
		{
			"STRING", "DOUBLE",
			[]string{
				"'07'",
				"' 0.10d'",
				"'-0'",
				"'NaN'",
				"'inf'",
				"'1e300'",
				"'5e-324'",
				"'0.1000000000000000055511151231257827021181583404541015625'",
			},
			[]string{"'9007199254740993'", "'1e999'", "'1e-999'", "'3e-324'", "'0.10000000000000001'"},
		},
		{"DECIMAL(5,2)", "DECIMAL(38,0)", []string{"1.00", "-128"}, []string{"0.50", "-0.01"}},
		{"STRING", "INT", []string{"'07'", "'7.00'", "'x'", "'1.5x'"}, []string{"'1.5'", "'-0.01'"}},
		{"STRING", "FLOAT", []string{"'0.1'", "'16777216'", "'x'"}, []string{"'16777217'", "'1e-46'", "'1e39'"}},
		{"INT", "FLOAT", []string{"7", "16777216", "-2147483648"}, []string{"16777217"}},
	} {
		s := scopeOf(t, c.from, c.to)
		a := testArena(t)
		if c.to == "INT" || c.to == "FLOAT" { // Only there are keys compared so.
			s.dialect = expr.Legacy
		}
		key := s.mustParse(t, "a = b").Args[0]
		guarded := expr.GuardKeyCast(key, "l.a = r.b")
		if _, err := s.eval(a, guarded, batchOf(s.column(t, 0, c.survive...))); err != nil {
			t.Errorf("%s to %s: %v", c.from, c.to, err)
		}
		for _, value := range c.damaged {
			column := s.column(t, 0, c.survive[0], value)
			_, err := s.eval(a, guarded, batchOf(column))
			if sqlerr.Class(err) != "LOSSY_JOIN_KEY_CAST" {
				t.Fatalf("%s %s to %s fails with %v", c.from, value, c.to, err)
			}
			for _, want := range []string{
				"l.a = r.b",
				strings.Trim(value, "'"),
				"CAST(a AS " + c.to + ")",
				"dovetail.join.allowLossyKeyCast",
			} {
				if !strings.Contains(err.Error(), want) {
					t.Errorf("%v does not say %s", err, want)
				}
			}
			explicit := expr.GuardKeyCast(s.mustParse(t, "CAST(a AS "+c.to+")"), "")
			_, err = s.eval(a, explicit, batchOf(column))
			must(t, err)
			_, err = s.eval(a, guarded, batchOf(column.WithNulls(a, []bool{false, true})))
			must(t, err)
		}
	}
}
