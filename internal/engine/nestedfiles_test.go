package engine_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
)

const nestedRows = `SELECT id,
	IF(id % 7 = 0, NULL, named_struct('a', id % 5,
		'b', IF(id % 3 = 0, NULL, named_struct('c', string(id), 'd', id / 2)), 'e', array(id, NULL))) AS s,
	IF(id % 5 = 0, NULL,
		slice(array(named_struct('k', id, 'v', named_struct('x', 'p', 'y', id % 4)), NULL), 1, id % 3)) AS items,
	map(named_struct('i', id % 2, 'j', 1), named_struct('u', id, 'w', 'w')) AS m
	FROM range(200)`

func TestScansReadOnlyTheFieldsThatAreUsed(t *testing.T) {
	plain, c := connect(t, engine.Options{}, "dovetail.optimizer.enabled=false"),
		connect(t, engine.Options{}, noBroadcasts)
	plain.run("CREATE TEMP VIEW t AS " + nestedRows)
	c.run("CREATE TEMP VIEW t AS SELECT * FROM " + c.write(nestedRows))
	const (
		b     = "b:struct<c:string,d:double>"
		whole = "s:struct<a:bigint," + b + ",e:array<bigint>>"
		key   = "struct<i:bigint,j:int>"
	)
	readSchema := regexp.MustCompile(`ReadSchema: struct<(\S*)>`)
	for sql, want := range map[string]string{
		"SELECT s.b.d FROM t":                      "s:struct<b:struct<d:double>>",
		"SELECT s.e, s.b.c FROM t WHERE s.b.d > 9": "s:struct<" + b + ",e:array<bigint>>",
		"SELECT s.a, s FROM t":                     whole,
		"SELECT s IS NULL, size(items) FROM t":     "s:struct<>,items:array<struct<>>",
		"SELECT items.v.y FROM t":                  "items:array<struct<v:struct<y:bigint>>>",
		"SELECT get(items, s.a).k FROM t":          "s:struct<a:bigint>,items:array<struct<k:bigint>>",

		"SELECT m[named_struct('i', 1L, 'j', 1)].w FROM t":                    "m:map<" + key + ",struct<w:string>>",
		"SELECT k.i, v.u FROM t LATERAL VIEW explode(m) AS k, v":              "m:map<" + key + ",struct<u:bigint>>",
		"SELECT p, i.v.x FROM t LATERAL VIEW posexplode(items) AS p, i":       "items:array<struct<v:struct<x:string>>>",
		"SELECT v.y FROM t LATERAL VIEW OUTER inline(items) AS k, v":          "items:array<struct<v:struct<y:bigint>>>",
		"SELECT count(*) FROM t LATERAL VIEW inline(items) AS k, v":           "items:array<struct<>>",
		"SELECT x.d FROM (SELECT s.b AS x FROM t ORDER BY id LIMIT 9)":        "id:bigint,s:struct<b:struct<d:double>>",
		"SELECT s.b.c FROM (SELECT * FROM t DISTRIBUTE BY s.a)":               "s:struct<a:bigint,b:struct<c:string>>",
		"SELECT x.d, count(*) FROM (SELECT DISTINCT s.b x FROM t) GROUP BY 1": "s:struct<" + b + ">",
		"SELECT s.a, sum(s.b.d) OVER (PARTITION BY s.a) FROM t":               "s:struct<a:bigint,b:struct<d:double>>",
		"SELECT transform(s.e, x -> x + s.a) FROM t":                          "s:struct<a:bigint,e:array<bigint>>",
		"SELECT s.a FROM (SELECT s FROM t UNION ALL SELECT NULL)":             whole,
		"SELECT x.s.a, y.s.b.c FROM t x FULL JOIN t y ON x.id = y.id": "id:bigint,s:struct<a:bigint> " +
			"id:bigint,s:struct<b:struct<c:string>>",
		"SELECT x.s.b.c, y.s.b.d FROM t x FULL JOIN t y ON x.id = y.id": "id:bigint,s:struct<b:struct<c:string>> " +
			"id:bigint,s:struct<b:struct<d:double>>",
	} {
		var got []string
		for _, match := range readSchema.FindAllStringSubmatch(c.run("EXPLAIN " + sql).rows[0], -1) {
			got = append(got, match[1])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s reads %q, want %s", sql, got, want)
		}
		if !slices.Equal(sorted(c.run(sql).rows), sorted(plain.run(sql).rows)) {
			t.Errorf("%s gives other rows from the file", sql)
		}
	}
}

func TestNestedColumnLargerThanTheBudget(t *testing.T) {
	const rows, elements = 1500, 4000
	c := connect(t, engine.Options{Memory: 32 << 20})
	table := c.write(fmt.Sprintf("SELECT id, sequence(id, id + %d) AS a FROM range(%d)", elements-1, rows))
	copied := c.write("SELECT * FROM " + table)
	got, want := c.run("SELECT sum(size(a)), sum(a[7] - id) FROM " + copied).rows[0],
		fmt.Sprint(rows*elements, "\t", rows*7)
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
