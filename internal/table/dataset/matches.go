package dataset

import (
	"slices"
	"strings"
)

// Among returns the table with only the files that are among, or under, the Matches of an earlier listing.
func (t *Table) Among(matches []string) *Table {
	isMatch := map[string]bool{}
	for _, match := range matches {
		isMatch[strings.TrimRight(match, "/")] = true
	}
	narrowed := *t
	narrowed.Matches = matches
	narrowed.Files = slices.DeleteFunc(slices.Clone(t.Files), func(f File) bool {
		path := f.Path // It starts with its match, spelled the same.
		for !isMatch[path] {
			slash := strings.LastIndexByte(path, '/')
			if slash < 0 {
				return true
			}
			path = path[:slash]
		}
		return false
	})
	return &narrowed
}
