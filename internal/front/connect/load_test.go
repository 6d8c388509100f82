package connect

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
)

func TestTwentyClientsJoinAtOnce(t *testing.T) {
	s := start(t, 256<<20, Options{})
	var clients sync.WaitGroup
	for i := range int64(20) {
		clients.Go(func() {
			// Together the tables that are built would take more than the budget.
			n, hint := 100_000+i, []string{"BROADCAST", "SHUFFLE_HASH", "MERGE"}[i%3]
			got, err := s.client().sql(fmt.Sprintf(`SELECT /*+ %s(b) */ sum(a.id + length(b.text)) FROM range(%d) a
				JOIN (SELECT id, lpad(id, 150, 'x') || '' AS text FROM range(%[2]d)) b ON a.id = b.id AND b.text > string(a.id)`, hint, n))
			if want := n*(n-1)/2 + 150*n; err != nil || !slices.Equal(got, []int64{want}) {
				t.Errorf("client %d: got %v, %v; want %d", i, got, err, want)
			}
		})
	}
	clients.Wait()
}

func openFiles(t *testing.T) int {
	entries, err := os.ReadDir("/dev/fd")
	must(t, err)
	return len(entries)
}

func heapBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The second empties the pools.
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAThousandQueriesLeaveNothing(t *testing.T) {
	s := start(t, 256<<20, Options{Limits: Limits{Detached: 10 * time.Millisecond, Stall: time.Millisecond}})
	_, err := s.client().sql("SELECT 1L") // The connection has goroutines and files of its own.
	must(t, err)
	goroutines, files, heap := runtime.NumGoroutine(), openFiles(t), heapBytes()

	var clients sync.WaitGroup
	for range 10 {
		c := s.client()
		clients.Go(func() {
			for i := range 100 {
				if err := c.oneOfManyKinds(i); err != nil {
					t.Errorf("query %d: %v", i, err)
				}
			}
		})
	}
	clients.Wait()

	// The sessions are still open: nothing may depend on their end.
	eventually(t, "no goroutine is left", func() bool { return runtime.NumGoroutine() <= goroutines && s.operations() == 0 })
	eventually(t, "no memory is reserved", func() bool { return s.engine.Reserved() == 0 && s.engine.Waiting() == 0 })
	if now := openFiles(t); now > files {
		t.Errorf("%d files are open, and were %d", now, files)
	}
	if grown := heapBytes() - heap; grown > 4<<20 {
		t.Errorf("the heap has grown by %d bytes", grown)
	}
	must(t, filepath.WalkDir(s.scratch, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			t.Errorf("%s is left", path)
		}
		return err
	}))
}

func (s *testServer) operations() (n int) {
	s.sessions.mu.Lock()
	open := slices.Collect(maps.Values(s.sessions.open))
	s.sessions.mu.Unlock()
	for _, session := range open {
		n += len(session.allOperations())
	}
	return n
}

func (c client) oneOfManyKinds(i int) error {
	const join = "SELECT /*+ MERGE(b) */ count(*) FROM range(100) a JOIN range(50) b USING (id)"
	expect := func(err error, condition string) error {
		if conditionIn(err) != condition {
			return fmt.Errorf("want %s, got: %w", condition, err)
		}
		return nil
	}
	// begin returns after so many responses, of which the first is the schema.
	begin := func(ctx context.Context, sql string, responses int) (id string, stream results, err error) {
		id, stream = c.execute(ctx, sqlPlan(sql))
		for ; responses > 0 && err == nil; responses-- {
			_, err = stream.Recv()
		}
		return id, stream, err
	}
	ctx, vanish := context.WithCancel(c.ctx)
	defer vanish()
	switch i % 25 {
	case 0, 1:
		id, stream, err := begin(ctx, endless, 1)
		if err := errors.Join(err, c.interrupt(id)); err != nil {
			return err
		}
		_, err = readAll(stream)
		return expect(err, "OPERATION_CANCELED")
	case 2:
		_, _, err := begin(ctx, endless, 1)
		return err
	case 3:
		_, _, err := begin(ctx, manySQL, 2)
		return err
	case 4, 5:
		_, _, err := begin(ctx, join, 3) // It is read, and never released.
		return err
	case 6:
		id, _, err := begin(ctx, endless, 1)
		return errors.Join(err, c.release(id))
	case 7:
		_, err := c.sql("SELECT 1 DIV (id - 50) FROM range(100)")
		return expect(err, "DIVIDE_BY_ZERO")
	}
	got, err := c.sql(join)
	if err == nil && !slices.Equal(got, []int64{50}) {
		err = fmt.Errorf("got %v", got)
	}
	return err
}
