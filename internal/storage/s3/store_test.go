package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/s3/s3test"
)

const root = "s3://" + s3test.Bucket + "/"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a store that must hold no memory at the end of the test.
func open(ctx context.Context, t *testing.T, settings string, limit, buffer int64) *Store {
	clients, budget := &Clients{}, memory.NewBudget(limit)
	t.Cleanup(func() {
		clients.Close()
		if budget.Trim(); budget.Used() != 0 {
			t.Errorf("%d bytes are left", budget.Used())
		}
	})
	options := storage.Options{Settings: maps.All(parseSettings(settings)), Budget: budget, BufferBytes: buffer}
	store, _ := clients.NewStore(ctx, options).(*Store)
	return store
}

func plain(t *testing.T) *Store { return open(t.Context(), t, "", 64<<20, 16<<20) }

// inTurn fails requests of each kind in the given ways, and then lets one through, again and again.
func inTurn(faults ...s3test.Fault) func(s3test.Request) s3test.Fault {
	faults, counts := append(faults, s3test.None), map[string]int{}
	return func(r s3test.Request) s3test.Fault {
		counts[r.Op]++
		return faults[(counts[r.Op]-1)%len(faults)]
	}
}

func readAll(store *Store, path string, size int) ([]byte, error) {
	reader, err := storage.OpenObject(store, path)
	if err != nil {
		return nil, err
	}
	data := make([]byte, size)
	_, err = reader.ReadAt(data, 0)
	return data, errors.Join(err, reader.Close())
}

func TestListingsArePagedAndRetried(t *testing.T) {
	server := s3test.Start(t)
	var want []string
	for i := range 2*s3test.PageKeys + 1 {
		key := fmt.Sprintf("t/k=%03d/a b+%%&<é\x01", i)
		server.Put(key, []byte("x"))
		want = append(want, root+key)
	}
	server.Put("t2", nil)
	server.Fail(inTurn(s3test.CutAnswer, s3test.SlowDown))
	listed, err := plain(t).List(root+"t/", storage.Recursive)
	must(t, err)
	if !slices.EqualFunc(listed, want, func(o storage.Object, path string) bool { return o.Path == path && o.Size == 1 }) {
		t.Errorf("got %v", listed)
	}
	if data, err := readAll(plain(t), want[0], 1); string(data) != "x" {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestObjectsAsFolders(t *testing.T) {
	server := s3test.Start(t)
	for _, key := range []string{"t/", "t/a", "t/a/x", "t/a.b", "t/empty/", "t/c_$folder$", "t/c/y/z", "bad//x"} {
		server.Put(key, nil)
	}
	store := storage.Router{Files: storage.Local{}, Objects: plain(t)}
	entries, err := store.List(root + "t")
	if got := fmt.Sprint(entries); got != "[d a/ - a.b d c/ d empty/]" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	for key, want := range map[string]bool{"": true, "t/c": true, "t/c/": true, "t/a.b": false} {
		if info, err := store.Stat(root + key); err != nil || info.IsDir() != want {
			t.Errorf("%s: got %v, %v", key, info, err)
		}
	}
	if _, err := store.Stat(root + "t/a."); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	for _, path := range []string{root + "bad", "s3://other/t"} {
		if _, err := store.List(path); err == nil || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v", path, err)
		}
	}
	if err := store.RemoveAll(root + "t"); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func TestABrokenBodyIsResumed(t *testing.T) {
	server, data := s3test.Start(t), noise(1<<20)
	server.Put("k", data)
	// There are more breaks than attempts, but each brings some bytes.
	server.Fail(func(r s3test.Request) s3test.Fault {
		var first, last int
		if _, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last); err == nil && last > first {
			return s3test.CutAnswer
		}
		return s3test.None
	})
	got, err := readAll(plain(t), root+"k", len(data))
	if requests := len(server.Requests("Get")); err != nil || !bytes.Equal(got, data) || requests <= defaultAttempts {
		t.Errorf("wrong bytes after %d requests, or %v", requests, err)
	}
}

func TestAChangedObjectIsAnError(t *testing.T) {
	server := s3test.Start(t)
	for _, changed := range []string{"after!", "longer still", ""} {
		server.Put("k", []byte("before"))
		store := plain(t)
		objects, err := store.List(root, storage.Recursive)
		must(t, err)
		read := func(pin *storage.Pin) error {
			reader, err := store.OpenPinned(pin)
			must(t, err)
			_, err = reader.ReadAt(make([]byte, 6), 0)
			return errors.Join(err, reader.Close())
		}
		unversioned := storage.NewPin(storage.Object{Path: root + "k", Size: 6})
		must(t, read(unversioned))
		server.Put("k", []byte(changed))
		for _, pin := range []*storage.Pin{storage.NewPin(objects[0]), unversioned} {
			if err := read(pin); !errors.Is(err, storage.ErrChanged) {
				t.Errorf("got %v", err)
			}
		}
	}
}

func TestFailuresEnd(t *testing.T) {
	server := s3test.Start(t)
	t.Setenv("AWS_MAX_ATTEMPTS", "2")
	for fault, want := range map[s3test.Fault]string{
		s3test.SlowDown: "503 SlowDown (after 2 attempts)", s3test.Deny: "403 AccessDenied: not for ******", s3test.Moved: "301 PermanentRedirect",
	} {
		server.Fail(func(s3test.Request) s3test.Fault { return fault })
		store := open(t.Context(), t, "~access.key="+s3test.AccessKey+" ~secret.key=its-secret ~session.token=its-token", 0, 0)
		if _, err := store.List(root, storage.Recursive); !strings.HasSuffix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRequestsFollowTheSettings(t *testing.T) {
	configured, standard := s3test.Start(t), s3test.Start(t)
	configured.Fail(inTurn(s3test.Moved))
	settings := "~endpoint=" + configured.URL + " ~endpoint.region=here ~access.key=mine ~secret.key=s ~session.token=t"
	must(t, open(t.Context(), t, settings, 0, 0).Put(root+"k"))
	for i, region := range []string{"here", "elsewhere"} {
		header := configured.Requests("Put")[i].Header
		if signed := header.Get("Authorization"); !strings.Contains(signed, "=mine/") || !strings.Contains(signed, region) || header.Get("X-Amz-Security-Token") != "t" {
			t.Errorf("request %d has %v", i, header)
		}
	}
	if len(standard.Keys()) > 0 || len(configured.Keys()) != 1 {
		t.Errorf("got %v and %v", standard.Keys(), configured.Keys())
	}
}

func TestMissingCredentialsAreExplained(t *testing.T) {
	s3test.Start(t)
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	path := filepath.Join(t.TempDir(), "config")
	t.Setenv("AWS_CONFIG_FILE", path)
	for _, config := range []string{"", "[default]\ncredential_process = echo hidden\n"} {
		must(t, os.WriteFile(path, []byte(config), 0o600))
		if _, err := plain(t).Head(root + "k"); !strings.Contains(fmt.Sprint(err), "MISSING_CREDENTIALS") || strings.Contains(err.Error(), "hidden") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnUploadAppearsOnlyWhenComplete(t *testing.T) {
	server, data := s3test.Start(t), noise(2*minPartBytes+7)
	server.Fail(inTurn(s3test.LoseAnswer, s3test.CutAnswer))
	for _, size := range []int{0, 1, minPartBytes, len(data)} {
		store, key := plain(t), fmt.Sprint(size)
		upload, err := store.Upload(root + key)
		must(t, err)
		_, err = upload.Write(data[:size/3])
		must(t, err)
		must(t, upload.CopyFrom(closer{bytes.NewReader(data)}, int64(size/3), int64(size-size/3)))
		must(t, upload.Close())
		if slices.Contains(server.Keys(), key) {
			t.Errorf("%s is there too soon", key)
		}
		must(t, errors.Join(upload.Complete(), upload.Abort()))
		if !slices.Contains(server.Keys(), key) || !bytes.Equal(server.Get(key), data[:size]) || server.OpenUploads() > 0 {
			t.Errorf("%s has %d bytes, and %d uploads are open", key, len(server.Get(key)), server.OpenUploads())
		}
	}
}

type closer struct{ *bytes.Reader }

func (closer) Close() error { return nil }

func TestPartsAreCharged(t *testing.T) {
	s3test.Start(t)
	for limit, fits := range map[int64]bool{minPartBytes: true, minPartBytes - 1: false} {
		upload, err := open(t.Context(), t, "", limit, 0).Upload(root + "k")
		must(t, err)
		if _, err = upload.Write(make([]byte, 2*minPartBytes+1)); fits != (err == nil) || !fits && !memory.IsExceeded(err) {
			t.Errorf("in %d bytes: got %v", limit, err)
		}
		must(t, upload.Abort())
	}
}

func TestACancelledUploadCanBeAborted(t *testing.T) {
	server := s3test.Start(t)
	for _, op := range []string{"Create", "Part"} {
		ctx, cancel := context.WithCancel(t.Context())
		server.Fail(func(r s3test.Request) s3test.Fault {
			if r.Op == op {
				cancel()
			}
			return s3test.None
		})
		upload, err := open(ctx, t, "", 64<<20, 0).Upload(root + "k")
		must(t, err)
		if _, err = upload.Write(make([]byte, 2*minPartBytes)); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		if must(t, upload.Abort()); server.OpenUploads() > 0 {
			t.Errorf("cancelled at %s, an upload is open", op)
		}
	}
}

func TestConditionalWrites(t *testing.T) {
	server, store := s3test.Start(t), plain(t)
	first, err := store.PutIf(root+"k", []byte("first"), "")
	must(t, err)
	second, err := store.PutIf(root+"k", []byte("second"), first)
	must(t, err)
	_, errAbsent := store.PutIf(root+"k", nil, "")
	_, errStale := store.PutIf(root+"k", nil, first)
	_, errGone := store.PutIf(root+"other", nil, first)
	for i, err := range []error{errAbsent, errStale, errGone, store.RemoveIf(root+"k", first)} {
		if !errors.Is(err, fs.ErrExist) {
			t.Errorf("case %d: got %v", i, err)
		}
	}
	if found, err := store.Fetch(root + "k"); err != nil || string(found.Text) != "second" || found.Version != second {
		t.Errorf("got %+v, %v", found, err)
	}
	must(t, store.RemoveIf(root+"k", second))
	if keys := server.Keys(); len(keys) > 0 {
		t.Errorf("%q is left", keys)
	}
}

func write(store *Store, key string, fill func(storage.Upload) error) error {
	upload, err := store.Upload(root + key)
	if err != nil {
		return err
	}
	return errors.Join(fill(upload), upload.Close(), upload.Complete(), upload.Abort())
}

func copyOf(store *Store, key string, size int64) func(storage.Upload) error {
	return func(upload storage.Upload) error {
		source, err := storage.OpenObject(store, root+key)
		if err != nil {
			return err
		}
		return errors.Join(upload.CopyFrom(source, 0, size), source.Close())
	}
}

func TestAStatusOf200IsNotEnough(t *testing.T) {
	server, data := s3test.Start(t), noise(minPartBytes)
	for i := range s3test.PageKeys + 1 {
		server.Put(fmt.Sprint("t/", i), nil)
	}
	server.Put("source", data)
	for _, fault := range []s3test.Fault{s3test.Blank, s3test.WebPage, s3test.LateError} {
		store, key := plain(t), fmt.Sprint("copy", fault)
		server.Fail(inTurn(fault))
		if listed, err := store.List(root+"t/", storage.Recursive); len(listed) != s3test.PageKeys+1 {
			t.Errorf("fault %d: got %d objects, %v", fault, len(listed), err)
		}
		must(t, write(store, key, func(upload storage.Upload) error {
			copyErr := copyOf(store, "source", minPartBytes)(upload)
			_, err := upload.Write([]byte("end"))
			return errors.Join(copyErr, err)
		}))
		if got := server.Get(key); string(got) != string(data)+"end" || server.OpenUploads() > 0 {
			t.Errorf("fault %d: %d bytes were written, and %d uploads are open", fault, len(got), server.OpenUploads())
		}
	}
}

func TestACopyOfAChangedObjectIsAnError(t *testing.T) {
	server, store := s3test.Start(t), plain(t)
	server.Put("source", make([]byte, minPartBytes))
	source, err := storage.OpenObject(store, root+"source")
	must(t, err)
	server.Put("source", noise(minPartBytes))
	copyAll := func(upload storage.Upload) error {
		return errors.Join(upload.CopyFrom(source, 0, minPartBytes), source.Close())
	}
	if err := write(store, "copy", copyAll); !errors.Is(err, storage.ErrChanged) || errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
}

func TestTooManyPartsAreRefused(t *testing.T) {
	s3test.Start(t)
	err := write(plain(t), "k", func(u storage.Upload) error {
		u.(*upload).sent = make([]types.CompletedPart, maxParts)
		_, err := u.Write([]byte("x"))
		return err
	})
	if !strings.Contains(fmt.Sprint(err), "more than the 10000 parts") {
		t.Errorf("got %v", err)
	}
}

func TestUploadsAreAbortedOnEveryPage(t *testing.T) {
	server, store := s3test.Start(t), plain(t)
	begin := func(key string) {
		u, err := store.Upload(root + key)
		must(t, err)
		must(t, u.(*upload).create())
		u.Abandon()
	}
	begin("other")
	for i := range 2 * s3test.PageKeys {
		begin(fmt.Sprint("run +\x01/", i))
	}
	if must(t, store.AbortUploads(root+"run +\x01/")); server.OpenUploads() != 1 {
		t.Errorf("%d uploads are open", server.OpenUploads())
	}
}
