// Command duckdb runs its arguments as DuckDB statements, and prints the rows of the last
// with tabs between values. That statement must return text or numbers.
//
// DuckDB is a program of its own so that the harness stays small: on Linux a child's
// peak RSS is never reported below that of its parent.
package main

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"

	_ "github.com/duckdb/duckdb-go/v2"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, statements []string) (err error) {
	db, err := sql.Open("duckdb", "")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	rows, err := db.QueryContext(ctx, strings.Join(statements, ";\n"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	return printRows(rows)
}

func printRows(rows *sql.Rows) error {
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	targets := make([]any, len(columns))
	values := make([]sql.NullString, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	out := bufio.NewWriter(os.Stdout)
	line := make([]string, len(columns))
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, value := range values {
			line[i] = value.String
			if !value.Valid {
				line[i] = "NULL"
			}
		}
		if _, err := fmt.Fprintln(out, strings.Join(line, "\t")); err != nil {
			return err
		}
	}
	return errors.Join(rows.Err(), out.Flush())
}
