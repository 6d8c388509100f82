package spill_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func create(t *testing.T, disk spill.Disk) *spill.File {
	file, err := spill.NewSpace(disk).Create()
	must(t, err)
	t.Cleanup(file.Close)
	return file
}

func TestConcurrentExtentsOfManyPieces(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "made", "when needed")
	file := create(t, spill.Folder(dir))
	var group sync.WaitGroup
	for _, count := range []int{0, 1, 1024, 1025, 5000} {
		group.Go(func() {
			pieces := make([][]byte, count)
			for i := range pieces {
				pieces[i] = bytes.Repeat([]byte{byte(i + count)}, i%5)
			}
			extent, err := file.Append(pieces...)
			got, readErr := file.Read(make([]byte, extent.Len), extent)
			if err != nil || readErr != nil || !bytes.Equal(got, bytes.Join(pieces, nil)) {
				t.Errorf("%d pieces came back changed: %v, %v", count, err, readErr)
			}
		})
	}
	group.Wait()
	info, err := os.Stat(dir)
	must(t, err)
	if names, err := os.ReadDir(dir); err != nil || len(names) > 0 || info.Mode().Perm() != 0o700 {
		t.Errorf("the folder has the mode %v and holds %v, %v", info.Mode(), names, err)
	}
}

func TestEveryChangedByteOfAFrameIsNoticed(t *testing.T) {
	disk := &spilltest.Disk{}
	file := create(t, disk)
	must(t, file.AppendFrame([]byte("first")))
	must(t, file.AppendFrame([]byte("second")))
	readAll := func() (all string, err error) {
		for offset := int64(0); offset < file.Size() && err == nil; {
			var data []byte
			data, offset, err = file.ReadFrame(make([]byte, 300), offset)
			all += string(data)
		}
		return all, err
	}
	for offset := range file.Size() {
		disk.Flip(offset)
		if _, err := readAll(); sqlerr.Class(err) != "SPILL_FAILED" {
			t.Errorf("with byte %d changed: %v", offset, err)
		}
		disk.Flip(offset)
	}
	if all, err := readAll(); all != "firstsecond" || err != nil {
		t.Errorf("read %q, %v", all, err)
	}
}

func TestAFolderThatCannotBeMadeIsNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, nil, 0o600))
	if _, err := spill.NewSpace(spill.Folder(path)).Create(); sqlerr.Class(err) != "SPILL_FAILED" || !strings.Contains(err.Error(), path) {
		t.Errorf("the error is %v", err)
	}
}

func TestSweepRemovesOnlySpillFiles(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"dovetail-spill-1", "notes"} {
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	spill.Folder(dir).Sweep()
	if left, err := os.ReadDir(dir); err != nil || len(left) != 1 || left[0].Name() != "notes" {
		t.Errorf("left %v, %v", left, err)
	}
}
