package manual

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"
	table "github.com/yuin/goldmark/extension/ast"
)

const module = "github.com/dovetail/dovetail"

// shortName is a package's name in the table, given its folder.
func shortName(dir string) string {
	if dir = path.Clean("./" + dir); dir == "." {
		return "dovetail"
	}
	return strings.TrimPrefix(dir, "internal/")
}

// listedPackages returns the names in the first column of the table that is headed "Packages".
func listedPackages(t *testing.T) (names []string) {
	page, err := read(filepath.Join(root, "docs", "architecture.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range find[*table.TableRow](page.tree) {
		if header := row.Parent().FirstChild(); page.textOf(header.FirstChild()) == "Packages" {
			for _, name := range find[*ast.CodeSpan](row.FirstChild()) {
				names = append(names, page.textOf(name))
			}
		}
	}
	return names
}

// realImports returns what each package of the module imports of it, on any platform and apart from tests.
func realImports(t *testing.T) map[string][]string {
	imports := map[string][]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if file == "bench" || entry.Name() == "testdata" || entry.IsDir() && file != "." && strings.ContainsAny(entry.Name()[:1], "._") {
			return fs.SkipDir
		} else if !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
			return nil
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, file), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		name := shortName(path.Dir(file))
		imported := imports[name]
		for _, spec := range parsed.Imports {
			if dir, ok := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ok && !slices.Contains(imported, shortName(dir)) {
				imported = append(imported, shortName(dir))
			}
		}
		imports[name] = imported
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return imports
}

func TestImportsFollowTheTableOfPackages(t *testing.T) {
	listed, imports := listedPackages(t), realImports(t)
	for i, name := range listed {
		if _, exists := imports[name]; !exists || slices.Index(listed, name) != i {
			t.Errorf("docs/architecture.md lists %s, which is no package or is listed twice", name)
		}
	}
	for name, imported := range imports {
		place := slices.Index(listed, name)
		if place < 0 {
			t.Errorf("the table of packages in docs/architecture.md lacks %s", name)
		}
		for _, other := range imported {
			if slices.Contains(listed[:max(place, 0)], other) {
				t.Errorf("%s imports %s, which comes before it in docs/architecture.md", name, other)
			}
		}
	}
}
