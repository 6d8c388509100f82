package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dovetail/dovetail"
	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/render"
	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/doctor/printer"
	"github.com/dovetail/dovetail/internal/run/profile"
)

const (
	demoSales = "SELECT id, id * 7 % 1000 AS store_id, " +
		"CAST(id * id % 9973 / 100 AS DECIMAL(8, 2)) AS amount FROM range(5000000)"
	demoStores = "SELECT id AS store_id, concat('Region ', CAST(id % 5 + 1 AS STRING)) AS region FROM range(990)"
	demoJoin   = `SELECT region, count(*) AS sales, sum(amount) AS revenue
FROM sales LEFT JOIN stores USING (store_id)
GROUP BY region ORDER BY region`
	demoMistake = "SET spark.sql.autoBroadcastJoinThreshold=-1"
)

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Make two tables in a temporary folder, join them, and show the plan, the time and a diagnosis",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withSession(cmd.Context(), stopSignals(), dovetail.Options{}, demo)
		},
	}
}

// demo tells its story on standard output, in one piece with the rows.
func demo(ctx context.Context, session *dovetail.Session) (err error) {
	dir, err := os.MkdirTemp("", "dovetail-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	r := runner{session, render.Table}
	var start time.Time
	for _, step := range []func() error{
		func() error { return say("Writing two Parquet tables in %s, which is removed at the end.", dir) },
		func() error { return makeDemoTable(ctx, session, dir, "sales", demoSales) },
		func() error { return makeDemoTable(ctx, session, dir, "stores", demoStores) },
		func() error { return say("\nThe query:\n\n%s\n\nIts plan:\n", demoJoin) },
		func() error { return r.printScript(ctx, "EXPLAIN "+demoJoin) },
		func() error { return say("\nIts result:\n") },
		func() error {
			start = time.Now()
			return r.printScript(ctx, demoJoin)
		},
		func() error { return say("Read, joined and summed in %s.", since(start)) },
		func() error {
			return say("\nThe same query after a setting that many Spark jobs have:\n\n%s;\n\nIts diagnosis:\n", demoMistake)
		},
		func() error { return diagnoseDemo(ctx, session) },
		func() error { return say("\n%s", nextSteps(os.Args[0])) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// diagnoseDemo runs the join again, the slow way, and prints what the doctor makes of that run.
func diagnoseDemo(ctx context.Context, session *dovetail.Session) error {
	run := profile.Application{Name: "dovetail demo", Engine: profile.Dovetail, Cores: runtime.GOMAXPROCS(0)}
	session.Observe(func(p *dovetail.Profile) {
		run.Queries = []*profile.Profile{p}
		run.Elapsed = p.Elapsed
	})
	if _, err := session.SQL(ctx, demoMistake); err != nil {
		return err
	}
	result, err := session.SQL(ctx, demoJoin)
	if err != nil {
		return err
	}
	for _, err := range result.Batches(ctx) {
		if err != nil {
			return err
		}
	}
	return printer.Text(os.Stdout, []*doctor.Report{doctor.Diagnose(&run)}, nil)
}

func say(format string, args ...any) error {
	_, err := fmt.Printf(format+"\n", args...)
	return err
}

func makeDemoTable(ctx context.Context, session *dovetail.Session, dir, name, query string) error {
	start := time.Now()
	path := filepath.Join(dir, name)
	result, err := session.SQL(ctx, query)
	if err != nil {
		return err
	}
	written, err := result.WriteParquet(ctx, path, dovetail.WriteOptions{})
	if err != nil {
		return err
	}
	if err := session.AddTable(ctx, name, path); err != nil {
		return err
	}
	return say("  %s: %s, %s, in %s", name, count(written.Rows, "row"), memory.FormatSize(written.Bytes), since(start))
}

// nextSteps returns commands that need none of the demo's files, spelt as the user started this one.
func nextSteps(program string) string {
	if strings.Contains(program, "go-build") { // The binary of `go run` is not there to be run again.
		program = "go run ./cmd/dovetail"
	} else if strings.ContainsAny(program, " '\"$&;()") {
		program = "'" + strings.ReplaceAll(program, "'", `'\''`) + "'"
	}
	return strings.ReplaceAll(`What to try next:

  # Write a table of your own to ./numbers, and join it with itself.
  PROGRAM sql --output numbers -e 'SELECT id, id * id AS square FROM range(1000000)'
  PROGRAM sql --table n=numbers -e 'SELECT count(*) FROM n a JOIN n b ON a.square = b.id'

  # Diagnose that join. The doctor also reads Spark's event logs.
  PROGRAM doctor

  # Explore the table in the shell. --table takes any Parquet, CSV or JSON file, folder or glob.
  PROGRAM sql --table n=numbers`, "PROGRAM", program)
}
