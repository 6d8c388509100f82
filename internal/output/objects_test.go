package output

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/memory"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/s3"
	"github.com/dovetail/dovetail/internal/storage/s3/s3test"
)

const (
	bucket     = "s3://" + s3test.Bucket + "/"
	newObjects = "out/part-00000.c000.snappy.parquet out/part-00001.c000.snappy.parquet"
)

// enterBucket returns a store of a new bucket with the keys, which must hold no memory at the end.
func enterBucket(t *testing.T, keys string) (*s3test.Server, storage.Store) {
	server, clients, budget := s3test.Start(t), &s3.Clients{}, memory.NewBudget(64<<20)
	for key := range strings.FieldsSeq(keys) {
		server.Put(key, nil)
	}
	t.Cleanup(func() {
		clients.Close()
		if budget.Trim(); budget.Used() != 0 {
			t.Errorf("%d bytes are left", budget.Used())
		}
	})
	objects := clients.NewStore(t.Context(), s3.Options{Settings: maps.All(map[string]string{}), Budget: budget})
	return server, storage.Router{Files: storage.Local{}, Objects: objects}
}

func keysOf(server *s3test.Server) string {
	return regexp.MustCompile(`-[a-z2-7]{26}`).ReplaceAllString(strings.Join(server.Keys(), " "), "")
}

func TestObjectsAreWrittenReplacedAndAdded(t *testing.T) {
	const old = "out/_SUCCESS out/k=1/a.parquet out/k=2/a.parquet out2/notes"
	for _, c := range []struct {
		before, after string
		options       Options
	}{
		{"out/ out.txt", "out.txt out/ out/_SUCCESS " + newObjects, Options{}},
		{old, "out/_SUCCESS " + newObjects + " out2/notes", Options{Overwrite: true, Inputs: []string{bucket + "out2/notes", "out/a"}}},
		{"out/notes", "out/_SUCCESS out/notes " + newObjects, Options{Keeps: func(string) bool { return true }}},
		{old, "out/_SUCCESS out/k=2/a.parquet " + newObjects + " out2/notes",
			Options{Overwrite: true, Keeps: func(path string) bool { return !strings.HasPrefix(path, "k=1/") }}},
	} {
		server, store := enterBucket(t, c.before)
		before := keysOf(server)
		must(t, run(store, bucket+"out/", c.options, func() {
			if got := keysOf(server); got != before {
				t.Errorf("before the commit there is %s", got)
			}
		}))
		if got := keysOf(server); got != c.after || server.OpenUploads() > 0 {
			t.Errorf("from %s: got %s and %d open uploads", c.before, got, server.OpenUploads())
		}
	}
}

func TestObjectsAreGuarded(t *testing.T) {
	overwrite := Options{Overwrite: true, Inputs: []string{"s3a://" + s3test.Bucket + "/in/k=1/a.parquet"}}
	for _, c := range []struct {
		keys, dir, want string
		options         Options
	}{
		{"out/a.parquet", "out", existsCondition, Options{}},
		{"out", "out", "it is a file", overwrite},
		{"in/k=1/a.parquet", "in", "which the query reads", overwrite},
		{"out/notes.txt", "out", "out/notes.txt, which is not part", overwrite},
		{"out/k=1/mine/a.parquet", "out", "mine/a.parquet, which is not part", overwrite},
		{"t/_delta_log/0.json", "t/k=1", "Delta Lake", Options{}},
		{"out/_COMMITTING", "out", "CONCURRENT_WRITE", overwrite},
		{"a.parquet", "", "whole bucket", overwrite},
		{"", "a/../out", "INVALID_PATH", Options{}},
	} {
		server, store := enterBucket(t, c.keys)
		if err := run(store, bucket+c.dir, c.options, nil); !strings.Contains(fmt.Sprint(err), c.want) || keysOf(server) != c.keys {
			t.Errorf("%s: got %v, and %s", c.keys, err, keysOf(server))
		}
	}
}

func TestObjectsAreCheckedAgainAtTheCommit(t *testing.T) {
	for key, want := range map[string]string{"out/notes.txt": overwriteCondition, "out/_COMMITTING": "CONCURRENT_WRITE"} {
		server, store := enterBucket(t, "")
		err := run(store, bucket+"out", Options{Overwrite: true}, func() { server.Put(key, nil) })
		if !strings.Contains(fmt.Sprint(err), want) || keysOf(server) != key || server.OpenUploads() > 0 {
			t.Errorf("%s: got %v, and %s", key, err, keysOf(server))
		}
	}
}

// The store refuses its nth write, and in the second round all after it, which is what a kill leaves.
func TestAFailedCommitIsOldOrNewOrMarked(t *testing.T) {
	const old = "out/a.parquet out/b.parquet"
	for _, stays := range []bool{false, true} {
		for n := 1; ; n++ {
			server, store := enterBucket(t, "out/_SUCCESS "+old)
			writes := 0
			server.Fail(func(r s3test.Request) s3test.Fault {
				if slices.Contains([]string{"List", "Head", "Get"}, r.Op) {
					return s3test.None
				}
				if writes++; writes == n || stays && writes > n {
					return s3test.Deny
				}
				return s3test.None
			})
			err := run(store, bucket+"out", Options{Overwrite: true}, nil)
			server.Fail(nil)
			keys, message := keysOf(server), fmt.Sprint(err)
			if (writes < n) != (err == nil) {
				t.Fatalf("write %d of %d: got %v", n, writes, err)
			}
			if err == nil {
				break
			}
			keys, marked := strings.CutPrefix(keys, "out/_COMMITTING ")
			keys, succeeded := strings.CutPrefix(keys, "out/_SUCCESS ")
			isOld, isNew := keys == old, keys == newObjects
			switch {
			case !strings.Contains(keys, old) && !strings.Contains(keys, newObjects):
				t.Errorf("write %d: neither result is complete in %s", n, keys)
			case !isOld && !isNew && (succeeded || !marked):
				t.Errorf("write %d: a mixture passes for whole: %s", n, keysOf(server))
			case marked && !strings.Contains(message, "_COMMITTING"), !marked && isNew != strings.Contains(message, "the result is in"):
				t.Errorf("write %d: %v does not explain %s", n, err, keysOf(server))
			case !stays && (server.OpenUploads() > 0 || isOld && (marked || !succeeded)):
				t.Errorf("write %d: it left %d uploads and %s", n, server.OpenUploads(), keysOf(server))
			}
		}
	}
}
