package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/dovetail/dovetail"
	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/render"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// A runner runs statements and prints their rows. A script stops at its first error.
type runner struct {
	session *dovetail.Session
	format  render.Format
}

// printScript runs a script's statements in order, and prints their results.
func (r runner) printScript(ctx context.Context, script string) error {
	statements := dovetail.Split(script)
	if len(statements) == 0 {
		return nil
	}
	last := len(statements) - 1
	if err := r.printAll(ctx, statements[:last]); err != nil {
		return err
	}
	_, err := r.print(ctx, statements[last])
	return err
}

// printAll runs the statements around the one that is a script's result. There, SET key=value prints nothing.
func (r runner) printAll(ctx context.Context, statements []dovetail.Statement) error {
	for _, statement := range statements {
		result, err := r.execute(ctx, statement)
		if err != nil {
			return err
		}
		if isAssignment(statement, result.Schema()) {
			warn(result)
			continue
		}
		if _, err := r.printResult(ctx, statement, result); err != nil {
			return err
		}
	}
	return nil
}

// writeScript writes the last query's result, and prints the others. The write comes
// last of all, so that a script that fails never replaces the folder.
func (r runner) writeScript(ctx context.Context, script, dir string, options dovetail.WriteOptions) error {
	statements := dovetail.Split(script)
	last, err := lastQuery(statements)
	if err != nil {
		return err
	}
	if err := r.printAll(ctx, statements[:last]); err != nil {
		return err
	}
	result, err := r.session.Execute(ctx, statements[last])
	if err != nil {
		return err
	}
	if err := r.printAll(ctx, statements[last+1:]); err != nil {
		return err
	}
	return writeResult(ctx, result, dir, options)
}

// lastQuery returns the index of a script's last query. It takes a statement that does not parse
// for a query, so that running it reports why.
func lastQuery(statements []dovetail.Statement) (int, error) {
	for i, statement := range slices.Backward(statements) {
		tree, err := syntax.Parse(statement.String())
		if _, isQuery := tree.(*syntax.Query); isQuery || err != nil {
			return i, nil
		}
	}
	return 0, errors.New("--output needs a query to write, and the script has none")
}

func writeResult(ctx context.Context, result *dovetail.Result, dir string, options dovetail.WriteOptions) error {
	start := time.Now()
	stopProgress := showProgress(result.Progress)
	written, err := result.WriteParquet(ctx, dir, options)
	stopProgress()
	warn(result)
	if err != nil {
		return err
	}
	note("wrote %s to %s (%s, %s) in %s", count(written.Rows, "row"), dir,
		count(int64(written.Files), "file"), memory.FormatSize(written.Bytes), since(start))
	return nil
}

// noRows is what print returns for a command that has no result.
const noRows = -1

// print runs a statement, and returns how many rows it printed.
func (r runner) print(ctx context.Context, statement dovetail.Statement) (rows int64, err error) {
	result, err := r.execute(ctx, statement)
	if err != nil {
		return noRows, err
	}
	return r.printResult(ctx, statement, result)
}

// execute carries out a command, or binds a query, which runs only when its result is read.
func (r runner) execute(ctx context.Context, statement dovetail.Statement) (*dovetail.Result, error) {
	stopProgress := showProgress(r.session.Progress)
	defer stopProgress()
	return r.session.Execute(ctx, statement)
}

// printResult reads a result to its end, and returns how many rows it printed.
func (r runner) printResult(
	ctx context.Context, statement dovetail.Statement, result *dovetail.Result,
) (rows int64, err error) {
	defer warn(result)
	if result.Schema().NumFields() == 0 {
		return noRows, nil
	}
	text := result.Text()
	if r.format == render.JSON { // Its strings cannot hold bytes that are not UTF-8.
		text = result.TextWithBase64Parts()
	}
	stopProgress := showProgress(text.Progress)
	defer stopProgress()
	var out io.Writer = interruptibleWriter{ctx, os.Stdout}
	if info, err := os.Stdout.Stat(); err != nil || !info.Mode().IsRegular() {
		out = hookedWriter{out, stopProgress} // The rows may be going to the bar's terminal, even through a pipe.
	}
	printer := render.New(r.format, out, result.Schema())
	if r.format == render.Table && isExplain(statement, result.Schema()) {
		printer = planPrinter{out}
	}
	for batch, err := range text.Batches(ctx) {
		if err != nil {
			return rows, err
		}
		if err := printer.Print(batch); err != nil {
			return rows, err
		}
		rows += batch.NumRows()
	}
	return rows, printer.Finish()
}

func isExplain(statement dovetail.Statement, schema *arrow.Schema) bool {
	if schema.Field(0).Name != "plan" { // This spares other statements a second parse.
		return false
	}
	tree, _ := syntax.Parse(statement.String())
	_, ok := tree.(*syntax.Explain)
	return ok
}

func isAssignment(statement dovetail.Statement, schema *arrow.Schema) bool {
	if schema.NumFields() == 0 || schema.Field(0).Name != "key" {
		return false
	}
	tree, _ := syntax.Parse(statement.String())
	switch tree.(type) {
	case *syntax.Set, *syntax.SetTimeZone:
		return true
	}
	return false
}

// A planPrinter prints the one column of EXPLAIN as the lines of text that it is.
type planPrinter struct{ w io.Writer }

func (p planPrinter) Print(batch arrow.RecordBatch) error {
	plans := batch.Column(0).(*array.String)
	for row := range plans.Len() {
		if _, err := io.WriteString(p.w, render.Plain(strings.TrimRight(plans.Value(row), "\n"))+"\n"); err != nil {
			return err
		}
	}
	return nil
}

func (planPrinter) Finish() error { return nil }

// A hookedWriter calls a function before each write.
type hookedWriter struct {
	w      io.Writer
	before func()
}

func (h hookedWriter) Write(p []byte) (int, error) {
	h.before()
	return h.w.Write(p)
}

func warn(result *dovetail.Result) {
	for _, warning := range result.Warnings() {
		note("warning: %s", warning)
	}
}

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func since(start time.Time) string { return fmt.Sprintf("%.3f s", time.Since(start).Seconds()) }
