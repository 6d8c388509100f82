package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/docker/go-units"
)

// A profile is what an engine says of its own run.
type profile struct {
	spilled int64
	joins   []string // the join operators that ran, which a hint does not always decide
}

var (
	spilledLine = regexp.MustCompile(`\bSpilled: ([\d.]+ \w*B)`)
	joinLine    = regexp.MustCompile(`(?m)^[-+:*()\d ]*(\w+Join|CartesianProduct)\b`)
)

// parseAnalysis reads the output of dovetail's EXPLAIN ANALYZE.
func parseAnalysis(text string) (*profile, error) {
	match := spilledLine.FindStringSubmatch(text)
	if match == nil {
		return nil, errors.New("EXPLAIN ANALYZE does not say what was spilled")
	}
	spilled, err := units.RAMInBytes(match[1])
	if err != nil {
		return nil, fmt.Errorf("EXPLAIN ANALYZE: %w", err)
	}
	return &profile{spilled, joinsOf(text)}, nil
}

// joinsOf returns the kinds of join in a plan of Spark's shape, as it stood after adaptive execution.
func joinsOf(plan string) []string {
	final, _, _ := strings.Cut(plan, "== Initial Plan ==")
	var joins []string
	for _, match := range joinLine.FindAllStringSubmatch(final, -1) {
		if !slices.Contains(joins, match[1]) {
			joins = append(joins, match[1])
		}
	}
	return joins
}
