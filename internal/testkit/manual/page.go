// Package manual reads README.md and docs/ for the tests that keep them true.
//
// Two kinds of fenced block are examples. They run in a page's order, in one fresh folder:
//
//	```sql file=job.sql    is written to that file
//	```console             is commands, each after "$ " and followed by what it prints
//
// A command goes on past a line that ends in a backslash or within quotes. Each has a bash of its
// own, and must fail if and only if its output has a line that starts with "error:". Blocks marked
// "console spark" need PySpark or Spark, and only the integration tests run them.
//
// Output must be as shown, except that a time stands for any time, a size for any size, and spaces
// between words for any number of them. "..." stands for any text in a line or, alone, for any lines.
package manual

import (
	"os"
	"path/filepath"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// A Page is one Markdown file.
type Page struct {
	Path   string
	source []byte
	tree   ast.Node
}

// Pages reads the manual of the checkout at root.
func Pages(root string) (pages []*Page, err error) {
	paths, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	if err != nil {
		return nil, err
	}
	for _, path := range append(paths, filepath.Join(root, "README.md"), filepath.Join(root, "CHANGELOG.md")) {
		page, err := read(path)
		if err != nil {
			return nil, err
		}
		pages = append(pages, page)
	}
	return pages, nil
}

func read(path string) (*Page, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	parser := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()
	return &Page{Path: path, source: source, tree: parser.Parse(text.NewReader(source))}, nil
}

// find returns the nodes of one type under root, in the page's order.
func find[N ast.Node](root ast.Node) (found []N) {
	for child := root.FirstChild(); child != nil; child = child.NextSibling() {
		if n, ok := child.(N); ok {
			found = append(found, n)
		}
		found = append(found, find[N](child)...)
	}
	return found
}
