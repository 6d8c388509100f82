package output

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/storagetest"
	"github.com/dovetail/dovetail/internal/table/commit"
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

var errLeftover = errors.New("the write has happened")

// run writes two parts, and leaves the second for Commit to close.
func run(store storage.Store, dir string, options Options, beforeCommit func()) error {
	folder, err := Begin(context.Background(), store, dir, options)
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
	outcome, err := folder.Commit(context.Background(), Change{Replaces: func(folder string) bool { return folder == "k=1/" }})
	if outcome.Leftover != nil {
		return fmt.Errorf("%w: %w", errLeftover, outcome.Leftover)
	}
	return err
}

func TestPlaces(t *testing.T) {
	killed := stagingInfix + commit.NewID(false)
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
		{"out", []string{".out" + killed + "/part-0.parquet", ".out" + killed + ".lock", ".other" + killed + ".lock"}, result("out")},
		{"out", []string{"out/.dovetail-staging/" + killed + "/0.tmp", "out/.dovetail-staging/" + killed + ".lock"}, result("out")},
		{"out", []string{".out" + killed + "/mine"}, ".out.dovetail .out.dovetail/mine " + result("out")},
		{"out", []string{"out/lost+found/", "out/k=1/a.parquet"}, strings.Replace(result("out"), "SS", "SS out/lost+found", 1)},
		{"out", []string{
			"out/_SUCCESS", "out/._SUCCESS.crc", "out/_metadata", "out/k=1/j=/data_0.parquet", "out/k=2/part-00000-x.csv.gz",
			"out/k=2/.part-00000-x.csv.gz.crc", "out2/in.parquet",
		}, result("out") + " out2 out2/in.parquet"},
	} {
		t.Run(test.dir, func(t *testing.T) {
			enter(t, test.before...)
			must(t, run(storage.Local{}, test.dir, Options{Mode: Replace, Inputs: []string{"out2/in.parquet"}}, nil))
			if got := tree(t); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	overwrite := func(inputs ...string) Options { return Options{Mode: Replace, Inputs: inputs} }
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
		{"a sink", "out", Options{Mode: Append}, []string{"out/_spark_metadata/"}, "Structured Streaming sink"},
		{"a sink's partition", "t/k=1", Options{}, []string{"t/_spark_metadata/"}, "Structured Streaming sink"},
		{"linked partition", "out", overwrite(), []string{"far/", "out/k=1 -> ../far"}, "k=1, which is not part"},
	} {
		t.Run(test.name, func(t *testing.T) {
			enter(t, test.before...)
			before := tree(t)
			for _, err := range []error{
				Check(t.Context(), storage.Local{}, test.dir, test.options), run(storage.Local{}, test.dir, test.options, nil),
			} {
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
	for condition, options := range map[string]Options{"PATH_ALREADY_EXISTS": {}, "UNSUPPORTED_OVERWRITE": {Mode: Replace}} {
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

func TestAMountPointIsWrittenInPlace(t *testing.T) {
	for mode, old := range map[Mode]string{Append: " out/z.parquet", Replace: ""} {
		enter(t, "out/z.parquet")
		must(t, run(mounted{storage.Local{}}, "out", Options{Mode: mode}, func() {
			if got := tree(t); !strings.HasPrefix(got, "out out/.dovetail-staging") || strings.Contains(got, "part-") {
				t.Errorf("before the commit there is %s", got)
			}
		}))
		if got := tree(t); got != result("out")+old {
			t.Errorf("got %s", got)
		}
	}
}

func TestALiveWritersFilesSurviveAnOverwriteAroundThem(t *testing.T) {
	enter(t, "out/k=1/old.parquet")
	must(t, run(storage.Local{}, "out/k=2", Options{}, func() {
		must(t, run(storage.Local{}, "out", Options{Mode: Replace}, nil))
	}))
	if got, want := tree(t), strings.Replace(result("out"), "SS", "SS "+result("out/k=2"), 1); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestRowsArePrivateWhileTheyAreWritten(t *testing.T) {
	for _, mode := range []Mode{Append, Replace} {
		enter(t, "out/")
		must(t, os.Chmod("out", 0o755)) // One of its partitions may be private all the same.
		must(t, run(storage.Local{}, "out", Options{Mode: mode}, func() {
			pattern := map[Mode]string{Append: "out/.dovetail-staging/*/0.tmp", Replace: ".out.*/part-00000*"}[mode]
			staged, _ := filepath.Glob(pattern)
			if len(staged) != 1 {
				t.Fatalf("the staged files are %q", staged)
			}
			if access, err := storage.AccessOf(filepath.Dir(staged[0])); err != nil || access.Mode.Perm() != 0o700 {
				t.Errorf("the folder of %s has the access %+v (%v)", staged[0], access, err)
			}
		}))
	}
}

type withoutSwap struct{ storage.Store }

func (withoutSwap) Swap(string, string) error { return errors.ErrUnsupported }

// acrossDisks cannot rename a file.
type acrossDisks struct{ storage.Store }

func (acrossDisks) Rename(string, string) error { return syscall.EXDEV }

func TestEveryCallMayFail(t *testing.T) {
	old := []string{"out/_SUCCESS", "out/k=1/old.parquet"}
	plain := func(s storage.Store) storage.Store { return s }
	for _, test := range []struct {
		name, dir, want string
		mode            Mode
		before          []string
		wrap            func(storage.Store) storage.Store
	}{
		{"new", "a/b/out", "a a/b " + result("a/b/out"), Create, nil, plain},
		{"new partition", "out/k=2", "out out/_SUCCESS out/k=1 out/k=1/old.parquet " + result("out/k=2"), Create, old, plain},
		{"replacing", "out", result("out"), Replace, old, plain},
		{"replacing in place", "out", result("out"), Replace, old, func(s storage.Store) storage.Store { return withoutSwap{s} }},
		{"replacing a partition", "out", result("out"), ReplacePartitions, old, plain},
		{"appending", "out", strings.Replace(result("out"), "SS", "SS out/k=1 out/k=1/old.parquet", 1), Append, old, plain},
		{"appending across disks", "out", result("out"), Append, []string{"out/"}, func(s storage.Store) storage.Store { return acrossDisks{s} }},
	} {
		t.Run(test.name, func(t *testing.T) {
			for n, failed := 1, true; failed; n++ {
				enter(t, test.before...)
				before, store := tree(t), storagetest.FailNth(storagetest.Unsynced{}, n)
				err := run(test.wrap(store), test.dir, Options{Mode: test.mode, Inputs: []string{"in.parquet"}}, nil)
				failed = store.Failed()
				want := before
				if err == nil || errors.Is(err, errLeftover) {
					want = test.want
				}
				if failed { // The next write tidies up.
					if next, err := Begin(t.Context(), storage.Local{}, test.dir, Options{Mode: Append}); err == nil {
						next.Abort()
					}
					_ = os.Remove("out/k=1") // An empty folder may stay.
				}
				if got := tree(t); got != want || err != nil && !errors.Is(err, storagetest.ErrInjected) || store.OpenFiles() != 0 {
					t.Fatalf("call %d, %v: %v, with %d files open, left %s", n, store.Calls(), err, store.OpenFiles(), got)
				}
			}
		})
	}
}

func TestEachStepIsDurableBeforeTheNext(t *testing.T) {
	enter(t)
	const files, folder = "Sync part Sync part ", "Sync .out Sync .out "
	for _, step := range []struct {
		mode Mode
		want string
	}{
		{Create, files + folder + "Rename .out Sync . Remove _COMMITTING"},
		{Replace, files + folder + "Swap .out Sync . Remove _COMMITTING"},
		{Append, "Sync tmp Sync tmp Append _COMMITTING Sync out Rename tmp Rename tmp Sync out Append _COMMITTING Remove _COMMITTING"},
	} {
		store := storagetest.FailNth(storage.Local{}, 0)
		must(t, run(store, "out", Options{Mode: step.mode}, nil))
		var calls []string
		for _, call := range store.Calls() {
			name := regexp.MustCompile(`part|tmp|\.?out$|^\.out|_COMMITTING|staging`).FindString(filepath.Base(call.Path))
			if slices.Contains([]string{"Sync", "Swap", "Rename", "Append", "Remove"}, call.Op) && name != "staging" {
				calls = append(calls, call.Op, cmp.Or(name, "."))
			}
		}
		if got := strings.Join(calls, " "); got != step.want {
			t.Errorf("got  %s\nwant %s", got, step.want)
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
	folder, err := Begin(t.Context(), storage.Local{}, "out", Options{})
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
	_, err = folder.Commit(t.Context(), Change{})
	must(t, err)
	names, err := filepath.Glob("out/part-*.gz.parquet")
	must(t, err)
	for i, part := range parts {
		if got, err := os.ReadFile(names[i]); err != nil || string(got) != fmt.Sprint(part) {
			t.Errorf("%s holds part %s, want %d (%v)", names[i], got, part, err)
		}
	}
	_, errCreate := folder.Create(Part{Task: 1, Bucket: -1, Extension: ".gz.parquet"})
	if _, errCommit := folder.Commit(t.Context(), Change{}); errCreate == nil || errCommit == nil {
		t.Error("a committed folder was used again")
	}
}

// firstSyncFails reports a lost write once, as the system does.
type firstSyncFails struct {
	storage.Local
	syncs *atomic.Int64
}

func (s firstSyncFails) Sync(path string) error {
	if s.syncs.Add(1) == 1 {
		return &fs.PathError{Op: "sync", Path: path, Err: syscall.EIO}
	}
	return nil
}

func TestAFailedSyncInTheBackgroundFailsTheCommit(t *testing.T) {
	enter(t)
	folder, err := Begin(t.Context(), firstSyncFails{syncs: new(atomic.Int64)}, "out", Options{})
	must(t, err)
	out, err := folder.Create(Part{Bucket: -1})
	must(t, err)
	_, err = out.Write(make([]byte, minWriteBehindBytes))
	must(t, err)
	if _, err := folder.Commit(t.Context(), Change{}); !errors.Is(err, syscall.EIO) || tree(t) != "" {
		t.Errorf("got %v, and %s", err, tree(t))
	}
}
