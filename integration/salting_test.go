//go:build integration

package integration_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/doctor/examine"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// saltedFix returns the doctor's salting of the last join of a script's last query.
func saltedFix(t *testing.T, script string) *doctor.Fix {
	t.Helper()
	e, err := engine.New(engine.Options{Warehouse: t.TempDir(), Scratch: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = e.Close() }()
	session := e.NewSession()
	session.KeepQueries()
	var last *profile.Profile
	session.Observe(func(p *profile.Profile) { last = p })
	for _, text := range syntax.Split(script) {
		q, err := session.Prepare(t.Context(), text, engine.Params{})
		if err == nil {
			err = q.Discard(t.Context())
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	// The tables are too small for their skew to be worth a finding, so it is given.
	skew := &doctor.Finding{Cause: doctor.Skew}
	last.Plan.Walk(func(n *profile.Node) {
		if n.Join != nil && skew.Join == nil {
			skew.Join = &doctor.Join{Node: n}
		}
	})
	query := &doctor.Query{Profile: last, Joins: []*doctor.Join{skew.Join}, Findings: []*doctor.Finding{skew}}
	if err := examine.Run(t.Context(), session, &doctor.Report{Queries: []*doctor.Query{query}}, true); err != nil {
		t.Fatal(err)
	}
	if len(skew.Fixes) == 0 || skew.Fixes[0].Action.Salt == 0 || skew.Fixes[0].Proof.Verdict != doctor.SameRows {
		t.Fatalf("no proven salting for %s: %q", last.SQL, query.NotChecked)
	}
	return skew.Fixes[0]
}

func TestSaltedQueriesGiveTheSameRowsOnSpark(t *testing.T) {
	text, err := os.ReadFile("../internal/doctor/examine/testdata/salting.sql")
	if err != nil {
		t.Fatal(err)
	}
	tables, queries, _ := strings.Cut(string(text), "\n\n")
	statements := []string{"SET spark.sql.codegen.wholeStage=false"} // Compiling takes longer than running.
	for _, s := range syntax.Split(tables) {
		statements = append(statements, s.Text[s.Start:s.End])
	}
	first := len(statements)
	for sql := range strings.Lines(queries) {
		statements = append(statements, sql, saltedFix(t, tables+sql).SQL)
	}
	const frames = "SELECT * FROM paid LEFT JOIN renamed ON `the name` = oname AND k = ok"
	statements = append(statements, frames, "# python\nleft, right = spark.table('paid'), spark.table('renamed')\n"+
		"condition = (left['the name'] == right.oname) & (left.k == right.ok)\n"+saltedFix(t, tables+frames).PySpark+"\nframe = joined")

	results := onSpark(t, t.TempDir(), statements)
	for i := first; i < len(results); i += 2 {
		plain, salted := slices.Sorted(slices.Values(results[i])), slices.Sorted(slices.Values(results[i+1]))
		if len(plain) == 0 || !slices.Equal(plain, salted) {
			t.Errorf("%s\ngives %d rows, and these %d differ:\n%s", statements[i], len(plain), len(salted), statements[i+1])
		}
	}
}
