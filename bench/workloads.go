package main

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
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
	{name: "semi", tables: []string{"same_left", "same_right"}, buildSides: "r"},
}

func (w workload) sql() (string, error) {
	text, err := queries.ReadFile("queries/" + cmp.Or(w.query, w.name) + ".sql")
	return string(text), err
}

func workloadNames() []string {
	var names []string
	for _, w := range workloads {
		names = append(names, w.name)
	}
	return names
}

// chooseWorkloads returns the named workloads, or all of them if there are no names.
func chooseWorkloads(names []string) ([]workload, error) {
	if len(names) == 0 {
		return workloads, nil
	}
	var chosen []workload
	for _, name := range names {
		i := slices.Index(workloadNames(), name)
		if i < 0 {
			return nil, fmt.Errorf("no workload %q; choose from %v, after any flags", name, workloadNames())
		}
		chosen = append(chosen, workloads[i])
	}
	return chosen, nil
}
