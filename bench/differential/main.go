// Command differential runs random queries of several joins on dovetail and on DuckDB,
// and prints those whose rows differ:
//
//	go -C bench run ./differential [-queries 10000] [-seed 0]
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/dovetail/dovetail"
	"github.com/dovetail/dovetail/internal/testkit/querygen"
)

func main() {
	log.SetFlags(0)
	count := flag.Uint64("queries", 10_000, "how many to run")
	first := flag.Uint64("seed", 0, "of the first query")
	flag.Parse()
	if err := run(context.Background(), *first, *count); err != nil {
		log.Fatal("error: ", err)
	}
}

type engines struct {
	ours *dovetail.Session
	duck *sql.DB
}

func run(ctx context.Context, first, count uint64) (err error) {
	dir, err := os.MkdirTemp("", "dovetail-differential-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	var e engines
	if e.ours, err = dovetail.Open(dovetail.Options{}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.ours.Close()) }()
	if e.duck, err = sql.Open("duckdb", ""); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.duck.Close()) }()
	e.duck.SetMaxOpenConns(1) // A pragma holds for one connection.
	tables := querygen.Tables()
	for _, table := range tables {
		if err := e.create(ctx, table, filepath.Join(dir, table.Name)); err != nil {
			return err
		}
	}
	differing := 0
	for seed := first; seed < first+count; seed++ {
		query := querygen.Query(tables, seed)
		ours, ourErr := e.ourRows(ctx, query)
		theirs, theirErr := e.duckRows(ctx, query)
		if theirErr != nil {
			fmt.Printf("seed %d: DuckDB failed, and runs it again without its optimizer\n", seed)
			theirs, theirErr = e.unoptimizedDuckRows(ctx, query)
		}
		if ourErr != nil || theirErr != nil || !slices.Equal(ours, theirs) {
			differing++
			fmt.Printf("seed %d: dovetail has %d rows (error: %v), DuckDB %d (error: %v)\n%s\n",
				seed, len(ours), ourErr, len(theirs), theirErr, query)
		}
	}
	if differing > 0 {
		return fmt.Errorf("%d of %d queries differ", differing, count)
	}
	fmt.Printf("all %d queries agree\n", count)
	return nil
}

func (e engines) create(ctx context.Context, table querygen.Table, dir string) error {
	result, err := e.ours.SQL(ctx, table.SQL)
	if err != nil {
		return err
	}
	if _, err := result.WriteParquet(ctx, dir, dovetail.WriteOptions{}); err != nil {
		return err
	}
	_, err = e.duck.ExecContext(ctx, fmt.Sprintf("CREATE TABLE %s AS %s", table.Name, table.SQL))
	return errors.Join(err, e.ours.AddTable(ctx, table.Name, dir))
}

func (e engines) ourRows(ctx context.Context, query string) (lines []string, err error) {
	result, err := e.ours.SQL(ctx, query)
	if err != nil {
		return nil, err
	}
	for batch, err := range result.Text().Batches(ctx) {
		if err != nil {
			return nil, err
		}
		for row := range int(batch.NumRows()) {
			var cells []string
			for _, column := range batch.Columns() {
				cells = append(cells, column.ValueStr(row))
			}
			lines = append(lines, strings.Join(cells, "\t"))
		}
	}
	slices.Sort(lines)
	return lines, nil
}

func (e engines) unoptimizedDuckRows(ctx context.Context, query string) ([]string, error) {
	_, offErr := e.duck.ExecContext(ctx, "PRAGMA disable_optimizer")
	lines, err := e.duckRows(ctx, query)
	_, onErr := e.duck.ExecContext(ctx, "PRAGMA enable_optimizer")
	return lines, errors.Join(offErr, err, onErr)
}

func (e engines) duckRows(ctx context.Context, query string) (lines []string, err error) {
	const asLines = "SELECT concat_ws(chr(9), *COLUMNS(*)) " +
		"FROM (SELECT coalesce(COLUMNS(*)::VARCHAR, '(null)') FROM (%s))"
	rows, err := e.duck.QueryContext(ctx, fmt.Sprintf(asLines, query))
	if err != nil {
		return nil, err
	}
	for rows.Next() && err == nil {
		lines = append(lines, "")
		err = rows.Scan(&lines[len(lines)-1])
	}
	slices.Sort(lines)
	return lines, errors.Join(err, rows.Err(), rows.Close())
}
