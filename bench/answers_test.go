package main

import (
	"errors"
	"strings"
	"testing"
)

func TestReferenceAllowsOnlyTiesAndRounding(t *testing.T) {
	const sql = `SELECT name, cost::DECIMAL(5, 2), cost / 3, rank() OVER (ORDER BY place) > 0
		FROM (VALUES (1, 'a', 1), (1, 'b', 1), (2, 'c', 2), (3, 'd', 3), (3, 'e', 3), (3, 'f', 3), (4, 'g', 4)) t(place, name, cost)
		ORDER BY place LIMIT 4`
	row := map[rune]string{
		'a': "a 1.00 0.3333333333333333", 'b': "b 1.00 0.3333333333333333", 'c': "c 2.00 0.6666666666666666",
		'd': "d 3.00 1.0", 'e': "e 3.00 1.0", 'g': "g 4.00 1.3333333333333333",
		'R': "c 2.0000 0.666667", 'X': "c 2.00 0.66667", 'Y': "c 2.0000001 0.666667", 'N': "c 2.00 NULL",
	}
	answer := func(rows string) (text string) {
		for _, r := range rows {
			text += strings.ReplaceAll(row[r], " ", "\t") + "\ttrue\n"
		}
		return text
	}
	r := newReference(t.Context(), buildDuckDB(t), job{duckSQL: sql, scratch: t.TempDir()})
	for rows, agrees := range map[string]bool{
		"abRd": true, "bacd": true, "abce": true, "baRe": true,
		"abXd": false, "abYd": false, "abNd": false, "acbd": false, "aacd": false, "abcg": false, "abc": false, "abcde": false,
	} {
		if err := r.difference(answer("abcd"), answer(rows)); agrees && err != nil || !agrees && !errors.Is(err, errDisagree) {
			t.Errorf("%s: got %v", rows, err)
		}
	}
}

func buildDuckDB(t *testing.T) duckDB {
	t.Helper()
	binary, err := build(t.Context(), ".", "./duckdb", t.TempDir(), "1")
	if err != nil {
		t.Fatal(err)
	}
	return duckDB{binary}
}
