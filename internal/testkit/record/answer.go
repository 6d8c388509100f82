package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/testkit/slt"
)

// answered returns the record with Spark's answer in it.
func (s *spark) answered(r slt.Record) (_ slt.Record, err error) {
	switch r.Kind {
	case slt.Statement:
		_, err = s.run(request{SQL: r.SQL})
	case slt.Error:
		r.Condition, err = s.condition(r.SQL)
	case slt.Plan:
		r.Want, err = s.plan(r.SQL)
	case slt.RowSort, slt.NoSort:
		r.Want, err = s.rows(r.SQL)
	}
	if err == nil && r.Kind == slt.RowSort {
		slices.Sort(r.Want[1:])
	}
	return r, err
}

// condition returns the class of the error that a statement fails with.
func (s *spark) condition(sql string) (string, error) {
	a, err := s.ask(request{SQL: sql})
	if err != nil {
		return "", err
	}
	if a.Error == "" {
		return "", errors.New("it succeeds in Spark")
	}
	// A task's error is within the message of its job's.
	match := regexp.MustCompile(`\[([A-Z]\w+)[A-Z0-9_.]*\] `).FindStringSubmatch(a.Error)
	if match == nil || match[1] == "INTERNAL_ERROR" {
		return "", fmt.Errorf("the error has no condition to record, so test it in Go instead: %.500s", a.Error)
	}
	return match[1], nil
}

// plan returns the summary of the first plan, with every exchange shown where it is needed.
func (s *spark) plan(sql string) (summary []string, err error) {
	for _, key := range []string{"spark.sql.adaptive.enabled", "spark.sql.exchange.reuse"} {
		if _, err := s.run(request{SQL: "SET " + key + "=false"}); err != nil {
			return nil, err
		}
		defer func() {
			_, resetErr := s.run(request{SQL: "RESET " + key})
			err = errors.Join(err, resetErr)
		}()
	}
	a, err := s.run(request{SQL: "EXPLAIN " + sql, AsText: true})
	if err != nil {
		return nil, err
	}
	text := *a.Rows[0][0]
	if !strings.HasPrefix(text, "== Physical Plan ==") { // EXPLAIN returns the errors of planning as its text.
		return nil, fmt.Errorf("%.500s", text)
	}
	return slt.SummarizePlan(text), nil
}

// rows returns the schema's line and then the rows', in Spark's order.
func (s *spark) rows(sql string) ([]string, error) {
	a, err := s.run(request{SQL: sql, AsText: true})
	if err != nil {
		return nil, err
	}
	lines := []string{"schema: " + strings.Join(a.Columns, ", ")}
	for _, row := range a.Rows {
		cells := make([]string, len(row))
		for i, value := range row {
			if cells[i], err = spell(value); err != nil {
				return nil, err
			}
		}
		lines = append(lines, strings.Join(cells, "\t"))
	}
	return lines, nil
}

// spell refuses a value that would be read back as another. Python has U+FFFD for bytes that are not UTF-8.
func spell(value *string) (string, error) {
	const null, empty = "NULL", "(empty)"
	switch {
	case value == nil:
		return null, nil
	case *value == "":
		return empty, nil
	case *value == null || *value == empty || strings.ContainsAny(*value, "\t\r\n\x00\uFFFD"):
		return "", fmt.Errorf("a file cannot hold the value %q; select its hex", *value)
	}
	return *value, nil
}
