package slt

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Case names a record by its file and line.
type Case struct {
	File string
	Line int
}

func (c Case) String() string { return fmt.Sprintf("%s:%d", c.File, c.Line) }

// Pending maps the cases that do not pass yet to the feature that each waits for. As text it is
// groups of a "[feature]" line and "FILE LINE LINE ..." lines, with # for comments.
type Pending map[Case]string

// ParsePending reads a pending list.
func ParsePending(text string) (Pending, error) {
	pending, feature := Pending{}, ""
	for i, line := range strings.Split(text, "\n") {
		switch words := strings.Fields(line); {
		case len(words) == 0 || line[0] == '#':
		case line[0] == '[' && line[len(line)-1] == ']':
			feature = line[1 : len(line)-1]
		case feature == "" || len(words) == 1:
			return nil, fmt.Errorf("line %d: expected a [feature], or under one a file and line numbers", i+1)
		default:
			for _, word := range words[1:] {
				n, err := strconv.Atoi(word)
				c := Case{words[0], n}
				if err != nil || pending[c] != "" {
					return nil, fmt.Errorf("line %d: %q is no line number, or is listed twice", i+1, word)
				}
				pending[c] = feature
			}
		}
	}
	return pending, nil
}

// String returns the list as ParsePending reads it, in a fixed order.
func (p Pending) String() string {
	groups := map[string]map[string][]int{}
	for c, feature := range p {
		if groups[feature] == nil {
			groups[feature] = map[string][]int{}
		}
		groups[feature][c.File] = append(groups[feature][c.File], c.Line)
	}
	var out strings.Builder
	for _, feature := range slices.Sorted(maps.Keys(groups)) {
		fmt.Fprintf(&out, "\n[%s]\n", feature)
		for _, file := range slices.Sorted(maps.Keys(groups[feature])) {
			lines := groups[feature][file]
			slices.Sort(lines)
			fmt.Fprintln(&out, file, strings.Trim(fmt.Sprint(lines), "[]"))
		}
	}
	return out.String()
}
