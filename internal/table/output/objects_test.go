package output

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/s3"
	"github.com/dovetail/dovetail/internal/storage/s3/s3test"
	"github.com/dovetail/dovetail/internal/table/commit"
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
	objects := clients.NewStore(t.Context(), storage.Options{Settings: maps.All(map[string]string{}), Budget: budget})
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
		{old, "out/_SUCCESS " + newObjects + " out2/notes", Options{Mode: Replace, Inputs: []string{bucket + "out2/notes", "out/a"}}},
		{"out/notes", "out/_SUCCESS out/notes " + newObjects, Options{Mode: Append}},
		{old, newObjects + " out2/notes", Options{Mode: Replace, NoSuccessMarker: true}},
		{"out/_SUCCESS", "out/_SUCCESS " + newObjects, Options{Mode: Append, NoSuccessMarker: true}},
		{old, "out/_SUCCESS out/k=2/a.parquet " + newObjects + " out2/notes",
			Options{Mode: ReplacePartitions}},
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
	overwrite := Options{Mode: Replace, Inputs: []string{"s3a://" + s3test.Bucket + "/in/k=1/a.parquet"}}
	for _, c := range []struct {
		keys, dir, want string
		options         Options
	}{
		{"out/a.parquet", "out", sqlerr.PathAlreadyExists.Name, Options{}},
		{"out", "out", "it is a file", overwrite},
		{"in/k=1/a.parquet", "in", "which the query reads", overwrite},
		{"out/notes.txt", "out", "out/notes.txt, which is not part", overwrite},
		{"out/k=1/mine/a.parquet", "out", "mine/a.parquet, which is not part", overwrite},
		{"t/_delta_log/0.json", "t/k=1", "Delta Lake", Options{}},
		{"out/_spark_metadata/0", "out", "Structured Streaming sink", Options{Mode: Append}},
		{"out/_COMMITTING", "out", "CONCURRENT_WRITE", overwrite},
		{"a.parquet", "", "whole bucket", overwrite},
		{"", "a/../out", "INVALID_PATH", Options{}},
	} {
		server, store := enterBucket(t, c.keys)
		early := Check(t.Context(), store, bucket+c.dir, c.options)
		for _, err := range []error{early, run(store, bucket+c.dir, c.options, nil)} {
			if !strings.Contains(fmt.Sprint(err), c.want) || keysOf(server) != c.keys {
				t.Errorf("%s: got %v, and %s", c.keys, err, keysOf(server))
			}
		}
	}
}

func TestObjectsAreCheckedAgainAtTheCommit(t *testing.T) {
	for key, want := range map[string]string{"out/notes.txt": sqlerr.UnsupportedOverwritePath.Name, "out/_COMMITTING": "CONCURRENT_WRITE"} {
		server, store := enterBucket(t, "")
		err := run(store, bucket+"out", Options{Mode: Replace}, func() { server.Put(key, nil) })
		if !strings.Contains(fmt.Sprint(err), want) || keysOf(server) != key || server.OpenUploads() > 0 {
			t.Errorf("%s: got %v, and %s", key, err, keysOf(server))
		}
	}
}

// testLease spares the tests a long wait for a dead writer.
const testLease = 200 * time.Millisecond

// The store fails its nth write in one of three ways. The last, in which it refuses all from there on, is a kill.
func TestTheNextWriterSettlesAFailedCommit(t *testing.T) {
	const old = "out/_SUCCESS out/a.parquet out/b.parquet"
	for _, c := range []struct {
		fault s3test.Fault
		stays bool
	}{{s3test.Deny, false}, {s3test.LoseAnswer, false}, {s3test.Deny, true}} {
		for n, writes := 1, 1; n <= writes+1; n++ {
			server, store := enterBucket(t, old)
			writes = 0
			server.Fail(func(r s3test.Request) s3test.Fault {
				if slices.Contains([]string{"List", "Head", "Get"}, r.Op) {
					return s3test.None
				}
				writes++
				if writes == n || c.stays && writes > n {
					return c.fault
				}
				return s3test.None
			})
			err := run(store, bucket+"out", Options{Mode: Replace, Lease: testLease}, nil)
			server.Fail(nil)
			isMarked := strings.Contains(keysOf(server), commit.Marker)
			must(t, Check(t.Context(), store, bucket+"out", Options{Mode: Append}))
			want := old
			if err == nil || errors.Is(err, errLeftover) {
				want = "out/_SUCCESS " + newObjects
			}
			if got := keysOf(server); got != want || server.OpenUploads() > 0 && !c.stays {
				t.Errorf("write %d of %+v: %v, and then %s and %d uploads", n, c, err, got, server.OpenUploads())
			}
			if err != nil && (c.fault == s3test.LoseAnswer || writes < n) || isMarked && err == nil {
				t.Errorf("write %d of %+v: %v", n, c, err)
			}
		}
	}
}

// hookedObjects calls a function before it completes an upload.
type hookedObjects struct {
	storage.Objects
	hook func()
}

func (o hookedObjects) Upload(path string) (storage.Upload, error) {
	upload, err := o.Objects.Upload(path)
	return hookedUpload{upload, o.hook}, err
}

type hookedUpload struct {
	storage.Upload
	hook func()
}

func (u hookedUpload) Complete() error {
	u.hook()
	return u.Upload.Complete()
}

func withHook(store storage.Store, hook func()) storage.Store {
	objects, _ := storage.ObjectsAt(store, bucket)
	return storage.Router{Files: storage.Local{}, Objects: hookedObjects{objects, sync.OnceFunc(hook)}}
}

// One writer has begun before the other, and commits while that one is slow in its own commit.
func TestCommitsToATableAndItsPartitionTakeTurns(t *testing.T) {
	const lease = 900 * time.Millisecond
	for slow, waiting := range map[string]string{"out": "out/k=1", "out/k=1": "out"} {
		server, store := enterBucket(t, "out/k=1/old.parquet")
		began, isSlow := make(chan struct{}), make(chan struct{})
		second := make(chan error, 1)
		go func() {
			second <- run(store, bucket+waiting, Options{Mode: Replace}, func() {
				close(began)
				<-isSlow
			})
		}()
		<-began
		must(t, run(withHook(store, func() {
			close(isSlow)
			time.Sleep(2 * lease) // Its renewals show that it is alive.
			if len(second) > 0 {
				t.Errorf("the write to %s did not wait", waiting)
			}
		}), bucket+slow, Options{Mode: Replace, Lease: lease}, nil))
		must(t, <-second)
		want := "out/_SUCCESS " + newObjects
		if slow == "out" {
			want = strings.Replace(want, "SS", "SS "+strings.ReplaceAll(want, "out/", "out/k=1/"), 1)
		}
		if got := keysOf(server); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAWriterThatWasTakenForDeadChangesNothing(t *testing.T) {
	server, store := enterBucket(t, "out/old.parquet")
	objects, _ := storage.ObjectsAt(store, bucket)
	var isSilent atomic.Bool
	silent := storage.Router{Objects: silencedObjects{objects, &isSilent}}
	err := run(withHook(silent, func() {
		isSilent.Store(true)
		must(t, Check(t.Context(), store, bucket+"out", Options{Mode: Append}))
		isSilent.Store(false)
	}), bucket+"out", Options{Mode: Replace, Lease: testLease}, nil)
	if got := keysOf(server); err == nil || got != "out/old.parquet" || server.OpenUploads() > 0 {
		t.Errorf("got %v, and %s", err, got)
	}
}

// silencedObjects cannot renew a lease for a while.
type silencedObjects struct {
	storage.Objects
	isSilent *atomic.Bool
}

func (o silencedObjects) PutIf(path string, text []byte, version string) (string, error) {
	if o.isSilent.Load() {
		return "", errors.New("no answer")
	}
	return o.Objects.PutIf(path, text, version)
}
