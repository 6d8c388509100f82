package manual

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	markdown "github.com/yuin/goldmark/ast"
	table "github.com/yuin/goldmark/extension/ast"
)

const module = "github.com/dovetail/dovetail"

// The two parts of the product that are outside internal/, by their folders.
const (
	command = "cmd"
	goAPI   = "."
)

// roomOf returns the room that a folder of the module is in.
func roomOf(dir string) string {
	room, _, _ := strings.Cut(strings.TrimPrefix(path.Clean("./"+dir), "internal/"), "/")
	return room
}

// listedRooms returns the first column of the architecture page's table of rooms, from the top down.
func listedRooms(t *testing.T) (rooms []string) {
	page, err := read(filepath.Join(root, "docs", "architecture.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range find[*table.TableRow](page.tree) {
		header := row.Parent().FirstChild()
		if page.textOf(header.FirstChild()) != "Room" {
			continue
		}
		for _, name := range find[*markdown.CodeSpan](row.FirstChild()) {
			rooms = append(rooms, page.textOf(name))
		}
	}
	return rooms
}

// sourceFiles returns the module's Go files of every platform, apart from tests, by their paths.
func sourceFiles(t *testing.T, mode parser.Mode) map[string]*ast.File {
	files := map[string]*ast.File{}
	err := fs.WalkDir(os.DirFS(root), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isHidden := file != "." && strings.ContainsAny(entry.Name()[:1], "._")
		if entry.IsDir() && (isHidden || file == "bench" || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		if strings.HasSuffix(file, ".go") && !strings.HasSuffix(file, "_test.go") {
			files[file], err = parser.ParseFile(token.NewFileSet(), filepath.Join(root, file), nil, mode)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestArchitectureListsEveryRoom(t *testing.T) {
	entries, err := os.ReadDir(filepath.Join(root, "internal"))
	if err != nil {
		t.Fatal(err)
	}
	var folders []string
	for _, entry := range entries {
		folders = append(folders, entry.Name())
	}
	listed := slices.Sorted(slices.Values(listedRooms(t)))
	if !slices.Equal(listed, folders) {
		t.Errorf("docs/architecture.md lists the rooms %v, and internal/ has %v", listed, folders)
	}
}

func TestRoomsImportOnlyThoseBelow(t *testing.T) {
	rooms := listedRooms(t)
	rooms = slices.Insert(rooms, slices.Index(rooms, "front"), command)
	rooms = slices.Insert(rooms, slices.Index(rooms, "engine"), goAPI)
	for name, file := range sourceFiles(t, parser.ImportsOnly) {
		floor := slices.Index(rooms, roomOf(path.Dir(name)))
		if floor < 0 {
			t.Errorf("%s is in no room", name)
			continue
		}
		for _, spec := range file.Imports {
			dir, isOurs := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			if isOurs && slices.Contains(rooms[:floor], roomOf(dir)) {
				t.Errorf("%s imports %s, which is in a room above it", name, dir)
			}
		}
	}
}
