package spill_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

func TestBlobReadsAnyRange(t *testing.T) {
	r, data := rand.New(rand.NewPCG(1, 1)), make([]byte, 200_001)
	for i := range data {
		data[i] = byte(r.Uint32())
	}
	disk, account := new(spilltest.Disk), memory.NewBudget(1<<20).NewAccount("the blob")
	blob, err := spill.NewSpace(disk).NewBlob(account)
	must(t, err)
	for piece := range slices.Chunk(data, 70_001) {
		must(t, blob.Append(piece))
	}
	must(t, blob.Seal())
	for range 1000 {
		got := make([]byte, r.IntN(1<<r.IntN(17)))
		at := min(r.IntN(len(data)), len(data)-len(got))
		if must(t, blob.Fill(got, at)); !bytes.Equal(got, data[at:][:len(got)]) {
			t.Fatalf("%d bytes from %d are wrong", len(got), at)
		}
	}
	if blob.Fill(make([]byte, 2), len(data)-1) == nil {
		t.Error("read past the end")
	}
	disk.Flip(100_000)
	for _, n := range []int{50_000, 1} {
		if err := blob.Fill(make([]byte, n), 100_000-n/2); sqlerr.Class(err) != "SPILL_FAILED" {
			t.Errorf("%d bytes with one changed: got %v", n, err)
		}
	}
	blob.Close()
	if _, open, _ := disk.Files(); open != 0 || account.Used() != 0 {
		t.Errorf("%d files are open and %d bytes charged", open, account.Used())
	}
}
