package main

import (
	"cmp"
	"context"
	"embed"
	"path/filepath"
)

//go:embed queries/*.sql
var queries embed.FS

// A workload is a query over generated tables.
type workload struct {
	name       string
	query      string // in queries/<query>.sql; by default the name
	tables     []string
	buildSides string  // the aliases that a join hint names
	writes     bool    // the result is written as Parquet, not printed
	growth     float64 // multiplies the scale; by default 1
}

var workloads = []workload{
	{name: "star", tables: []string{"transactions", "stores", "countries"}, buildSides: "s, c", writes: true},
	{name: "star_filtered", tables: []string{"transactions", "stores", "countries"}, buildSides: "s, c", writes: true},
	{name: "big", tables: []string{"orders", "payments"}, buildSides: "o"},
	{name: "hot", tables: []string{"orders", "payments_hot"}, buildSides: "o"},
	{name: "strings", tables: []string{"users", "clicks"}, buildSides: "u"},
	{name: "giant", tables: []string{"giant_left", "giant_right"}, buildSides: "r"},
	{name: "range", tables: []string{"events", "windows"}, buildSides: "w"},
	{name: "range_10x", query: "range", tables: []string{"events", "windows"}, buildSides: "w", growth: 10},
	{name: "wide", tables: []string{"documents", "revisions"}, buildSides: "d"},
	{name: "csv", tables: []string{"sales_csv", "stores"}, buildSides: "s"},
	{name: "semi", tables: []string{"same_left", "same_right"}, buildSides: "r"},
	{name: "anti", tables: []string{"orders", "visits"}, buildSides: "v"},
	{name: "many", tables: []string{"tags", "ratings"}, buildSides: "r"},
	{name: "forty", tables: []string{"ledger", "accounts"}, buildSides: "a", writes: true},
}

func (w workload) sql() (string, error) {
	text, err := queries.ReadFile("queries/" + cmp.Or(w.query, w.name) + ".sql")
	return string(text), err
}

func (w workload) title() string { return w.name }

func (w workload) prepare(ctx context.Context, o options, db duckDB) (job, error) {
	set := o.tableSet("scale", o.scale*cmp.Or(w.growth, 1))
	for _, table := range w.tables {
		if err := set.ensure(ctx, db, table); err != nil {
			return job{}, err
		}
	}
	sql, err := w.sql()
	j := job{sql: sql, duckSQL: sql, data: set.dir, tables: w.tables, buildSides: w.buildSides}
	if w.writes {
		j.output = filepath.Join(o.work, "output")
	}
	return j, err
}

func (workload) judge(context.Context, duckDB, job) judge { return sameRows }
