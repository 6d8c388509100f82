package engine_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
)

// Spark's planner tests every pair, so it is the reference.
func TestNotInOverNullsUsesAnIndex(t *testing.T) {
	tables := strings.NewReplacer(
		"$l", "(SELECT id, nullif(id % 23, 3) a, string(nullif(id % 17, 5)) b, nullif(id % 7, 1) / 2 c, array(id % 19) d, "+
			"id % 11 g FROM range(300)) l",
		"$r", "(SELECT id, nullif(id % 29, 4) a, string(nullif(id % 13, 6)) b, nullif(id % 5, 2) / 2 c, nullif(array(id), "+
			"array(9L)) d, id % 9 g FROM range(40)) r")
	reference := connect(t, engine.Options{}, sparkPlanner)
	for _, c := range []struct{ condition, operator string }{
		{"(a, b) NOT IN (SELECT a, b FROM $r)", "BroadcastHashJoin"},
		{"(a, b, c) NOT IN (SELECT a, b, c FROM $r)", "BroadcastHashJoin"},
		{"id = 7 OR a NOT IN (SELECT a FROM $r WHERE id > 33)", "BroadcastHashJoin"},
		{"a NOT IN (SELECT a FROM $r WHERE r.g > l.g)", "BroadcastHashJoin"},
		{"(id, a) NOT IN (SELECT id, a FROM $r)", "RangeJoin"},
		{"b NOT IN (SELECT b FROM $r WHERE r.g = l.g)", "RangeJoin"},
		{"a NOT IN (SELECT b FROM $r WHERE r.g = l.g)", "RangeJoin"},
		{"int(if(g = 10, 'x', b)) NOT IN (SELECT int(a) FROM $r WHERE r.g = l.g)", "RangeJoin"},
		{"c NOT IN (SELECT -c FROM $r WHERE r.g = l.g)", "RangeJoin"},
		{"id = 7 OR d NOT IN (SELECT d FROM $r WHERE r.g = l.g)", "RangeJoin"},
	} {
		sql := tables.Replace("SELECT id FROM $l WHERE " + c.condition)
		want := sorted(reference.run(sql).rows)
		for _, settings := range [][]string{nil, {noBroadcasts}} {
			got := connect(t, engine.Options{}, settings...).run(sql)
			if rows := sorted(got.rows); len(want) == 0 || !slices.Equal(rows, want) {
				t.Errorf("%s, with %v: %s", c.condition, settings, difference(rows, want))
			}
			if name := joinsOf(got.profile.Plan)[0].Name; name != c.operator {
				t.Errorf("%s, with %v: got a %s, want a %s", c.condition, settings, name, c.operator)
			}
		}
	}
}
