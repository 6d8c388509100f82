package dataset

import (
	"slices"
	"testing"
)

func TestAmongKeepsFilesUnderEarlierMatches(t *testing.T) {
	kept := []string{"./in/a/k=1/f", "/in//b/f", "s3://bucket/c/f", "named.csv"}
	table := &Table{}
	for _, path := range append([]string{"./in/ab/f", "/in//f", "s3://bucket/d/f", "other.csv"}, kept...) {
		table.Files = append(table.Files, File{Path: path})
	}
	var got []string
	for _, file := range table.Among([]string{"./in/a", "/in//b/", "s3://bucket/c", "named.csv"}).Files {
		got = append(got, file.Path)
	}
	if !slices.Equal(got, kept) {
		t.Errorf("got %q, want %q", got, kept)
	}
}
