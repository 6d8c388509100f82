package sqlerr

import "strings"

// Closest returns the candidate that name is most likely a misspelling of, if any is near enough.
func Closest(name string, candidates []string) (string, bool) {
	wanted := []rune(strings.ToLower(name))
	best := ""
	bestDistance := len(wanted)/3 + 2
	for _, candidate := range candidates {
		have := []rune(strings.ToLower(candidate))
		if max(len(have)-len(wanted), len(wanted)-len(have)) >= bestDistance {
			continue
		}
		if d := editDistance(wanted, have); d < bestDistance {
			best = candidate
			bestDistance = d
		}
	}
	return best, best != ""
}

// DidYouMean returns the ending "; did you mean `x`?" for a message, or "" if no candidate is near.
func DidYouMean(name string, candidates []string) string {
	if best, ok := Closest(name, candidates); ok {
		return "; did you mean `" + best + "`?"
	}
	return ""
}

// editDistance returns the Levenshtein distance. It keeps one row of the table.
func editDistance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			above := row[j+1]
			row[j+1] = min(diagonal, row[j]+1, above+1)
			diagonal = above
		}
	}
	return row[len(b)]
}
