package bind

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn"
	"github.com/dovetail/dovetail/internal/format/parquetfile"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/types"
)

var builtins = fn.Builtins()

// A session is a catalog in which every path has the columns order_id and amount.
type session struct {
	views      map[string]*View
	opened     int
	zone       *time.Location
	named      map[string]*expr.Expr
	positional []*expr.Expr
}

func newSession(t testing.TB) *session {
	s := &session{views: map[string]*View{}, zone: time.UTC}
	s.must(t, "CREATE TEMP VIEW a AS VALUES (1, 2) v(k, x)")
	s.must(t, "CREATE TEMP VIEW b AS VALUES (1, 2) v(k, y)")
	s.must(t, "CREATE TEMP VIEW orders USING parquet OPTIONS (path 'in')")
	return s
}

func (s *session) View(name string) (*View, bool) { return s.views[name], s.views[name] != nil }

func (s *session) ViewNames() []string { return slices.Collect(maps.Keys(s.views)) }

func (s *session) OpenFiles(
	_ context.Context, _ string, options map[string]string, _ []types.Field,
) (table.Table, error) {
	s.opened++
	long := types.Of(types.Long)
	return &dataset.Table{Path: options["path"], Format: parquetfile.Format{},
		Fields: []types.Field{{Name: "order_id", Type: long}, {Name: "amount", Type: long}}}, nil
}

func (s *session) run(ctx context.Context, sql string) (Result, error) {
	statement, err := syntax.Parse(sql)
	options := Options{
		Functions: builtins, Catalog: s, Env: expr.Env{Zone: s.zone}, IDs: &expr.IDs{},
		Named: s.named, Positional: s.positional,
	}
	switch n := statement.(type) {
	case *syntax.Query:
		return Query(ctx, n, options)
	case *syntax.CreateView:
		var view *View
		if view, err = DefineView(ctx, n, options); err == nil {
			s.views[strings.ToLower(n.Name)] = view
		}
	}
	return Result{}, err
}

func (s *session) must(t testing.TB, sql string) Result {
	t.Helper()
	result, err := s.run(t.Context(), sql)
	if err != nil {
		t.Fatalf("%.100s: %.500v", sql, err)
	}
	return result
}

// outline writes a plan's operators, with the names that each Project returns.
func outline(node plan.Node) string {
	text := strings.TrimPrefix(fmt.Sprintf("%T", node), "*plan.")
	switch n := node.(type) {
	case *plan.Scan:
		text = n.Name
	case *plan.Hint:
		text = n.Name
	case *plan.Repartition:
		text += fmt.Sprint("[", n.Count, len(n.Keys), n.Shuffle, "]")
	case *plan.Aggregate:
		text += fmt.Sprint("[", len(n.Keys), len(n.Calls), "]")
	case *plan.Project:
		var names []string
		for _, c := range n.Columns {
			names = append(names, c.Name)
		}
		text = fmt.Sprint(names)
	}
	var inputs []string
	for _, input := range node.Inputs() {
		inputs = append(inputs, outline(input))
	}
	if inputs != nil {
		text += "(" + strings.Join(inputs, " ") + ")"
	}
	return text
}

func TestPlans(t *testing.T) {
	for sql, want := range map[string]string{
		"FROM parquet.`in/a` JOIN ORDERS":                                   "Join(in/a orders)",
		"SELECT x FROM a ORDER BY k":                                        "[x](Sort([x k](Values)))",
		"SELECT k + 1 p, p + p q, q + q r, x FROM a":                        "[p q r x]([k x p q]([k x p](Values)))",
		"SELECT sum(x) s, 1 / SUM(a.x) r FROM a GROUP BY k, k HAVING s > 0": "[s r](Filter([k sum(x) s](Aggregate[1 1](Values))))",
		"TABLE a UNION ALL TABLE b UNION ALL TABLE a":                       "Union(Values Values Values)",
		"SELECT /*+ MAPJOIN(B), MERGE(a, b) */ x FROM a, b":                 "[x](Join(MERGE(Values) BROADCAST(Values)))",
		"SELECT /*+ SHUFFLE_HASH(s) */ x FROM (TABLE a) s":                  "[x](SHUFFLE_HASH(Values))",
		"SELECT /*+ BROADCAST(a) */ x FROM (TABLE a) s":                     "[x](Values)",
		"SELECT /*+ BROADCAST */ x FROM a":                                  "BROADCAST([x](Values))",
		"SELECT /*+ COALESCE(2), REPARTITION(3, x) */ x FROM a":             "Repartition[2 0 false](Repartition[3 1 true]([x](Values)))",
		"TABLE a CLUSTER BY k, x":                                           "Sort(Repartition[0 2 true](Values))",
	} {
		if got := outline(newSession(t).must(t, sql).Plan); got != want {
			t.Errorf("%s\n got %s\nwant %s", sql, got, want)
		}
	}
}

func TestNullability(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT *, b.k FROM a JOIN b USING (k)":            "k x y k",
		"SELECT *, b.k FROM a LEFT JOIN b USING (k)":       "k x y? k?",
		"SELECT *, a.k FROM a RIGHT JOIN b USING (k)":      "k x? y k?",
		"SELECT * FROM a FULL JOIN b USING (k)":            "k? x? y?",
		"VALUES (1, NULL), (2, 3)":                         "col1 col2?",
		"TABLE a UNION SELECT 1, NULL":                     "k x?",
		"SELECT k, count(*) n, max(x) m FROM a GROUP BY k": "k n m?",
	} {
		var got []string
		for _, c := range newSession(t).must(t, sql).Plan.Output() {
			if c.Nullable {
				c.Name += "?"
			}
			got = append(got, c.Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	got := newSession(t).must(t, "WITH w AS (SELECT /*+ BRODCAST(a), MERGE(a, c), BROADCAST(a) */ * FROM a) FROM w, w NATURAL JOIN (SELECT 1 X) s").Warnings
	want := []string{
		"the hint BROADCAST(a) is ignored: MERGE comes before it",
		"the hint MERGE(c) is ignored: no relation in the FROM of its SELECT has that name or alias",
		"the hint BRODCAST is unknown, and is ignored; did you mean `BROADCAST`?",
		"NATURAL JOIN does not match `w.x` with `s.X`, as their case differs; write USING",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMessages(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT o.oder_id FROM orders o":         "did you mean `o.order_id`?\n  1 | SELECT o.oder_id FROM orders o\n    |        ^^^^^^^^^",
		"SELECT orders.amount FROM orders o":     "did you mean `o.amount`?",
		"SELECT nothing FROM a":                  "the columns are `a.k`, `a.x`",
		"SELECT k AS total FROM a ORDER BY totl": "did you mean `total`?",
		"SELECT k FROM a, b":                     "could be `a.k` or `b.k`",
		"SELECT order.* FROM orders":             "did you mean `orders`?",
		"WITH recent AS (TABLE a) TABLE recnt":   "did you mean `recent`?",
		"SELECT coalese(k) FROM a":               "did you mean `coalesce`?",
		"SELECT k, 1 + x FROM a GROUP BY k":      "\n    |               ^",
		"SELECT count(a.*) FROM a":               "write count(*)",
		"SELECT /*+ REPARTITION(0) */ 1":         "positive number of partitions",
		"SELECT /*+ COALESCE(k) */ k FROM a":     "takes a number of partitions",
		"SELECT /*+ BROADCAST(1) */ 1":           "takes names of relations",
		"SELECT xpath_int('', '')":               "not support the function `xpath_int`",
		"FROM a NATURAL SEMI JOIN b":             "cannot be NATURAL",
		"CREATE TEMP VIEW v USING parquet":       "add OPTIONS (path",
		"WITH RECURSIVE w AS (TABLE w) TABLE w":  "can read itself only in the second half of a UNION ALL",
	} {
		if _, err := newSession(t).run(t.Context(), sql); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", sql, err, want)
		}
	}
}

func TestViewsKeepTheirParameters(t *testing.T) {
	s := newSession(t)
	s.named = map[string]*expr.Expr{"p": expr.Literal(types.Of(types.Int), types.Value{Int: 7})}
	s.must(t, "CREATE TEMP VIEW v AS SELECT :p")
	s.named = nil
	s.positional = []*expr.Expr{expr.Literal(types.Of(types.String), types.Value{Str: "s"})}
	if got, want := outline(s.must(t, "SELECT *, ? FROM v").Plan), "[7 s]([7](Values))"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !s.positional[0].Span.IsZero() {
		t.Error("binding changed the caller's parameter")
	}
}

func TestViewsKeepTheirTimeZone(t *testing.T) {
	s := newSession(t)
	s.must(t, "CREATE TEMP VIEW epoch AS VALUES (TIMESTAMP'1970-01-01', '1970-01-01'::timestamp), (DATE'1970-01-01', NULL) v(p, q)")
	s.zone = time.FixedZone("+09:00", 9*60*60)
	for _, row := range s.must(t, "TABLE epoch").Plan.(*plan.Values).Rows {
		for _, cell := range row {
			if value, err := expr.Constant(cell, expr.Env{Zone: s.zone}); err != nil || value.Int != 0 {
				t.Errorf("got %d microseconds, %v", value.Int, err)
			}
		}
	}
}

func TestAPathIsOpenedOnce(t *testing.T) {
	s := newSession(t)
	s.opened = 0
	if s.must(t, "FROM parquet.`p` JOIN parquet.`p` USING (order_id)"); s.opened != 1 {
		t.Errorf("opened %d times", s.opened)
	}
}

// numbered repeats a format in which %[1]d counts from 0, and %[2]d from 1.
func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func TestLargeQueries(t *testing.T) {
	const refused = "QUERY_TOO_COMPLEX"
	for name, test := range map[string]struct{ sql, want string }{
		"OR":                {"FROM a SELECT 1 WHERE false" + numbered(" OR k = %[1]d", 100_000), ""},
		"IN":                {"FROM a SELECT k IN (0" + numbered(", %[1]d", 100_000) + ") GROUP BY k", ""},
		"aggregates":        {"FROM a SELECT 0" + numbered(", k + %[1]d, sum(x + %[2]d)", 5000) + " GROUP BY ALL", ""},
		"wide":              {"FROM (SELECT 0" + numbered(", 1 c%[1]d", 20_000) + ") SELECT 0" + numbered(", C%[1]d", 20_000), ""},
		"joins":             {"FROM a" + strings.Repeat(" JOIN b USING (k)", 900), ""},
		"doubling aliases":  {"SELECT 1 c0" + numbered(", c%[1]d + c%[1]d c%[2]d", 200), ""},
		"chain of aliases":  {"SELECT 1 c0" + numbered(", c%[1]d c%[2]d", 2*syntax.MaxDepth), refused},
		"doubling operands": {"SELECT " + strings.Repeat("(", 99) + "true" + strings.Repeat(" BETWEEN false AND true)", 99), refused},
		"doubling CTEs":     {"WITH w0 AS (SELECT 1)" + numbered(", w%[2]d AS (SELECT 1 FROM w%[1]d, w%[1]d)", 99) + " TABLE w99", refused},
		"doubling columns":  {strings.Repeat("SELECT *, * FROM (", 99) + "SELECT 1" + strings.Repeat(")", 99), refused},
		"chain of CTEs":     {"WITH w0 AS (SELECT 1)" + numbered(", w%[2]d AS (TABLE w%[1]d)", MaxDepth) + " SELECT 1", refused},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := newSession(t).run(t.Context(), test.sql); sqlerr.Class(err) != test.want {
				t.Errorf("got %.300v, want %q", err, test.want)
			}
		})
	}
}

func TestViewsCountTowardsDepth(t *testing.T) {
	s := newSession(t)
	var err error
	for i := 0; i < 10 && err == nil; i++ {
		from := "a"
		if i > 0 {
			from = fmt.Sprint("v", i-1)
		}
		_, err = s.run(t.Context(), fmt.Sprintf("CREATE TEMP VIEW v%d AS FROM %s%s", i, from, strings.Repeat(" SEMI JOIN b", 900)))
	}
	if sqlerr.Class(err) != "QUERY_TOO_COMPLEX" {
		t.Errorf("got %.300v", err)
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := newSession(t).run(ctx, "TABLE a"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func (*session) Stored(context.Context, string, string) (*View, error) { return nil, nil }

func (*session) StoredNames(string) []string { return nil }

func (*session) StoredMetadata(string, string) map[string]string { return nil }
