package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/storagetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// enter moves to a new folder that holds "file", "folder/" and "link -> target".
func enter(t *testing.T, paths ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, path := range paths {
		path, target, isLink := strings.Cut(path, " -> ")
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if isLink {
			must(t, os.Symlink(target, path))
		} else if !strings.HasSuffix(path, "/") {
			must(t, os.WriteFile(path, nil, 0o600))
		}
	}
}

// tree lists the working folder, without the ids in names.
func tree(t *testing.T) string {
	t.Helper()
	var paths []string
	must(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return regexp.MustCompile(`-[a-z2-7]{26}`).ReplaceAllString(strings.Join(paths[1:], " "), "")
}

func result(dir string) string {
	return fmt.Sprintf("%[1]s %[1]s/_SUCCESS %[1]s/part-00000.c000.snappy.parquet %[1]s/part-00001.c000.snappy.parquet", dir)
}

// run writes two parts, and leaves the second for Commit to close.
func run(store storage.Store, dir string, options Options, beforeCommit func()) error {
	folder, err := Begin(store, dir, options)
	if err != nil {
		return err
	}
	defer folder.Abort()
	for part := range 2 {
		out, err := folder.Create(Part{Task: part, Bucket: -1, Extension: ".snappy.parquet"})
		if err != nil {
			return err
		}
		_, _ = out.Write([]byte("rows")) // Commit must notice a failure by itself.
		if part == 0 {
			_ = out.Close()
		}
	}
	if beforeCommit != nil {
		beforeCommit()
	}
	return folder.Commit()
}

func TestPlaces(t *testing.T) {
	long := strings.Repeat("é", 125)
	for _, test := range []struct {
		dir    string
		before []string
		want   string
	}{
		{"out", nil, result("out")},
		{"./a//b/./out/", nil, "a a/b " + result("a/b/out")},
		{long, nil, result(long)},
		{"out/.", []string{"out/"}, result("out")},
		{"link/", []string{"real/old.parquet", "link -> real"}, "link " + result("real")},
		{"link/../out", []string{"far/inner/", "link -> far/inner"}, "far far/inner " + result("far/out") + " link"},
		{"out", []string{".out.dovetail-killed/part-0.parquet"}, ".out.dovetail-killed .out.dovetail-killed/part-0.parquet " + result("out")},
		{"out", []string{
			"out/_SUCCESS", "out/._SUCCESS.crc", "out/_metadata", "out/k=1/j=/data_0.parquet", "out/k=2/part-00000-x.csv.gz",
			"out/k=2/.part-00000-x.csv.gz.crc", "out2/in.parquet",
		}, result("out") + " out2 out2/in.parquet"},
	} {
		t.Run(test.dir, func(t *testing.T) {
			enter(t, test.before...)
			must(t, run(storage.Local{}, test.dir, Options{Overwrite: true, Inputs: []string{"out2/in.parquet"}}, nil))
			if got := tree(t); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	overwrite := func(inputs ...string) Options { return Options{Overwrite: true, Inputs: inputs} }
	for _, test := range []struct {
		name, dir string
		options   Options
		before    []string
		want      string
	}{
		{"exists", "out", Options{}, []string{"out/"}, "[PATH_ALREADY_EXISTS] out already exists; use --overwrite"},
		{"no name", "", overwrite(), nil, "empty"},
		{"file", "out", overwrite(), []string{"out"}, "it is a file"},
		{"under a file", "f/out", overwrite(), []string{"f"}, "not a directory"},
		{"parent of nothing", "a/../out", overwrite(), nil, "does not exist"},
		{"broken link", "out", overwrite(), []string{"out -> gone"}, "link to nothing"},
		{"working folder", ".", overwrite(), []string{"a.parquet"}, "working folder"},
		{"input", "out", overwrite("x/../out/k=1/a.parquet"), []string{"x/", "out/k=1/a.parquet"}, "which the query reads"},
		{"input by a link", "out", overwrite("in.parquet"), []string{"out/a.parquet", "in.parquet -> out/a.parquet"}, "which the query reads"},
		{"folder by a link", "link", overwrite("out/a.parquet"), []string{"out/a.parquet", "link -> out"}, "which the query reads"},
		{"link to an input", "out", overwrite("out/a.parquet"), []string{"a.parquet", "out/a.parquet -> ../a.parquet"}, "which the query reads"},
		{"notes", "out", overwrite(), []string{"out/k=1/notes.csv"}, "notes.csv, which is not part"},
		{"other folder", "out", overwrite(), []string{"out/k=1/_delta_log/"}, "_delta_log, which is not part"},
		{"a table", "out", overwrite(), []string{"out/_delta_log/"}, "writing to the Delta Lake table"},
		{"new in a table", "t/a/out", Options{}, []string{"t/.hoodie/"}, "writing to the Hudi table"},
		{"a table's partition", "t/data/k=1", overwrite(), []string{"t/data/k=1/a.parquet", "t/metadata/v1.metadata.json"}, "writing to the Iceberg table"},
		{"a table by a link", "link/out", Options{}, []string{"t/_delta_log/", "t/k=1/", "link -> t/k=1"}, "writing to the Delta Lake table"},
		{"linked partition", "out", overwrite(), []string{"far/", "out/k=1 -> ../far"}, "k=1, which is not part"},
	} {
		t.Run(test.name, func(t *testing.T) {
			enter(t, test.before...)
			before := tree(t)
			for _, err := range []error{Check(storage.Local{}, test.dir, test.options), run(storage.Local{}, test.dir, test.options, nil)} {
				if err == nil || !strings.Contains(err.Error(), test.want) {
					t.Errorf("got %v, want %q", err, test.want)
				}
			}
			if got := tree(t); got != before {
				t.Errorf("left %s", got)
			}
		})
	}
}

func TestCommitLooksAgain(t *testing.T) {
	for condition, options := range map[string]Options{"PATH_ALREADY_EXISTS": {}, "UNSUPPORTED_OVERWRITE": {Overwrite: true}} {
		enter(t)
		err := run(storage.Local{}, "a/out", options, func() { must(t, os.MkdirAll("a/out/thesis", 0o700)) })
		if got := tree(t); sqlerr.Class(err) != condition || got != "a a/out a/out/thesis" {
			t.Errorf("got %v and %s, want %s", err, got, condition)
		}
	}
}

// mounted is a store in which "out" is on another device.
type mounted struct{ storage.Store }

func (m mounted) Stat(path string) (fs.FileInfo, error) {
	info, err := m.Store.Stat(path)
	if filepath.Base(path) == "out" && err == nil {
		if stat, ok := info.Sys().(*syscall.Stat_t); ok {
			stat.Dev++
		}
	}
	return info, err
}

func TestMountPoint(t *testing.T) {
	enter(t, "out/")
	if err := Check(mounted{storage.Local{}}, "out", Options{Overwrite: true}); err == nil || !strings.Contains(err.Error(), "mount point") {
		t.Errorf("got %v", err)
	}
}

type withoutSwap struct{ storage.Store }

func (withoutSwap) Swap(string, string) error { return errors.ErrUnsupported }

func TestEveryCallMayFail(t *testing.T) {
	old := []string{"out/_SUCCESS", "out/k=1/old.parquet"}
	for _, test := range []struct {
		name, dir, want string
		before          []string
		wrap            func(storage.Store) storage.Store
	}{
		{"new", "a/b/out", "a a/b " + result("a/b/out"), nil, func(s storage.Store) storage.Store { return s }},
		{"replacing", "out", result("out"), old, func(s storage.Store) storage.Store { return s }},
		{"replacing without swap", "out", result("out"), old, func(s storage.Store) storage.Store { return withoutSwap{s} }},
	} {
		t.Run(test.name, func(t *testing.T) {
			for n, failed := 1, true; failed; n++ {
				enter(t, test.before...)
				before, store := tree(t), storagetest.FailNth(storage.Local{}, n)
				err := run(test.wrap(store), test.dir, Options{Overwrite: true, Inputs: []string{"in.parquet"}}, nil)
				got := tree(t)
				var ok bool
				switch failed = store.Failed(); {
				case !failed:
					ok = err == nil && got == test.want
				case !errors.Is(err, storagetest.ErrInjected):
				case strings.Contains(err.Error(), "the result is in"):
					ok = strings.HasSuffix(got, test.want) && strings.Contains(got, "old.parquet")
				default:
					ok = got == before
				}
				if !ok || store.OpenFiles() != 0 {
					t.Fatalf("call %d of %v: %v, with %d files open, left %s", n, store.Calls(), err, store.OpenFiles(), got)
				}
			}
		})
	}
}

func TestSyncsComeBeforeRemoval(t *testing.T) {
	enter(t)
	for _, want := range []string{"Rename", "Sync Sync Sync Sync Swap Sync RemoveAll"} {
		store := storagetest.FailNth(storage.Local{}, 0)
		must(t, run(store, "out", Options{Overwrite: true}, nil))
		var ops []string
		for _, call := range store.Calls() {
			if slices.Contains([]string{"Sync", "Swap", "Rename", "RemoveAll"}, call.Op) {
				ops = append(ops, call.Op)
			}
		}
		if got := strings.Join(ops, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWriteErrorNamesTheFileAndTheCause(t *testing.T) {
	enter(t)
	counted := storagetest.FailNth(storage.Local{}, 0)
	must(t, run(counted, "counted", Options{}, nil))
	firstWrite := 1 + slices.IndexFunc(counted.Calls(), func(call storagetest.Call) bool { return call.Op == "Write" })
	err := run(storagetest.FailNth(storage.Local{}, firstWrite), "out", Options{}, nil)
	if !regexp.MustCompile(`cannot write out/part-00000-\w+\.c000\.snappy\.parquet: injected failure$`).MatchString(fmt.Sprint(err)) {
		t.Errorf("got %v", err)
	}
}

func TestPartsSortInOrder(t *testing.T) {
	enter(t)
	parts := []int{0, 9, 10, 99_999, 100_000, 999_999, 1_000_000}
	folder, err := Begin(storage.Local{}, "out", Options{})
	must(t, err)
	var workers sync.WaitGroup
	for _, part := range parts {
		workers.Go(func() {
			out, err := folder.Create(Part{Task: part, Bucket: -1, Extension: ".gz.parquet"})
			if err == nil {
				_, err = fmt.Fprint(out, part)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	workers.Wait()
	must(t, folder.Commit())
	names, err := filepath.Glob("out/part-*.gz.parquet")
	must(t, err)
	for i, part := range parts {
		if got, err := os.ReadFile(names[i]); err != nil || string(got) != fmt.Sprint(part) {
			t.Errorf("%s holds part %s, want %d (%v)", names[i], got, part, err)
		}
	}
	if _, err := folder.Create(Part{Task: 1, Bucket: -1, Extension: ".gz.parquet"}); err == nil || folder.Commit() == nil {
		t.Error("a committed folder was used again")
	}
}
