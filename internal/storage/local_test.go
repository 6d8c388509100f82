package storage

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCopyFrom(t *testing.T) {
	t.Chdir(t.TempDir())
	data := bytes.Repeat([]byte("0123456789a"), copyBufferBytes/4)
	must(t, os.WriteFile("source", data, 0o600))
	source, err := Local{}.Open("source")
	must(t, err)
	defer func() { must(t, source.Close()) }()
	for name, source := range map[string]Reader{"file": source, "other reader": struct{ Reader }{source}} {
		out, err := Local{}.Create(name)
		must(t, err)
		must(t, out.CopyFrom(source, 5, int64(len(data)-5)))
		_, err = out.Write([]byte("|"))
		must(t, err)
		must(t, out.CopyFrom(source, 9, 0))
		must(t, out.CopyFrom(source, 1, 3))
		if got, err := os.ReadFile(name); err != nil || !bytes.Equal(got, slices.Concat(data[5:], []byte("|123"))) {
			t.Errorf("%s: wrong bytes, or %v", name, err)
		}
		if err := out.CopyFrom(source, int64(len(data)-1), 2); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%s: past the end: %v", name, err)
		}
		must(t, out.Close())
	}
}

func TestNothingIsReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	store := Local{}
	must(t, store.MkdirAll("full/inner"))
	must(t, store.MkdirAll("empty"))
	must(t, os.WriteFile("file", nil, 0o600))
	_, createErr := store.Create("file")
	for i, err := range []error{createErr, store.Rename("full", "empty"), store.Rename("empty", "file"), store.Remove("full")} {
		if !errors.Is(err, fs.ErrExist) {
			t.Errorf("case %d: got %v", i, err)
		}
	}
}

func TestSwap(t *testing.T) {
	t.Chdir(t.TempDir())
	store := Local{}
	must(t, store.MkdirAll("a/from a"))
	must(t, store.MkdirAll("b/from b"))
	err := store.Swap("a", "b")
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	must(t, errors.Join(err, store.Sync("."), store.Remove("a/from b"), store.Remove("b/from a")))
	if err := store.Swap("a", "missing"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestResolveFollowsALinkBeforeItsParent(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, Local{}.MkdirAll("far/inner"))
	must(t, os.Symlink("far/inner", "link"))
	if got, err := (Local{}).Resolve("link/.."); err != nil || !filepath.IsAbs(got) || filepath.Base(got) != "far" {
		t.Errorf("got %q, %v", got, err)
	}
}
