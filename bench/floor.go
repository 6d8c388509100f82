package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// floor is dovetail decoding a job's input and dropping it. A join that copies chunks undecoded can beat it.
type floor struct{ binary string }

func (floor) name() string { return "reading alone" }

func (f floor) command(j job) []string {
	j.sql = j.reading
	j.output = ""
	return dovetail{binary: f.binary}.command(j)
}

// readingOf returns a script that decodes the columns which the job's query names.
func readingOf(ctx context.Context, db duckDB, j job) (string, error) {
	var script strings.Builder
	tablesOnly := job{data: j.data, tables: j.tables, scratch: j.scratch}
	for _, table := range j.tables {
		names, err := db.run(ctx, tablesOnly, "SELECT column_name FROM (DESCRIBE "+table+")")
		if err != nil {
			return "", err
		}
		alias := `\b`
		if found := regexp.MustCompile(`(?:FROM|JOIN) ` + table + ` (\w+)`).FindStringSubmatch(j.sql); found != nil {
			alias += found[1] + `\.`
		}
		columns := slices.DeleteFunc(strings.Fields(names), func(name string) bool {
			return !regexp.MustCompile(alias + `(\B\*|` + name + `\b)`).MatchString(j.sql)
		})
		if len(columns) > 0 {
			fmt.Fprintf(&script, "EXPLAIN ANALYZE SELECT %s FROM %s;\n", strings.Join(columns, ", "), table)
		}
	}
	return script.String(), nil
}
