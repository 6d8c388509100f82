package main

import (
	"errors"
	"testing"
)

// TestSuitesAgreeWithDuckDB runs all of TPC-H and TPC-DS. The scale is small, but most queries still have rows.
func TestSuitesAgreeWithDuckDB(t *testing.T) {
	o := options{scale: 0.05, memory: 128 << 20, data: t.TempDir(), strategies: strategies[:1]}
	ran, withRows := 0, 0
	err := compareAll(t.Context(), o, []string{"tpch", "tpcds"}, func(title string, outcomes []outcome, disagreement error) {
		ours, reference := outcomes[0], outcomes[len(outcomes)-1]
		if err := errors.Join(ours.err, reference.err, disagreement); err != nil {
			t.Errorf("%s: %v", title, err)
		}
		if ran++; reference.answer != "" {
			withRows++
		}
	})
	if err != nil || ran != 121 || withRows < 100 {
		t.Errorf("%d queries ran, and %d had rows: %v", ran, withRows, err)
	}
}
