package cache

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/frame"
	"github.com/dovetail/dovetail/internal/format/builtin"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A fixture is a set with one cache, which reads the folder /in.
type fixture struct {
	t     *testing.T
	store *Store
	set   *Set
	entry *Entry
}

func newFixture(t *testing.T) fixture {
	f := fixture{t, NewStore(t.TempDir(), builtin.Formats().Scratch()), NewSet(), &Entry{Key: "k"}}
	f.check(f.set.Add(f.entry, readsIn()))
	t.Cleanup(func() {
		f.set.Close()
		if left := len(f.store.rows); left > 0 {
			t.Errorf("%d rows are still held", left)
		}
	})
	return f
}

func readsIn() *Dependencies {
	dependencies := NewDependencies()
	dependencies.AddPaths("/in")
	return dependencies
}

func (f fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// newRows returns an empty folder as held rows.
func (f fixture) newRows() *Rows {
	draft := f.store.NewDraft("rows", nil)
	defer draft.Abort()
	_, err := draft.Begin()
	f.check(err)
	open := func(context.Context, string, map[string]string, []types.Field) (*dataset.Table, error) {
		return &dataset.Table{}, nil
	}
	rows, err := draft.Finish(f.t.Context(), open, nil)
	f.check(err)
	return rows
}

// load returns the cache's rows, held. If it must compute them, meanwhile is called in the middle of that.
func (f fixture) load(meanwhile func()) *Rows {
	rows, err := f.set.load(f.t.Context(), f.entry, func(context.Context, *Entry) (*Rows, *Dependencies, error) {
		computed := f.newRows()
		meanwhile()
		return computed, readsIn(), nil
	})
	f.check(err)
	return rows
}

func (f fixture) write(path string) {
	f.check(Refresher{Caches: f.set, Refreshes: &frame.Refreshes{}}.PathWritten(path))
}

func TestQueriesThatFillACacheAtOnceReadTheSameRows(t *testing.T) {
	f := newFixture(t)
	var quicker *Rows
	slower := f.load(func() { quicker = f.load(func() {}) })
	defer Holds{quicker, slower}.Release()
	if slower != quicker || len(f.store.rows) != 1 {
		t.Errorf("they read the rows %d and %d, and %d are kept", quicker.ID, slower.ID, len(f.store.rows))
	}
}

func TestRowsThatAWriteOvertookServeOnlyTheirOwnQuery(t *testing.T) {
	for path, isKept := range map[string]bool{"/in": false, "/": false, "/other": true} {
		f := newFixture(t)
		first := f.load(func() { f.write(path) })
		second := f.load(func() {})
		if (first == second) != isKept {
			t.Errorf("after a write of %s, the rows %d were followed by %d", path, first.ID, second.ID)
		}
		Holds{first, second}.Release()
	}
}

func TestFilesStayUntilTheirLastReaderEnds(t *testing.T) {
	f := newFixture(t)
	rows := f.load(func() {})
	dir := rows.folder.Dir()
	f.set.Remove(f.entry)
	_, err := os.Stat(dir)
	f.check(err)
	rows.Release()
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("after the last release, the folder gave %v", err)
	}
}

func TestHoldTakesAllOrNone(t *testing.T) {
	f := newFixture(t)
	present := f.newRows()
	defer present.Release()
	gone := f.newRows()
	gone.Release()
	_, err := Hold([]*Rows{present, gone})
	if !sqlerr.Is(err, sqlerr.CheckpointRDDBlockIDNotFound) || present.Holders() != 1 {
		t.Errorf("got %v, and %d holders of the rows that are there", err, present.Holders())
	}
}
