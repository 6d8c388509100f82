package toys_test

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/s3/s3test"
)

// A toyStore keeps objects in memory, under toy://BUCKET/KEY. It has no connections, settings or requests to cancel,
// so one value is the storage.Driver, the engine's storage.Client, and each statement's storage.Objects.
type toyStore struct {
	mu      sync.Mutex
	objects map[string]toyObject // by URL
	writes  int                  // numbers the versions
}

type toyObject struct {
	storage.Object
	data []byte
}

func newToyStore() *toyStore { return &toyStore{objects: map[string]toyObject{}} }

func (*toyStore) Name() string      { return "the toy store" }
func (*toyStore) Schemes() []string { return []string{"toy"} }

func (s *toyStore) NewClient() storage.Client { return s }

func (s *toyStore) NewStore(context.Context, storage.Options) storage.Objects { return s }

func (*toyStore) Close() {}

func (*toyStore) Canonical(url string) (string, error) {
	if !strings.HasPrefix(url, "toy://") {
		return "", sqlerr.InvalidPath.New("a toy path is toy://BUCKET/KEY")
	}
	return url, nil
}

func (s *toyStore) get(path string) (toyObject, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	object, ok := s.objects[path]
	if !ok {
		return object, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	return object, nil
}

func (s *toyStore) Head(path string) (storage.Object, error) {
	object, err := s.get(path)
	return object.Object, err
}

func (s *toyStore) Fetch(path string) (storage.Fetched, error) {
	object, err := s.get(path)
	return storage.Fetched{Text: object.data, Version: object.Version, Age: time.Since(object.Modified)}, err
}

// List ignores the depth, which only spares a real store work.
func (s *toyStore) List(prefix string, _ storage.Depth) ([]storage.Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []storage.Object
	for path, object := range s.objects {
		if strings.HasPrefix(path, prefix) {
			found = append(found, object.Object)
		}
	}
	slices.SortFunc(found, func(a, b storage.Object) int { return strings.Compare(a.Path, b.Path) })
	return found, nil
}

func (s *toyStore) OpenPinned(pin *storage.Pin) (storage.Reader, error) {
	return toyObjectReader{store: s, pin: pin}, nil
}

// A toyObjectReader looks its object up for each read, as a request would.
type toyObjectReader struct {
	store *toyStore
	pin   *storage.Pin
}

func (r toyObjectReader) ReadAt(p []byte, offset int64) (int, error) {
	object, err := r.store.get(r.pin.Object().Path)
	if err != nil {
		return 0, err
	}
	if err := r.pin.Check(object.Size, object.Version); err != nil {
		return 0, err
	}
	return bytes.NewReader(object.data).ReadAt(p, offset)
}

func (toyObjectReader) Close() error { return nil }

// put writes a new version of an object. The store must be locked.
func (s *toyStore) put(path string, data []byte) (version string) {
	s.writes++
	version = strconv.Itoa(s.writes)
	object := storage.Object{Path: path, Size: int64(len(data)), Version: version, Modified: time.Now()}
	s.objects[path] = toyObject{Object: object, data: slices.Clone(data)}
	return version
}

func (s *toyStore) Put(path string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.put(path, nil)
	return nil
}

// PutIf is what lets writers take turns. A missing object has the version "".
func (s *toyStore) PutIf(path string, text []byte, version string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.objects[path].Version != version {
		return "", &fs.PathError{Op: "write", Path: path, Err: fs.ErrExist}
	}
	return s.put(path, text), nil
}

func (s *toyStore) Remove(path string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.objects, path)
	return nil
}

func (s *toyStore) RemoveIf(path, version string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if object, ok := s.objects[path]; ok && object.Version != version {
		return &fs.PathError{Op: "remove", Path: path, Err: fs.ErrExist}
	}
	delete(s.objects, path)
	return nil
}

func (s *toyStore) Upload(path string) (storage.Upload, error) {
	return &toyUpload{store: s, path: path}, nil
}

// A toyUpload sends nothing before Complete, so it has nothing to abort. A real one charges its buffers to the budget.
type toyUpload struct {
	bytes.Buffer
	store *toyStore
	path  string
}

func (u *toyUpload) CopyFrom(src storage.Reader, offset, n int64) error {
	return storage.Copy(u, src, offset, n)
}

func (u *toyUpload) Complete() error {
	u.store.mu.Lock()
	defer u.store.mu.Unlock()
	u.store.put(u.path, u.Bytes())
	return nil
}

func (*toyUpload) Close() error { return nil }
func (*toyUpload) ID() string   { return "" }
func (*toyUpload) Abort() error { return nil }
func (*toyUpload) Abandon()     {}

func registryWith(store *toyStore) *engine.Registry {
	registry := engine.Builtins()
	registry.Stores.Add(store)
	return registry
}

func TestAToyStoreIsWrittenAndRead(t *testing.T) {
	store := newToyStore()
	c := connect(t, engine.Options{Registry: registryWith(store)})
	const byPath = "SELECT id FROM parquet.`toy://b/t`"

	c.gives("CREATE TABLE t PARTITIONED BY (p) LOCATION 'toy://b/t' AS SELECT id, id % 2 AS p FROM range(4)", "")
	c.gives(byPath, "0 1 2 3")
	c.gives("INSERT INTO t VALUES (5, 1)", "")
	c.gives(byPath, "0 1 2 3 5")
	c.gives("INSERT OVERWRITE t PARTITION (p = 0) VALUES (8)", "")
	c.gives(byPath, "1 3 5 8")
	c.gives("INSERT OVERWRITE t SELECT sum(id), 7 FROM t", "")
	c.gives("SELECT id FROM t", "17")
	c.gives("SELECT left(input_file_name(), 14) FROM t", "toy://b/t/p=7/")
	if len(store.objects) != 2 {
		t.Errorf("the store has %v, and should have one data file and _SUCCESS", store.objects)
	}
}

func TestAQueryReadsOneStoreAndWritesAnother(t *testing.T) {
	server := s3test.Start(t)
	c := connect(t, engine.Options{Registry: registryWith(newToyStore())})
	// The two folders differ only in their schemes, and neither is taken for the other.
	toy := "toy://" + s3test.Bucket + "/t"
	s3 := "s3://" + s3test.Bucket + "/t"
	const overwrite = "INSERT OVERWRITE DIRECTORY '%s' USING parquet SELECT id + 1 AS id FROM parquet.`%s`"

	c.gives("INSERT OVERWRITE DIRECTORY '"+toy+"' USING parquet SELECT 1 AS id", "")
	c.gives(fmt.Sprintf(overwrite, s3, toy), "")
	c.gives(fmt.Sprintf(overwrite, toy, s3), "")
	c.gives("SELECT id FROM parquet.`"+toy+"`", "3")
	if keys := server.Keys(); len(keys) != 2 {
		t.Errorf("S3 has %q", keys)
	}

	c.refuses(fmt.Sprintf(overwrite, "s3a://"+s3test.Bucket+"/t", s3), "UNSUPPORTED_OVERWRITE.PATH")
	c.refuses("SELECT * FROM parquet.`gs://b/t`", "gs:// paths; copy the files to a local folder or to S3 or to the toy")
}

func TestWorkersReadAndWriteAToyStore(t *testing.T) {
	c := connectToCluster(t, registryWith(newToyStore()))
	c.gives("CREATE TABLE t LOCATION 'toy://b/t' AS SELECT id FROM range(0, 100, 1, 4)", "")
	c.gives("SELECT count(*), sum(l.id) FROM t l JOIN t r ON l.id = r.id + 90", "10,945")
}
