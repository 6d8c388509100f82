package slt

import (
	"reflect"
	"testing"
)

func TestParse(t *testing.T) {
	got, err := Parse("# alone\n\n# before\nstatement ok\nSET a=${env:PWD}\n\nquery error X\nSELECT\n  y\n\nquery nosort\nq\n----\nschema: a string\n# a row \n", "/dir")
	want := []Record{
		{Line: 4, Kind: Statement, SQL: "SET a=/dir"},
		{Line: 7, Kind: Error, Condition: "X", SQL: "SELECT\n  y"},
		{Line: 11, Kind: NoSort, SQL: "q", Want: []string{"schema: a string", "# a row "}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, text := range []string{"query\nq", "statement ok", "query error\nq", "query rowsort\nq\n----", "plan\nq"} {
		if _, err := Parse(text, ""); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestSummarizePlan(t *testing.T) {
	got := SummarizePlan(`== Physical Plan ==
*(3) SortMergeJoin [k#1], [k#2], LeftOuter
:- Exchange hashpartitioning(k#1, 200)
:  +- BroadcastHashJoin [k#1], [k#3], Inner, BuildRight, false
:     +- CartesianProduct
+- ReusedExchange [k#2], Exchange hashpartitioning(k#1, 200)
   +- Exchange SinglePartition`)
	want := []string{"SortMergeJoin LeftOuter", "BroadcastHashJoin Inner BuildRight", "CartesianProduct", "exchanges: 2"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}
