package spill_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
)

func TestLimitedDiskKeepsFilesApart(t *testing.T) {
	const limit = 3
	r, inner := rand.New(rand.NewPCG(1, 1)), new(spilltest.Disk)
	noise := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // It cannot fail.
	disk := spill.Limit(inner, limit)
	files, contents := make([]spill.RawFile, 8), make([][]byte, 8)
	for range 200 {
		i := r.IntN(len(files))
		if files[i] == nil {
			var err error
			files[i], err = disk.Create()
			must(t, err)
		}
		data := noise[r.IntN(1<<20):][:1+r.IntN(1<<r.IntN(22))]
		must(t, files[i].WriteAllAt(slices.Collect(slices.Chunk(data, 1000+r.IntN(len(data)))), int64(len(contents[i]))))
		contents[i] = append(contents[i], data...)

		from := r.IntN(len(contents[i]))
		got := make([]byte, len(contents[i])-from)
		_, err := files[i].ReadAt(got, int64(from))
		if must(t, err); !bytes.Equal(got, contents[i][from:]) {
			t.Fatalf("file %d has other bytes from %d than were written", i, from)
		}
		if r.IntN(8) == 0 {
			must(t, files[i].Close())
			files[i], contents[i] = nil, nil
		}
	}
	for _, file := range files {
		if file != nil {
			must(t, file.Close())
		}
	}
	if _, open, peak := inner.Files(); open != 0 || peak != limit {
		t.Errorf("%d files are open, and at most %d were", open, peak)
	}
}
