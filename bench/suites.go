package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A suite is a standard benchmark. DuckDB's extension of the same name has its tables and queries.
type suite struct {
	name      string
	generator string // the procedure that makes its tables
	queries   int
}

var suites = []suite{{"tpch", "dbgen", 22}, {"tpcds", "dsdgen", 99}}

// rewrites turn DuckDB's spelling of a query into Spark's.
var rewrites = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`"([^"]*)"`), "`$1`"}, // Spark reads double quotes as a string.
}

func adaptToSpark(sql string) string {
	for _, r := range rewrites {
		sql = r.pattern.ReplaceAllString(sql, r.with)
	}
	return sql
}

// roundAsSpark has DuckDB round a number's decimal spelling, as Spark does. By itself it takes 23/40 down to 0.57.
func roundAsSpark(sql string) string {
	return regexp.MustCompile(`(?i)\bround\(`).ReplaceAllString(sql, "spark_round(")
}

const sparkRound = "CREATE MACRO spark_round(x) AS round(x), " +
	"(x, digits) AS round(TRY_CAST(x::VARCHAR AS DECIMAL(38, 18)), digits)::DOUBLE"

// A suiteQuery is one query of a suite, counted from 1.
type suiteQuery struct {
	suite  suite
	number int
}

func (s suite) all() []benchmark {
	var all []benchmark
	for number := 1; number <= s.queries; number++ {
		all = append(all, suiteQuery{s, number})
	}
	return all
}

func (q suiteQuery) title() string { return fmt.Sprintf("%s/q%d", q.suite.name, q.number) }

func (q suiteQuery) prepare(ctx context.Context, o options, db duckDB) (job, error) {
	set := o.tableSet(q.suite.name, o.scale)
	tables, err := q.suite.ensureTables(ctx, db, set)
	if err != nil {
		return job{}, err
	}
	text, err := db.query(ctx, fmt.Sprintf("SELECT query FROM %s_queries() WHERE query_nr = %d", q.suite.name, q.number))
	if err != nil {
		return job{}, err
	}
	text = strings.TrimRight(text, "; \n")
	j := job{sql: adaptToSpark(text), duckSQL: roundAsSpark(text), data: set.dir}
	for _, table := range tables {
		if regexp.MustCompile(`(?i)\b` + table + `\b`).MatchString(text) {
			j.tables = append(j.tables, table)
		}
	}
	return j, q.save(j)
}

const queriesFolder = "queries"

// save writes the query after views of its tables, as a script for `dovetail sql -f`.
func (q suiteQuery) save(j job) error {
	var script strings.Builder
	for _, table := range j.tables {
		fmt.Fprintf(&script, "CREATE OR REPLACE TEMP VIEW %s AS SELECT * FROM parquet.`%s`;\n",
			table, filepath.Join(j.data, table))
	}
	script.WriteString(j.sql + ";\n")
	dir := filepath.Join(j.data, queriesFolder)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, fmt.Sprintf("q%d.sql", q.number)), []byte(script.String()), 0o644)
}

func (suiteQuery) judge(ctx context.Context, db duckDB, j job) judge {
	return newReference(ctx, db, j).difference
}

// ensureTables makes the suite's tables unless they are there, and returns their names.
func (s suite) ensureTables(ctx context.Context, db duckDB, set tableSet) ([]string, error) {
	generate := fmt.Sprintf("CALL %s(sf = %v)", s.generator, set.scale)
	err := ensureFolder(set.dir, generate, func(dir string) error { return export(ctx, db, generate, set, dir) })
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(set.dir)
	var tables []string
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != queriesFolder {
			tables = append(tables, entry.Name())
		}
	}
	return tables, err
}

// export writes each table that a statement creates to a folder in dir. The tables go through
// a database file, because at a large scale they do not fit in memory.
func export(ctx context.Context, db duckDB, generate string, set tableSet, dir string) (err error) {
	database := filepath.Join(dir, "generated.duckdb")
	defer func() { err = errors.Join(err, os.Remove(database)) }()
	open := "ATTACH " + quote(database) + "; USE generated"
	tables, err := db.query(ctx, open, generate, "SHOW TABLES")
	if err != nil {
		return err
	}
	for table := range strings.FieldsSeq(tables) {
		if err := os.Mkdir(filepath.Join(dir, table), 0o755); err != nil {
			return err
		}
		if err := set.write(ctx, db, open, table, filepath.Join(dir, table)); err != nil {
			return err
		}
	}
	return nil
}
