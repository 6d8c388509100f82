package engine_test

import (
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/sqlerr"
)

// withLongText makes LONG(x) in a query a string of 20 KB that differs for each x.
func withLongText(sql string) string {
	return strings.ReplaceAll(sql, "LONG(", "repeat(rpad('x', 100), 200) || string(")
}

func TestLongComputedValuesStayWithinTheLeastBudget(t *testing.T) {
	// One batch of these rows would take 40 MB for each LONG.
	const from = " FROM range(0, 2000, 1, 1) a"
	const other = " JOIN range(0, 2000, 1, 1) b ON "
	const longKeys = "count(*)" + from + other + "LONG(a.id) = LONG(b.id + 1)"
	c := connect(t, engine.Options{Memory: leastMemory(t), Scratch: t.TempDir()})
	for _, q := range []struct{ name, sql, want string }{
		{"argument", "sum(octet_length(LONG(id % 10)))" + from, "40002000"},
		{"filtered argument", "max(substr(LONG(id), 20001)) FILTER (WHERE LONG(id) LIKE '%7')" + from, "997"},
		{"filter", "count(*)" + from + " WHERE endswith(LONG(id), '99')", "20"},
		{"group key", "count(*), sum(n) FROM (SELECT count(*) n" + from + " GROUP BY LONG(id % 1500))", "1500\t2000"},
		{"sort key", "id" + from + " ORDER BY LONG(id) OFFSET 1999", "999"},
		{"top key", "id" + from + " ORDER BY LONG(id) DESC LIMIT 1", "999"},
		{"broadcast keys", "/*+ BROADCAST(b) */ " + longKeys, "1999"},
		{"hashed keys", "/*+ SHUFFLE_HASH(b) */ " + longKeys, "1999"},
		{"merged keys", "/*+ MERGE(b) */ " + longKeys, "1999"},
		{"condition", "count(*)" + from + other + "a.id = b.id AND endswith(LONG(a.id + b.id), '0')", "400"},
		{"window", "count_if(endswith(v, '0')) FROM (SELECT lag(LONG(id)) OVER (ORDER BY id) v" + from + ")", "200"},
		{"window key", "max(r) FROM (SELECT rank() OVER (PARTITION BY LONG(id % 2) ORDER BY id) r" + from + ")", "1000"},
		{"generator", "sum(octet_length(x))" + from + " LATERAL VIEW explode(array(LONG(id % 10))) AS x", "40002000"},
		{"total", "sum(octet_length(aggregate(array(1, 2), '', (s, e) -> s || LONG(id % 10))))" + from, "80004000"},
		{"nested", "count(map(id, named_struct('b', binary(LONG(id)))))" + from, "2000"},
		{"uneven", "sum(octet_length(repeat('x', int(if(id % 200 = 7, 5000000, 1)))))" + from, "50001990"},
		{"lenient", "count(try_to_binary(repeat(string(id % 10), 40000), 'hex'))" + from, "2000"},
	} {
		if got := c.run("SELECT " + withLongText(q.sql)).rows; len(got) != 1 || got[0] != q.want {
			t.Errorf("%s: got %q, want %q", q.name, got, q.want)
		}
	}
}

func TestCutsChangeNoRandomValue(t *testing.T) {
	const sql = `SELECT rand(1), right(LONG(rand(2)), 9), transform(array(1, 2), e -> right(LONG(rand(3)), 9)),
		aggregate(array(1, 2), 0D, (s, e) -> s + rand(4)), exists(array(1, 2, 3), e -> rand(5) < 0.3),
		array_sort(array(1, 2, 3), (x, y) -> if(rand(6) < 0.5, -1, 1))
		FROM range(0, 600, 1, 1) WHERE LONG(rand(7)) NOT LIKE '%3'`
	uncut := connect(t, engine.Options{Testing: engine.Testing{BatchRows: 1}}).run(withLongText(sql))
	sameRows(t, connect(t, engine.Options{}).run(withLongText(sql)).rows, uncut.rows)
}

func TestTheFirstRowThatFailsGivesTheError(t *testing.T) {
	c := connect(t, engine.Options{})
	for _, sql := range []string{
		"SELECT 1 / (id - 900), int(if(id = 500, 'x', '1')) FROM range(0, 1000, 1, 1)",
		"SELECT 1 / (id - 900), int(if(id = 500, 'x', '1')), length(LONG(id)) FROM range(0, 1000, 1, 1)",
		"SELECT sum(1 / (id - 900)), sum(int(if(id = 500, 'x', '1'))) FROM range(0, 1000, 1, 1)",
	} {
		if _, err := c.try(t.Context(), withLongText(sql)); sqlerr.Class(err) != "CAST_INVALID_INPUT" {
			t.Errorf("%s: got the error %v", sql, err)
		}
	}
}
