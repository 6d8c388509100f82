package engine_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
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

func TestLongCollectionsAreMappedInRuns(t *testing.T) {
	c := connect(t, engine.Options{Memory: leastMemory(t), Scratch: t.TempDir()})
	const mapped = "SELECT count(*), sum(x) FROM (SELECT explode(transform(sequence(1, 600000), e -> e + 1)) x)"
	sameRows(t, c.run(mapped).rows, []string{"600000\t180000900000"})

	// The rows are short, long, NULL and long.
	const rows = ` FROM (SELECT id, a, if(a IS NULL, NULL, map_from_arrays(a, a)) m FROM (SELECT id,
		CASE WHEN id <> 2 THEN sequence(0L, id % 2 * 40000 + id) END a FROM range(0, 4, 1, 1)))`
	for _, holds := range []string{
		"transform(a, (e, i) -> e + i + id) = sequence(id, id + 2 * array_max(a), 2)",
		"transform(a, e -> if(e % 2 = 0, string(e), NULL)) = zip_with(a, a, (e, f) -> if(e % 2 = 0, string(f), NULL))",
		"filter(a, (e, i) -> i % 3 = 0 OR NULL) = sequence(0L, array_max(a), 3)",
		"size(filter(a, e -> e < 0)) = 0",
		"map_values(transform_values(m, (k, v) -> k + v)) = sequence(0L, 2 * array_max(a), 2)",
		"map_keys(map_filter(m, (k, v) -> v % 5 = 0)) = sequence(0L, array_max(a), 5)",
	} {
		sameRows(t, c.run("SELECT "+holds+rows).rows, []string{"true", "true", "NULL", "true"})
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

func TestLongSequencesAreNeverBuilt(t *testing.T) {
	// Each array would be larger than the budget.
	c := connect(t, engine.Options{Memory: leastMemory(t), Scratch: t.TempDir()})
	for _, q := range []struct{ sql, want string }{
		{"count(*) FROM (SELECT explode(sequence(1, 10000000)))", "10000000"},
		{"max(p), min(x) FROM range(1) LATERAL VIEW posexplode(sequence(id, -5000000)) AS p, x", "5000000\t-5000000"},
		{"count(*) FROM (SELECT explode_outer(s) FROM (SELECT sequence(id, 5000000) s FROM range(1)))", "5000001"},
		{"count(*) FROM explode(sequence(TIMESTAMP '2001-01', TIMESTAMP '2001-03', INTERVAL 1 SECOND))", "5097601"},
	} {
		sameRows(t, c.run("SELECT "+q.sql).rows, []string{q.want})
	}
}

func TestExplodedSequencesHaveTheElementsOfTheirArrays(t *testing.T) {
	c := connect(t, engine.Options{Testing: engine.Testing{BatchRows: 7}}, "spark.sql.session.timeZone=Europe/Berlin")
	for _, call := range []string{
		"sequence(n, 14)", "sequence(tinyint(n), -9Y)", "sequence(smallint(n), 50S, 7S)",
		"sequence(DATE '2020-01-31' + n, DATE '2020-02-10')",
		"sequence(DATE '2020-01-31' + n, DATE '2021-04-01', INTERVAL 1 MONTH)",
		"sequence(TIMESTAMP '2020-03-20 02:30', TIMESTAMP '2020-04-02', make_interval(0, 0, 0, 1, n))",
		"sequence(TIMESTAMP_NTZ '2020-03-29', TIMESTAMP_NTZ '2020-03-28', make_dt_interval(0, -1 - n))",
	} {
		const query = `SELECT n, p, x FROM (SELECT int(nullif(id, 3)) n FROM range(0, 20, 1, 1))
			LATERAL VIEW OUTER posexplode(%s) AS p, x`
		built := c.run(fmt.Sprintf(query, "reverse(reverse("+call+"))"))
		sameRows(t, c.run(fmt.Sprintf(query, call)).rows, built.rows)
	}
}

func TestValuesTooLargeForTheBudgetStayOffTheHeap(t *testing.T) {
	if testing.Short() {
		t.Skip("under the race detector, the budget's blocks are on the heap too")
	}
	budget := leastMemory(t)
	c := connect(t, engine.Options{Memory: budget, Scratch: t.TempDir()})
	for _, sql := range []string{
		"size(sequence(1, 20000000))",
		"length(repeat('a', 100000000))",
		"size(array_distinct(sequence(1, 900000)))",
		"length(string(array_repeat(NULL, 20000000)))",
		"size(str_to_map(repeat('a,', 1000000)))",
		"size(arrays_zip(sequence(id, 50000)" + strings.Repeat(", array(1)", 60) + ")) FROM range(1)",
		"format_string(repeat('%%', 5000000))",
		"count(*) FROM range(length(repeat('a', 100000000)))",
		"'a' LIKE repeat('%_', 5000000)",
		"size(collect_list(id)) FROM range(0, 50000000, 1, 1)",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := c.try(t.Context(), "SELECT "+sql)
		runtime.ReadMemStats(&after)
		if !memory.IsExceeded(err) {
			t.Errorf("%s: got the error %v", sql, err)
		}
		if heap := int64(after.TotalAlloc - before.TotalAlloc); heap > budget/2 {
			t.Errorf("%s took %s of the heap", sql, memory.FormatSize(heap))
		}
	}
}
