package examine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/doctor/examine"
	"github.com/dovetail/dovetail/internal/doctor/rehearsal"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A clinic is a rehearsal and the profile of its last query.
type clinic struct {
	*testing.T
	rehearsal *rehearsal.Rehearsal
	session   *engine.Session
	last      *profile.Profile
	rows      int64 // that it gave
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newClinic(t *testing.T, script string) *clinic {
	e, err := engine.New(engine.Options{
		Memory: 256 << 20, Threads: 2, Warehouse: t.TempDir(), Scratch: t.TempDir(),
		Testing: engine.Testing{ValidatePlans: true},
	})
	must(t, err)
	c := &clinic{T: t}
	c.rehearsal, err = rehearsal.New(e)
	must(t, err)
	c.session = c.rehearsal.Session
	t.Cleanup(func() { c.session.Close(); must(t, e.Close()) })
	c.session.KeepQueries()
	c.session.Observe(func(p *profile.Profile) { c.last = p })
	c.run(script)
	return c
}

func (c *clinic) run(script string) {
	c.Helper()
	for _, text := range syntax.Split(script) {
		q, err := c.rehearsal.Prepare(c.Context(), text, strings.Trim(script[text.End:], "; \n"))
		must(c.T, err)
		if len(q.Fields()) > 0 {
			c.rows = 0
			must(c.T, q.Run(c.Context(), func(b *vector.Batch) error { c.rows += int64(b.Len); return nil }))
		}
	}
}

// report runs a script, and returns the profile's diagnosis of its last query.
func (c *clinic) report(script string) *doctor.Report {
	c.Helper()
	c.run(script)
	return doctor.Diagnose(&profile.Application{Engine: profile.Dovetail, Queries: []*profile.Profile{c.last}})
}

// top returns the join that comes last.
func top(q *doctor.Query) (found *doctor.Join) {
	q.Profile.Plan.Walk(func(n *profile.Node) {
		if at := slices.IndexFunc(q.Joins, func(j *doctor.Join) bool { return j.Node == n }); at >= 0 && found == nil {
			found = q.Joins[at]
		}
	})
	return found
}

func (c *clinic) examine(script string) *doctor.Query {
	c.Helper()
	report := c.report(script)
	must(c.T, examine.Run(c.Context(), c.session, report, false))
	return report.Queries[0]
}

func (c *clinic) data(script string) *doctor.Data {
	c.Helper()
	q := c.examine(script)
	if top(q).Data == nil {
		c.Fatalf("%s: not examined: %q", script, q.NotChecked)
	}
	return top(q).Data
}

// verify proves the fixes of a skew finding with the given ones, since the tables are too small to get one by
// themselves.
func (c *clinic) verify(script string, fixes ...*doctor.Fix) *doctor.Finding {
	c.Helper()
	report := c.report(script)
	q := report.Queries[0]
	q.Findings = []*doctor.Finding{{Cause: doctor.Skew, Join: top(q), Fixes: fixes}}
	must(c.T, examine.Run(c.Context(), c.session, report, true))
	return q.Findings[0]
}

const smallTables = `
	CREATE TEMP VIEW a AS SELECT * FROM VALUES (1, 1), (1, 2), (2, 1), (3, 3), (NULL, 1), (NULL, NULL), (5, 5), (5, 5), (5, 5) AS t(k, v);
	CREATE TEMP VIEW b AS SELECT * FROM VALUES (1, 1), (1, 1), (1, 3), (2, 2), (4, 4), (NULL, 1), (5, 5), (5, 6) AS t(k, v);`

func TestPredictedRowsAreThoseOfTheJoin(t *testing.T) {
	c := newClinic(t, smallTables+"SET spark.sql.adaptive.enabled=false")
	queries := []string{
		"SELECT * FROM a CROSS JOIN b",
		"SELECT * FROM a WHERE k NOT IN (SELECT k FROM b)",
		"SELECT * FROM a WHERE k NOT IN (SELECT k FROM b WHERE k > 0)",
		"SELECT * FROM a WHERE k NOT IN (SELECT k FROM b WHERE k > 9)",
		"SELECT k IN (SELECT k FROM b) OR v = 1 FROM a",
		"SELECT * FROM a JOIN (SELECT k, count(*) FROM b WHERE v < 6 GROUP BY k) USING (k) JOIN b c ON c.v = a.v",
	}
	for _, kind := range []string{"", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"} {
		for _, on := range []string{"a.k = b.k", "a.k <=> b.k AND a.v = b.v", "a.k + 1 = b.v", "array(a.k) = array(b.k)", "a.k = b.k AND a.v < b.v", "a.k < b.k"} {
			queries = append(queries, "SELECT * FROM a "+kind+" JOIN b ON "+on)
		}
	}
	for _, sql := range queries {
		join := top(c.examine(sql))
		if join == nil || join.Data == nil {
			t.Fatalf("%s: not examined", sql)
		}
		actual, mayBeBound := c.rows, strings.Contains(sql, "< b.") || strings.Contains(sql, " OR ")
		if join.Data.Bound != "" && !mayBeBound || join.Data.Rows < actual || join.Data.Bound == "" && join.Data.Rows != actual {
			t.Errorf("%s: predicted %d (%s), and it gave %d", sql, join.Data.Rows, join.Data.Bound, actual)
		}
	}
}

func TestRelationship(t *testing.T) {
	c := newClinic(t, "SET dovetail.planner=spark")
	for on, want := range map[string]string{
		"l.id = r.id": "one-to-one", "l.id = r.id % 3": "one-to-many", "l.id % 3 = r.id": "many-to-one", "l.id % 3 = r.id % 3": "many-to-many", "l.id = r.id + 99": "",
	} {
		if got := c.data("SELECT * FROM range(9) l JOIN range(9) r ON " + on).Relationship; got != want {
			t.Errorf("%s is %q, want %q", on, got, want)
		}
	}
}

func TestKeysAreNamed(t *testing.T) {
	data := newClinic(t, "SET dovetail.planner=spark").data(`SELECT * FROM
		(SELECT CASE WHEN id < 500 THEN -1 WHEN id < 700 THEN NULL ELSE id END AS k FROM range(2000)) l
		JOIN (SELECT if(id < 3, -1, id) AS k FROM range(1000)) r USING (k)`)
	const want = "many-to-many 1800 [{2000 1301 200 500} {1000 998 0 0}] [{-1 [500 3] true} {NULL [200 0] false}] [{-1 [500 3] true}]"
	if got := fmt.Sprintf("%s %d %v %v %v", data.Relationship, data.Rows, data.Sides, data.HotKeys, data.Multipliers); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestEvenKeysAreNeitherHotNorPlaceholders(t *testing.T) {
	data := newClinic(t, "").data("SELECT * FROM range(3000) l JOIN range(10) r ON l.id % 10 = r.id")
	if len(data.HotKeys) > 0 || data.Sides[0].Placeholders+data.Sides[1].Placeholders > 0 {
		t.Errorf("got %+v", data)
	}
}

func TestNearMisses(t *testing.T) {
	data := newClinic(t, "SET dovetail.planner=spark").data(`SELECT * FROM VALUES ('ABC'), ('ABC'), ('abc'), ('de '), ('007'), ('0'), ('x') l(k)
		JOIN VALUES ('abc'), ('de'), ('de'), ('7'), (''), ('y') r(k) USING (k)`)
	want := []string{
		"Keys in 2 rows of the left side fail to match only by case, such as 'ABC' against 'abc'.",
		"Keys in 1 row of the left side fail to match only by leading zeros, such as '007' against '7'.",
		"Keys in 1 row of the left side fail to match only by spaces, such as 'de ' against 'de'.",
		"Keys in 1 row of the right side fail to match only by leading zeros, such as '7' against '007'.",
		"Keys in 2 rows of the right side fail to match only by spaces, such as 'de' against 'de '.",
	}
	if !slices.Equal(data.NearMisses, want) {
		t.Errorf("got %q", data.NearMisses)
	}
}

func TestDryRunCountsATrillionRows(t *testing.T) {
	c := newClinic(t, "SET dovetail.planner=spark; SET spark.sql.autoBroadcastJoinThreshold=-1")
	c.rehearsal.DryRun = true
	q := c.examine(`CREATE TABLE t USING parquet AS SELECT id % 1 AS k FROM range(1000000);
		CREATE TABLE result USING parquet AS SELECT l.k FROM t l JOIN t r ON l.k = r.k JOIN range(5) ON id = l.k + r.k`)
	if q.Profile.State != profile.Planned || top(q).Data != nil || !strings.Contains(strings.Join(q.NotChecked, ""), "would run a join below it of up to 1,000,000,000,000 rows") {
		t.Errorf("the upper join: %s, %q", q.Profile.State, q.NotChecked)
	}
	var causes []doctor.Cause
	for _, f := range q.Findings {
		if f.Join.Data != nil && f.Join.Data.Rows == 1e12 {
			causes = append(causes, f.Cause)
		}
	}
	if !slices.Contains(causes, doctor.RowExplosion) || !slices.Contains(causes, doctor.Skew) {
		t.Errorf("the lower join has %v", causes)
	}
}

// saltingCases returns the tables and the queries of the file that the integration tests share.
func saltingCases(t *testing.T) (tables string, queries []string) {
	text, err := os.ReadFile("testdata/salting.sql")
	must(t, err)
	tables, rest, _ := strings.Cut(string(text), "\n\n")
	return tables, strings.Split(strings.TrimSpace(rest), "\n")
}

func salted(f *doctor.Finding) *doctor.Fix {
	if at := slices.IndexFunc(f.Fixes, func(fix *doctor.Fix) bool { return fix.Action.Salt > 0 }); at >= 0 {
		return f.Fixes[at]
	}
	return nil
}

func TestSaltingKeepsTheRows(t *testing.T) {
	tables, queries := saltingCases(t)
	c := newClinic(t, tables)
	for _, sql := range append(queries,
		"CREATE TEMP VIEW v AS SELECT * FROM paid JOIN renamed ON k = ok; SELECT count(*), sum(pid) FROM v",
		"CREATE TABLE p USING parquet AS TABLE paid; SELECT default.p.pid FROM default.p JOIN renamed ON default.p.k = ok",
		"CREATE TABLE out USING parquet AS SELECT pid AS _salt, oid FROM paid CROSS JOIN renamed WHERE k = ok",
		"CREATE TABLE own USING parquet AS SELECT pid, k FROM paid; INSERT OVERWRITE own SELECT pid, k FROM own JOIN renamed ON k = ok",
		"SET dovetail.planner=auto; SELECT * FROM renamed JOIN paid ON k = ok",
	) {
		fix := salted(c.verify(sql))
		if fix == nil {
			t.Fatalf("%s: no salting", sql)
		}
		if p := fix.Proof; p.Verdict != doctor.SameRows || p.After.Rows == 0 || !strings.Contains(fix.SQL, "explode(") {
			t.Errorf("%s\n%s\n%+v", sql, fix.SQL, p)
		}
	}
}

func TestSaltingSpreadsTheHotKey(t *testing.T) {
	c := newClinic(t, "SET dovetail.planner=spark; SET spark.sql.autoBroadcastJoinThreshold=-1; SET spark.sql.adaptive.enabled=false")
	for item, spread := range map[string]string{"sum(v)": "pmod(hash(l.v)", "sum(same)": "rand()", "count(*)": "rand()"} {
		fix := salted(c.verify("SELECT " + item + " FROM (SELECT id AS v, id * 0 AS same, if(id < 5000, 1, id) AS k FROM range(10000)) l JOIN range(10000) r ON k = id"))
		if p := fix.Proof; !strings.Contains(fix.SQL, spread) || p.Verdict != doctor.SameRows ||
			p.Before.LargestTask < 5000 || p.After.LargestTask > 1000 {
			t.Errorf("%s\n%+v", fix.SQL, p)
		}
	}
}

func TestSaltingIsOfferedOnlyWhereLegal(t *testing.T) {
	tables, _ := saltingCases(t)
	c := newClinic(t, tables)
	for _, join := range []string{"paid FULL JOIN renamed", "paid RIGHT JOIN renamed", "renamed LEFT JOIN paid", "renamed SEMI JOIN paid", "renamed ANTI JOIN paid"} {
		if f := c.verify("SELECT * FROM " + join + " ON k = ok"); salted(f) != nil || !strings.Contains(f.Summary, "The hot key is k = ") {
			t.Errorf("%s: %+v", join, f)
		}
	}
}

func TestFixesAreWrittenIntoTheQuery(t *testing.T) {
	c := newClinic(t, smallTables+"SET dovetail.planner=spark; SET spark.sql.autoBroadcastJoinThreshold=-1; CREATE TABLE s USING parquet AS TABLE b; TABLE s")
	hint := doctor.Action{Hint: "BROADCAST", Side: 1}
	for _, test := range []struct {
		sql    string
		action doctor.Action
		want   string
	}{
		{"select * from a join b `x y` using (k)", hint, "select /*+ BROADCAST(`x y`) */ * from a join b `x y` using (k);"},
		{"SELECT /*+ MERGE(b) */ a.v FROM a, b WHERE a.k = b.k", hint, "SELECT /*+ BROADCAST(b) */ a.v FROM a, b WHERE a.k = b.k;"},
		{"WITH j AS (SELECT k FROM a JOIN (TABLE b) USING (k)) TABLE j", hint, "WITH j AS (SELECT k FROM a JOIN (SELECT /*+ BROADCAST */ * FROM (TABLE b)) USING (k)) TABLE j;"},
		{"SELECT * FROM a JOIN s USING (k)", doctor.Action{Analyze: true, Side: 1, Settings: map[string]string{"spark.sql.autoBroadcastJoinThreshold": "1MB"}},
			"SET spark.sql.autoBroadcastJoinThreshold=1MB;\nANALYZE TABLE default.s COMPUTE STATISTICS FOR ALL COLUMNS;\nSELECT * FROM a JOIN s USING (k);"},
	} {
		fix := c.verify(test.sql, &doctor.Fix{Action: test.action}).Fixes[0]
		if p := fix.Proof; strings.ReplaceAll(fix.SQL, "`default`", "default") != test.want || p.Verdict != doctor.SameRows || p.Before.Strategy != "SortMergeJoin" || p.After.Strategy != "BroadcastHashJoin" {
			t.Errorf("%s\n%s\n%+v", test.sql, fix.SQL, p)
		}
	}
}

func TestVerdicts(t *testing.T) {
	c := newClinic(t, smallTables)
	zone := doctor.Action{Settings: map[string]string{"spark.sql.session.timeZone": "Asia/Tokyo"}}
	const hours = "hour(timestamp_seconds(0))" // which the setting changes
	for query, want := range map[string]string{
		"a.v, current_timestamp() FROM %s": "same",
		"a.v FROM %s ORDER BY 1 LIMIT 2":   "same",
		"max(a.v / 3) FROM %s":             "same",
		hours + " FROM %s":                 "different",
		"if(a.v = 5, " + hours + ", 0) FROM %s WHERE b.v = 6 AND a.k = 5":        "different",
		"if(" + hours + " = 9, NULL, 1), if(" + hours + " = 9, 1, NULL) FROM %s": "different",
		"a.v FROM %s LIMIT 2":                        "undecided the query is not deterministic: it has a LIMIT",
		"rand() FROM %s":                             "undecided the query is not deterministic: it calls rand",
		"sum(a.v / 3) FROM %s":                       "undecided the query is not deterministic: its sum adds floating",
		"collect_list(a.v) FROM %s":                  "undecided the query is not deterministic: its collect_list",
		hours + ", a.v FROM %s ORDER BY a.v LIMIT 1": "undecided the checksums differ",
	} {
		sql := "SELECT " + fmt.Sprintf(query, "a JOIN b ON a.k = b.k")
		if p := c.verify(sql, &doctor.Fix{Action: zone}).Fixes[0].Proof; !strings.HasPrefix(string(p.Verdict)+" "+p.Reason, want) {
			t.Errorf("%s: %+v, want %s", sql, p, want)
		}
	}
	if fix := c.verify("SELECT 1 FROM a JOIN b USING (k)", &doctor.Fix{Action: zone, ChangesRows: true}).Fixes[0]; fix.Proof != nil {
		t.Errorf("a fix that changes the rows was tried: %+v", fix.Proof)
	}
}

// files gives the clinic tables of JSON lines, and returns them.
func (c *clinic) files(texts map[string]string) (tables []examine.Table) {
	for name, text := range texts {
		table := examine.Table{Name: name, Path: filepath.Join(c.TempDir(), name+"_files.json")}
		must(c.T, os.WriteFile(table.Path, []byte(text), 0o600))
		must(c.T, c.session.AddTable(c.Context(), name, table.Path))
		tables = append(tables, table)
	}
	return tables
}

func TestRecordsAreReplayedOverGivenTables(t *testing.T) {
	c := newClinic(t, "")
	tables := c.files(map[string]string{
		"o": `{"id":1,"state":"a AND b"}` + "\n" + `{"id":2,"state":"new"}` + "\n" + `{"id":3,"state":"007"}` + "\n" + `{"state":"new"}`,
		"p": `{"oid":1,"paid":5}` + "\n" + `{"oid":1,"paid":6}` + "\n" + `{"oid":2,"paid":7}` + "\n" + `{"oid":3,"paid":8}` + "\n" + `{"oid":3,"paid":9}`,
	})
	scanFilters := "PartitionFilters: [(paid#4L < 9)]"
	examined := func(table, filter string) *doctor.Query {
		left := &profile.Node{ID: 1, Name: "Filter", Arguments: filter, Inputs: []*profile.Node{
			{ID: 2, Name: "FileScan", Role: profile.Scanning, Table: table, Arguments: "parquet [id#1L,state#2] Batched: true"},
		}}
		right := &profile.Node{ID: 3, Name: "Project", Arguments: "[(oid#3L + 0) AS key#9L]", Inputs: []*profile.Node{
			{ID: 4, Name: "FileScan", Role: profile.Scanning, Table: "sales.p", Arguments: "parquet [oid#3L,paid#4L] " + scanFilters},
		}}
		join := &profile.Node{Name: "SortMergeJoin", Role: profile.Joining, Inputs: []*profile.Node{left, right},
			Join: &profile.Join{Strategy: "SortMergeJoin", Type: "Inner", Keys: [2][]string{{"id#1L"}, {"key#9L"}}}}
		q := &doctor.Query{Profile: &profile.Profile{Plan: join}, Joins: []*doctor.Join{{Node: join}}}
		must(t, examine.Log(t.Context(), c.session, &doctor.Report{Queries: []*doctor.Query{q}}, tables))
		return q
	}
	for filter, want := range map[string]int64{
		"isnotnull(id#1L)": 4, "(isnotnull(state#2) AND (state#2 = a AND b))": 2, "(state#2 = 007)": 1, "(state#2 = 7)": 0,
		"state#2 IN (new,007)": 2, "id#1L INSET 1, 3, 4": 3, "NOT (cast(id#1L as string) = 1)": 2, "((id#1L > 2) OR StartsWith(state#2, ne))": 2,
		"(substring(state#2, 1, 1) = n)": 1,
	} {
		if q := examined("o", filter); q.Joins[0].Data == nil || q.Joins[0].Data.Rows != want || q.Joins[0].Data.Bound != "" {
			t.Errorf("%s: %+v %q, want %d rows", filter, q.Joins[0].Data, q.NotChecked, want)
		}
	}
	if data := examined("file:/elsewhere/o_files.json", "((id#1L < 3) AND udf(state#2))").Joins[0].Data; data.Rows != 3 || data.Bound == "" ||
		len(data.Notes) != 1 || !strings.Contains(data.Notes[0], "udf(state#2) could not be read") {
		t.Errorf("with an unreadable filter: %+v", data)
	}
	for _, filter := range []string{"state#2 IN (new,007,x)", "NOT state#2 INSET a, new, x"} { // One of the commas may be in a string.
		if data := examined("o", filter).Joins[0].Data; data.Rows != 4 || data.Bound == "" || !strings.Contains(data.Notes[0], "could not be read") {
			t.Errorf("%s: %+v", filter, data)
		}
	}
	if data := examined("s3://bucket/other", "isnotnull(id#1L)").Joins[0].Data; data.Sides[0].Nulls != 1 || !strings.Contains(data.Notes[0], "same columns") {
		t.Errorf("by columns: %+v", data)
	}
	for _, scanFilters = range []string{"PartitionFilters: [isnotnull(paid#4L), (paid#4L >..., PushedFilters: []", "[filters=paid > 5, groupedBy=]"} {
		if data := examined("o", "isnotnull(id#1L)").Joins[0].Data; data.Bound == "" || !strings.Contains(data.Notes[0], "of the scan of sales.p") {
			t.Errorf("%s: %+v", scanFilters, data)
		}
	}
	// The record's own path exists, and must not be read.
	at := slices.IndexFunc(tables, func(table examine.Table) bool { return table.Name == "o" })
	path := tables[at].Path
	tables = slices.Delete(tables, at, at+1)
	if q := examined(path, "isnotnull(id#1L)"); q.Joins[0].Data != nil || !strings.Contains(q.NotChecked[0], "add --table") {
		t.Errorf("with no table: %q", q.NotChecked)
	}
}

func TestReplacedInputDoesNotSoundLost(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "t")
	overwrite := "INSERT OVERWRITE DIRECTORY '" + dir + "' USING parquet SELECT * FROM range(9); SELECT 1"
	c := newClinic(t, overwrite)
	report := c.report("SELECT * FROM parquet.`" + dir + "` JOIN range(5) USING (id)")
	c.run(overwrite)
	must(t, examine.Run(t.Context(), c.session, report, true))
	if got := report.Queries[0].NotChecked; len(got) != 1 || !strings.Contains(got[0], "a later statement replaces its path") {
		t.Errorf("got %q", got)
	}
}

func TestFixesReadAPathInItsOwnFormat(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "t")
	files := "json.`" + dir + "`"
	c := newClinic(t, "SET spark.sql.autoBroadcastJoinThreshold=-1; SET spark.sql.adaptive.enabled=false; "+
		"SET dovetail.join.runtimeFilters=false; INSERT OVERWRITE DIRECTORY '"+dir+"' USING json "+
		"SELECT if(id < 150000, -1, id) AS k FROM range(160000); SELECT 1 FROM "+files+" LIMIT 1")
	var fixes string
	for _, f := range c.examine("SELECT count(id) FROM " + files + " LEFT JOIN range(200000) ON k = id").Findings {
		for _, fix := range f.Fixes {
			fixes += fix.SQL + "\n"
		}
	}
	if !strings.Contains(fixes, "side.\nSELECT * FROM "+files) || strings.Contains(fixes, "parquet.") {
		t.Errorf("the fixes are:\n%s", fixes)
	}
}
