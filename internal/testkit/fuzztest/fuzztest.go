// Package fuzztest has what the fuzz targets share.
// Go's fuzzer itself reports a panic, and an input that takes ten seconds.
package fuzztest

import (
	"bytes"
	"io"
	"io/fs"
	"runtime/metrics"
	"testing"
	"testing/fstest"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/storage"
)

// LimitHeap fails the test if more than limit bytes are allocated on the Go heap, garbage included, before it ends.
func LimitHeap(t *testing.T, limit uint64) {
	before := allocated()
	t.Cleanup(func() {
		if n := allocated() - before; n > limit {
			t.Errorf("%s were allocated on the heap", memory.FormatSize(int64(n)))
		}
	})
}

func allocated() uint64 {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}

// OneFile returns a store in which every path is a file with the data. It can only be opened and described.
func OneFile(data []byte) storage.Store { return oneFile{data: data} }

type oneFile struct {
	storage.Store
	data []byte
}

func (s oneFile) Open(string) (storage.Reader, error) {
	return struct {
		io.ReaderAt
		io.Closer
	}{bytes.NewReader(s.data), io.NopCloser(nil)}, nil
}

func (s oneFile) Stat(string) (fs.FileInfo, error) {
	return fstest.MapFS{"file": {Data: s.data}}.Stat("file")
}
