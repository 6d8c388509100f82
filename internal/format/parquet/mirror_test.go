package parquet

import (
	"math/rand/v2"
	"testing"

	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/storage"
)

// A remoteOneFile is a oneFile that notes what it is told to expect.
type remoteOneFile struct {
	oneFile
	expected [][]storage.Span
}

func (s *remoteOneFile) Open(string) (storage.Reader, error) { return s, nil }

func (s *remoteOneFile) Expect(spans ...storage.Span) {
	if len(spans) > 0 {
		s.expected = append(s.expected, spans)
	}
}

func openRemote(t *testing.T, chunks []parquettest.Chunk) (*File, *remoteOneFile) {
	t.Helper()
	store := &remoteOneFile{oneFile: oneFile{data: parquettest.Of(chunks...).Bytes()}}
	f, err := Open(store, testPath, int64(len(store.data)))
	if err != nil {
		t.Fatal(err)
	}
	store.read = 0
	return f, store
}

func TestManyRemoteChunksAreFetchedOnceInLargeBlocks(t *testing.T) {
	const prefetchBytes = 100_001
	chunks := wideChunks(50, 2000)
	f, store := openRemote(t, chunks)
	disk := new(spilltest.Disk)
	options := Options{BatchRows: 20, ScanBytes: 1, PrefetchBytes: prefetchBytes, Spill: spill.NewSpace(disk)}
	err := scanChunks(t, f, chunks, newBudget(t), options, always)
	_, open, _ := disk.Files()
	size := len(store.data)
	if err != nil || open != 0 || store.read > size || len(store.expected) > size/(prefetchBytes/2)+1 {
		t.Errorf("read %d of %d bytes in %d blocks, left %d files: %v", store.read, size, len(store.expected), open, err)
	}

	r := rand.New(rand.NewPCG(1, 2))
	if err := scanChunks(t, f, chunks, newBudget(t), options, func() bool { return r.IntN(40) == 0 }); err != nil {
		t.Error(err)
	}
}

func TestFewRemoteChunksArePrefetchedSideBySide(t *testing.T) {
	chunks := wideChunks(5, 2000)
	f, store := openRemote(t, chunks)
	options := Options{PrefetchBytes: 1 << 20, Spill: spill.NewSpace(new(spilltest.Disk))}
	err := scanChunks(t, f, chunks, newBudget(t), options, always)
	if err != nil || options.Spill.Written() != 0 || len(store.expected) != 1 || len(store.expected[0]) != len(chunks) {
		t.Errorf("spilled %d bytes and expected %v: %v", options.Spill.Written(), store.expected, err)
	}
}

func TestEveryFailureOfAMirrorIsReported(t *testing.T) {
	chunks := wideChunks(3, 100)
	f, _ := openRemote(t, chunks)
	for n, failed := 1, true; failed; n++ {
		disk := &spilltest.Disk{FailNth: n}
		err := scanChunks(t, f, chunks, newBudget(t), Options{PrefetchBytes: 1000, Spill: spill.NewSpace(disk)}, always)
		failed = disk.Failed()
		if made, open, _ := disk.Files(); failed != (err != nil) || open != 0 || !failed && made == 0 {
			t.Fatalf("call %d: %d files made, %d open, and %v", n, made, open, err)
		}
	}
}
