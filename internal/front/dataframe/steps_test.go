package dataframe

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	pb "github.com/dovetail/dovetail/internal/run/connectpb"
)

// A client numbers relations as PySpark does.
type client struct {
	*testing.T
	session *Session
	lastID  int64
}

func newClient(t *testing.T) *client { return &client{T: t, session: framesSession(t)} }

func (c *client) frame(r *pb.Relation) *pb.Relation {
	c.lastID++
	if r.Common == nil {
		r.Common = &pb.RelationCommon{}
	}
	r.Common.PlanId = new(c.lastID)
	return r
}

func (c *client) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *client) sql(text string) *pb.Relation {
	c.Helper()
	command := &pb.Command_SqlCommand{SqlCommand: &pb.SqlCommand{Input: c.frame(sqlFrame(text))}}
	responses, err := c.session.Command(c.Context(), &pb.Command{CommandType: command})
	c.must(err)
	return c.frame(responses[0].GetSqlCommandResult().GetRelation())
}

func (c *client) readCSV(dir string) *pb.Relation {
	source := &pb.Read_DataSource{Format: new("csv"), Paths: []string{dir}}
	read := &pb.Read{ReadType: &pb.Read_DataSource_{DataSource: source}}
	return c.frame(&pb.Relation{RelType: &pb.Relation_Read{Read: read}})
}

func (c *client) land(dir, value string) {
	c.must(os.WriteFile(filepath.Join(dir, value+".csv"), []byte(value+"\n"), 0o600))
}

func (c *client) cache(r *pb.Relation) { c.must(c.session.translator(c.Context()).persist(r, nil)) }

func (c *client) values(r *pb.Relation) string { return lastColumn(c.T, c.session, r) }

func (c *client) expect(r *pb.Relation, want string) {
	c.Helper()
	if got := c.values(r); got != want {
		c.Errorf("got %s, want %s", got, want)
	}
}

func TestAQueryKeepsItsViewsAndSettings(t *testing.T) {
	c := newClient(t)
	c.sql("SET TIME ZONE 'UTC'")
	c.sql("SET spark.sql.ansi.enabled = false")
	c.sql("SET suffix = x")
	c.sql("CREATE TEMP VIEW v AS SELECT 1 AS n")
	query := c.sql("SELECT concat_ws(':', n, hour(timestamp_seconds(n)), int('a'), '${suffix}') FROM v")
	c.sql("SET TIME ZONE 'Asia/Tokyo'")
	c.sql("SET spark.sql.ansi.enabled = true")
	c.sql("SET suffix = y")
	c.sql("CREATE OR REPLACE TEMP VIEW v AS SELECT 2 AS n")
	c.expect(query, "1:0:x")
	c.expect(c.frame(filtered(query, written("true"))), "1:0:x")
}

func TestAQueryOfATableSeesItsRowsAndKeepsItsColumns(t *testing.T) {
	c := newClient(t)
	c.sql("CREATE TABLE t AS SELECT 1 AS a")
	query := c.frame(filtered(c.sql("SELECT * FROM t"), written("true")))
	c.sql("CREATE TEMP VIEW t AS SELECT 5 AS a")
	c.expect(query, "1")
	c.sql("ALTER TABLE default.t ADD COLUMNS (b INT)")
	c.sql("INSERT OVERWRITE default.t VALUES (2, 3)")
	c.expect(query, "2")
}

func TestSeedsAreFixedForEachStep(t *testing.T) {
	c := newClient(t)
	for _, text := range []string{"uuid()", "rand()", "shuffle(sequence(1, 30))"} {
		rows := c.sql("SELECT id FROM range(3)")
		first := c.frame(withColumn(rows, "r", written("%s", text)))
		second := c.frame(withColumn(rows, "r", written("%s", text)))
		c.cache(first)
		if c.values(first) == c.values(second) {
			t.Errorf("two calls of %s agree", text)
		}
		c.expect(second, c.values(second))
		query := c.sql("SELECT " + text + " FROM range(3)")
		c.expect(c.frame(filtered(query, written("true"))), c.values(query))
		c.sql("CREATE OR REPLACE TEMP VIEW drawn AS SELECT " + text + " FROM range(3)")
		query = c.sql("WITH c AS (TABLE drawn) TABLE c")
		c.expect(query, c.values(query))
	}
}

func TestFilesAreListedAtFirstSight(t *testing.T) {
	c := newClient(t)
	dir := t.TempDir()
	c.land(dir, "1")
	early := c.readCSV(dir)
	c.expect(early, "1")
	c.land(dir, "2")
	c.expect(early, "1")
	c.expect(c.readCSV(dir), "1 2")
}

func TestACachedFrameIsASnapshot(t *testing.T) {
	c := newClient(t)
	query := func(dir string) *pb.Relation { return c.sql("SELECT * FROM csv.`" + dir + "`") }
	for _, read := range []func(string) *pb.Relation{c.readCSV, query} {
		dir := t.TempDir()
		c.land(dir, "1")
		cached := read(dir)
		c.cache(cached)
		c.expect(cached, "1")
		c.must(os.Remove(filepath.Join(dir, "1.csv")))
		c.land(dir, "2")
		c.expect(cached, "1")
		c.must(c.session.engine.RefreshPath(dir))
		c.expect(cached, "2")
	}
}

func TestObservedRowsAreThoseOfTheAction(t *testing.T) {
	c := newClient(t)
	call := &pb.CollectMetrics{
		Input: c.sql("SELECT string(unix_micros(now())) AS at"), Name: "m",
		Metrics: []*pb.Expression{written("max(at)")},
	}
	observed := c.frame(&pb.Relation{RelType: &pb.Relation_CollectMetrics{CollectMetrics: call}})
	var got string
	metrics, err := c.session.Observe(t.Context(), &pb.Plan{OpType: &pb.Plan_Root{Root: observed}}, func() error {
		got = c.values(observed)
		return nil
	})
	c.must(err)
	if metric := metrics[0].GetValues()[0].GetString_(); metric != got {
		t.Errorf("the metric is %s, and the row %s", metric, got)
	}
	if keys := c.session.engine.CacheKeys(); len(keys) > 0 {
		t.Errorf("%d caches stay", len(keys))
	}
}

func TestTailOfRandomRows(t *testing.T) {
	c := newClient(t)
	rows := c.sql("SELECT id FROM range(0, 9000, 1, 2) WHERE rand() < 0.5")
	all := strings.Fields(c.values(rows))
	tail := &pb.Relation{RelType: &pb.Relation_Tail{Tail: &pb.Tail{Input: rows, Limit: 3}}}
	c.expect(c.frame(tail), strings.Join(all[len(all)-3:], " "))
}

// check returns the names of a step's columns, or the text of its error.
func (c *client) check(step *pb.Relation) string {
	hint := &pb.Hint{Name: checkHint, Input: step}
	q, err := c.session.Query(c.Context(), &pb.Relation{RelType: &pb.Relation_Hint{Hint: hint}})
	if err != nil {
		return err.Error()
	}
	var names []string
	for _, field := range q.Fields() {
		names = append(names, field.Name)
	}
	return strings.Join(names, " ")
}

func outlineOf(r *pb.Relation) *pb.Relation {
	return &pb.Relation{Common: r.GetCommon(), RelType: &pb.Relation_Unknown{Unknown: &pb.Unknown{}}}
}

func TestStepsAreCheckedOverOutlines(t *testing.T) {
	c := newClient(t)
	base := c.sql("SELECT 1 AS a")
	c.check(base)
	column := &pb.Expression_UnresolvedAttribute{UnparsedIdentifier: "a", PlanId: base.GetCommon().PlanId}
	baseA := &pb.Expression{ExprType: &pb.Expression_UnresolvedAttribute_{UnresolvedAttribute: column}}
	last := base
	for i, name := range []string{"b", "c", "d"} {
		last = c.frame(withColumn(outlineOf(last), name, baseA))
		if got, want := c.check(last), "a b c d"[:2*i+3]; got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	if got := c.check(c.frame(filtered(outlineOf(last), written("z > 0")))); !strings.Contains(got, "no column `z`") {
		t.Errorf("a missing column gave %s", got)
	}
	pivot := &pb.Aggregate{
		Input: outlineOf(last), GroupType: pb.Aggregate_GROUP_TYPE_PIVOT, Pivot: &pb.Aggregate_Pivot{Col: written("a")},
		AggregateExpressions: []*pb.Expression{written("count(1)")},
	}
	got := c.check(c.frame(&pb.Relation{RelType: &pb.Relation_Aggregate{Aggregate: pivot}}))
	if !strings.Contains(got, "has no rows") {
		t.Errorf("a pivot over an outline gave %s", got)
	}
}
