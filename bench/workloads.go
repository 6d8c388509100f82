package main

import (
	"embed"
	"fmt"
	"slices"
)

//go:embed queries/*.sql
var queries embed.FS

// A workload is the query queries/<name>.sql.
type workload struct {
	name   string
	tables []string
	writes bool // the result is written as Parquet, not printed
}

var workloads = []workload{
	{"star", []string{"transactions", "stores", "countries"}, true},
	{"star_filtered", []string{"transactions", "stores", "countries"}, true},
	{"big", []string{"orders", "payments"}, false},
	{"hot", []string{"orders", "payments_hot"}, false},
	{"strings", []string{"users", "clicks"}, false},
	{"giant", []string{"giant_left", "giant_right"}, false},
	{"range", []string{"events", "windows"}, false},
}

func (w workload) sql() (string, error) {
	text, err := queries.ReadFile("queries/" + w.name + ".sql")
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
