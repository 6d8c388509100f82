package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var errDisagree = errors.New("the answers differ")

// A judge returns an error unless two printed answers to one query agree.
type judge func(a, b string) error

// sameRows is the judge that ignores the rows' order and nothing else.
func sameRows(a, b string) error {
	rowsA := slices.Sorted(strings.Lines(a))
	rowsB := slices.Sorted(strings.Lines(b))
	return firstDifference(rowsA, rowsB, func(a, b string) bool { return a == b })
}

func firstDifference(a, b []string, equal func(a, b string) bool) error {
	for i := range min(len(a), len(b)) {
		if !equal(a[i], b[i]) {
			return fmt.Errorf("%w: row %d is %q or %q", errDisagree, i+1, a[i], b[i])
		}
	}
	if len(a) != len(b) {
		return fmt.Errorf("%w: %d rows or %d", errDisagree, len(a), len(b))
	}
	return nil
}

// A reference judges the answers of a sorted query. It asks DuckDB only once their texts differ.
type reference struct {
	columns func() (columnTypes, error)
	ties    func() ([][]string, error)
}

func newReference(ctx context.Context, db duckDB, j job) reference {
	j.memory = 0
	j.threads = 1 // With one thread, sums of doubles come out alike in every run.
	columns := sync.OnceValues(func() (columnTypes, error) {
		printed, err := db.run(ctx, j, "SELECT column_type FROM (DESCRIBE "+j.duckSQL+")")
		return strings.Fields(printed), err
	})
	ties := sync.OnceValues(func() ([][]string, error) {
		types, err := columns()
		if err != nil {
			return nil, err
		}
		up, upErr := db.run(ctx, j, breakTies(j.duckSQL, len(types), "ASC"))
		down, downErr := db.run(ctx, j, breakTies(j.duckSQL, len(types), "DESC"))
		if err := errors.Join(upErr, downErr); err != nil {
			return nil, err
		}
		return tieGroups(lines(up), lines(down)), nil
	})
	return reference{columns, ties}
}

func lines(text string) []string { return slices.Collect(strings.Lines(text)) }

// difference is a judge. Rows must come in one order, except those that the query's ORDER BY
// leaves tied, of which a LIMIT may keep any.
func (r reference) difference(a, b string) error {
	if a == b {
		return nil
	}
	types, err := r.columns()
	if err != nil {
		return err
	}
	rowsA := lines(a)
	rowsB := lines(b)
	difference := firstDifference(rowsA, rowsB, types.equalRows)
	if difference == nil || len(rowsA) != len(rowsB) {
		return difference
	}
	groups, err := r.ties()
	if err == nil && types.follow(rowsA, groups) && types.follow(rowsB, groups) {
		return nil
	}
	return errors.Join(difference, err)
}

var (
	lastLimit = regexp.MustCompile(`(?i)\s+LIMIT\s+\d+$`)
	orderBy   = regexp.MustCompile(`(?i)\bORDER\s+BY\b`)
)

// breakTies returns a query without its LIMIT, and with all its columns as further sort keys.
func breakTies(sql string, columns int, direction string) string {
	sql = lastLimit.ReplaceAllString(sql, "")
	var keys []string
	for i := range columns {
		keys = append(keys, fmt.Sprint(i+1, " ", direction))
	}
	for _, at := range orderBy.FindAllStringIndex(sql, -1) {
		if before := sql[:at[0]]; strings.Count(before, "(") == strings.Count(before, ")") {
			return sql + "\n, " + strings.Join(keys, ", ")
		}
	}
	return sql + "\nORDER BY " + strings.Join(keys, ", ")
}

// tieGroups cuts a result into its runs of tied rows, given the result with ties broken in
// opposite ways. A run ends wherever the two have had the same rows.
func tieGroups(up, down []string) [][]string {
	var groups [][]string
	surplus := map[string]int{}
	start := 0
	for i := range min(len(up), len(down)) {
		surplus[up[i]]++
		surplus[down[i]]--
		maps.DeleteFunc(surplus, func(_ string, n int) bool { return n == 0 })
		if len(surplus) == 0 {
			groups = append(groups, up[start:i+1])
			start = i + 1
		}
	}
	return groups
}

// columnTypes are DuckDB's names for the types of a result.
type columnTypes []string

// follow reports whether the rows are the start of the groups, each in some order.
func (c columnTypes) follow(rows []string, groups [][]string) bool {
	var left []string
	for _, row := range rows {
		if len(left) == 0 && len(groups) > 0 {
			left = slices.Clone(groups[0])
			groups = groups[1:]
		}
		i := slices.IndexFunc(left, func(tied string) bool { return c.equalRows(row, tied) })
		if i < 0 {
			return false
		}
		left = slices.Delete(left, i, i+1)
	}
	return true
}

func (c columnTypes) equalRows(a, b string) bool {
	valuesA := strings.Split(strings.TrimSuffix(a, "\n"), "\t")
	valuesB := strings.Split(strings.TrimSuffix(b, "\n"), "\t")
	if len(valuesA) != len(c) || len(valuesB) != len(c) {
		return a == b
	}
	for i, t := range c {
		if !equalValues(t, valuesA[i], valuesB[i]) {
			return false
		}
	}
	return true
}

// tolerance is for DuckDB's DOUBLE columns. Where it divides or averages decimals as doubles,
// Spark keeps decimals with as few as six digits after the point.
const tolerance = 1e-6

func equalValues(columnType, a, b string) bool {
	switch {
	case a == b:
		return true
	case columnType == "DOUBLE":
		x, errA := strconv.ParseFloat(a, 64)
		y, errB := strconv.ParseFloat(b, 64)
		return errA == nil && errB == nil && (x == y || math.Abs(x-y) <= tolerance*max(1, min(math.Abs(x), math.Abs(y))))
	case strings.HasPrefix(columnType, "DECIMAL"): // The scales may differ.
		x, okA := new(big.Rat).SetString(a)
		y, okB := new(big.Rat).SetString(b)
		return okA && okB && x.Cmp(y) == 0
	}
	return false
}
