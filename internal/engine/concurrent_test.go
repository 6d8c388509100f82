package engine_test

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/storage/s3/s3test"
)

var (
	workloadSeed   = flag.Uint64("workload-seed", 1, "the seed of the concurrent writers")
	workloadWrites = flag.Int("workload-writes", 25, "how many writes each of them makes")
)

// The table's six partitions form three zones. A write has the same number of rows, in several files,
// in each of its zones.
const (
	zoneOfPartition = "CASE WHEN p < 3 THEN 0 WHEN p = 3 THEN 1 ELSE 2 END"
	zones           = 3
	rowsInZone      = 12
)

// A batch is one write, with the ticks of a clock between which it ran.
type batch struct {
	zones      []int
	overwrites bool
	start, end int64 // the end is 0 while it runs
	succeeded  bool
	failed     bool // with an error that says so. If neither, it was killed.
}

// A history is what all the processes have done to one table.
type history struct {
	t         *testing.T
	warehouse string
	location  string // "" for a managed table
	clock     atomic.Int64

	mu      sync.Mutex
	batches []*batch // by id
}

// rowsOf returns a query of a batch's rows.
func rowsOf(id int, inZones []int, columns string) string {
	var parts []string
	for _, zone := range inZones {
		p := []string{"id % 3", "3", "4 + id % 2"}[zone]
		parts = append(parts, fmt.Sprintf("SELECT %d AS batch, id, int(%s) AS p FROM range(%d)", id, p, rowsInZone))
	}
	return fmt.Sprintf("SELECT /*+ REPARTITION(3, id) */ %s FROM (%s)", columns, strings.Join(parts, " UNION ALL "))
}

// begin picks a write and notes its start.
func (h *history) begin(random *rand.Rand) (*batch, string) {
	b := &batch{overwrites: true}
	statement, columns := "INSERT OVERWRITE t", "batch, id, p"
	switch kind := random.IntN(12); {
	case kind < 6:
		b.zones = [][]int{{0}, {0}, {0, 1, 2}}[kind%3]
		b.overwrites = false
		statement = "INSERT INTO t"
	case kind < 8 && h.location != "":
		b.zones = []int{1}
		statement, columns = "INSERT OVERWRITE DIRECTORY '"+h.location+"/p=3' USING parquet", "batch, id"
	case kind < 10:
		b.zones = []int{1}
		statement, columns = "INSERT OVERWRITE t PARTITION (p = 3)", "batch, id"
	case kind < 11:
		b.zones = []int{1, 2}
		statement = "INSERT OVERWRITE dynamic"
		if h.location == "" {
			statement = "INSERT OVERWRITE t"
		}
	default:
		b.zones = []int{0, 1, 2}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	b.start = h.clock.Add(1)
	h.batches = append(h.batches, b)
	return b, statement + " " + rowsOf(len(h.batches)-1, b.zones, columns)
}

// write makes writes in a process, which it kills during some of them.
func (h *history) write(random *rand.Rand) (kills int) {
	var p *process
	took := time.Millisecond
	for range *workloadWrites {
		if p == nil {
			var err error
			if p, err = startProcess(h.t, h.warehouse); err != nil {
				h.t.Error(err)
				return kills
			}
			p.ask("SELECT 1")
		}
		b, sql := h.begin(random)
		isDoomed := random.IntN(4) == 0
		if isDoomed {
			time.AfterFunc(time.Duration(random.Float64()*float64(took)), p.kill)
		}
		start := time.Now()
		a, answered := p.ask(sql)
		if isDoomed {
			p.stop()
			p = nil
		} else {
			took = (took + time.Since(start)) / 2
		}
		if !answered {
			kills++
		}
		// On a busy machine a live writer can outlast the tests' short lease.
		if !answered && !isDoomed || a.Error != "" && !strings.HasPrefix(h.location, "s3:") {
			h.t.Errorf("%s: %s", sql, a.Error)
		}
		h.mu.Lock()
		b.end = h.clock.Add(1)
		b.succeeded = answered && a.Error == ""
		b.failed = a.Error != "" && a.Condition != "COMMIT_STATE_UNKNOWN"
		h.mu.Unlock()
	}
	if p != nil {
		p.stop()
	}
	return kills
}

// read checks one query against the history, and reports whether it gave rows.
func (h *history) read(p *process) bool {
	start := h.clock.Add(1)
	a, _ := p.ask("SELECT " + zoneOfPartition + ", batch, count(*) FROM t GROUP BY ALL")
	end := h.clock.Add(1)
	if a.Error != "" {
		// A query on an external table fails if its files are replaced while it runs.
		if h.location == "" || a.Condition != "FAILED_READ_FILE" {
			h.t.Error(a.Error)
		}
		return false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	var seen [zones][]*batch
	for _, row := range a.Rows {
		var zone, id, rows int
		if _, err := fmt.Sscan(row, &zone, &id, &rows); err != nil || rows != rowsInZone || h.batches[id].failed {
			h.t.Errorf("a reader saw half a write, or one that failed: %q of %+v (%v)", row, *h.batches[id], err)
		}
		seen[zone] = append(seen[zone], h.batches[id])
	}
	for zone := range zones {
		h.checkZone(zone, seen, start, end)
	}
	return true
}

func (h *history) checkZone(zone int, seen [zones][]*batch, start, end int64) {
	overwritesSeen := 0
	for id, b := range h.batches {
		if !slices.Contains(b.zones, zone) {
			continue
		}
		mayBeReplaced, isReplaced := false, false
		for _, other := range h.batches {
			if other != b && other.overwrites && !other.failed && slices.Contains(other.zones, zone) {
				mayBeReplaced = mayBeReplaced || other.start < end && (other.end == 0 || other.end > b.start)
				isReplaced = isReplaced || other.succeeded && b.succeeded && b.end < other.start && other.end < start
			}
		}
		isSeen := slices.Contains(seen[zone], b)
		isSeenElsewhere := slices.Contains(slices.Concat(seen[:]...), b)
		isDue := b.succeeded && b.end < start || isSeenElsewhere
		if isSeen && isReplaced || !isSeen && isDue && !mayBeReplaced {
			h.t.Errorf("zone %d, read from %d to %d: batch %d, %+v, is there: %t", zone, start, end, id, *b, isSeen)
		}
		if isSeen && b.overwrites {
			overwritesSeen++
		}
	}
	if overwritesSeen != 1 {
		h.t.Errorf("zone %d has the rows of %d overwrites", zone, overwritesSeen)
	}
}

func TestProcessesThatWriteReadAndAreKilled(t *testing.T) {
	for _, kind := range []string{"managed", "folder", "s3"} {
		t.Run(kind, func(t *testing.T) {
			root := t.TempDir()
			h := &history{t: t, warehouse: root + "/w"}
			folder, files := root+"/w/t", func() []string { return filesUnder(t, root+"/w/t/") }
			switch kind {
			case "folder":
				h.location = root + "/t"
				folder, files = h.location, func() []string { return filesUnder(t, h.location) }
			case "s3":
				h.location = bucketURL + "t"
				folder, files = "", s3test.Start(t).Keys
			}
			c := connect(t, engine.Options{Warehouse: h.warehouse})
			h.create(c)
			modes := map[string]fs.FileMode{"": 0o750, "p=0": 0o700, "p=3": 0o710}
			for name, mode := range modes {
				if folder != "" {
					noError(t, os.Chmod(filepath.Join(folder, name), mode))
				}
			}

			h.runAll()

			c.run("INSERT OVERWRITE t " + rowsOf(0, []int{0, 1, 2}, "batch, id, p"))
			for _, path := range files() {
				name := filepath.Base(path)
				if !strings.HasPrefix(name, "part-") && name != "_SUCCESS" && name != "_table.json" {
					t.Errorf("%s is left", path)
				}
			}
			if folder != "" {
				checkModes(t, folder, modes)
			}
		})
	}
}

func (h *history) create(c *client) {
	const dynamic = "OPTIONS (partitionOverwriteMode 'dynamic')"
	all := []int{0, 1, 2}
	h.batches = []*batch{{zones: all, overwrites: true, start: h.clock.Add(1), end: h.clock.Add(1), succeeded: true}}
	if h.location == "" {
		c.run("CREATE TABLE t " + dynamic + " PARTITIONED BY (p) AS " + rowsOf(0, all, "batch, id, p"))
		return
	}
	c.run("CREATE TABLE t PARTITIONED BY (p) LOCATION '" + h.location + "' AS " + rowsOf(0, all, "batch, id, p"))
	c.run("CREATE TABLE dynamic " + dynamic + " LOCATION '" + h.location + "'")
}

// runAll reads for as long as three processes write, and once more.
func (h *history) runAll() {
	var kills atomic.Int64
	var writers sync.WaitGroup
	for i := range uint64(3) {
		writers.Go(func() { kills.Add(int64(h.write(rand.New(rand.NewPCG(*workloadSeed, i))))) })
	}
	var done atomic.Bool
	go func() {
		writers.Wait()
		done.Store(true)
	}()
	reader, err := startProcess(h.t, h.warehouse)
	noError(h.t, err)
	defer reader.stop()
	reads := 0
	for !done.Load() {
		if h.read(reader) {
			reads++
		}
	}
	if !h.read(reader) || reads == 0 || kills.Load() == 0 {
		h.t.Errorf("%d reads gave rows, with %d kills, and the last must", reads, kills.Load())
	}
	h.t.Logf("%d writes, %d kills, %d reads", len(h.batches), kills.Load(), reads)
}

func filesUnder(t *testing.T, dir string) (paths []string) {
	noError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// checkModes fails unless the subfolders have their modes, and no data file is more open than its folder.
func checkModes(t *testing.T, root string, modes map[string]fs.FileMode) {
	t.Helper()
	modeOf := func(path string) fs.FileMode {
		info, err := os.Stat(path)
		noError(t, err)
		return info.Mode().Perm()
	}
	for name, want := range modes {
		if got := modeOf(filepath.Join(root, name)); got != want {
			t.Errorf("%s/%s has the mode %v, want %v", root, name, got, want)
		}
	}
	for _, path := range dataFiles(t, root+"/") {
		if modeOf(path)&^modeOf(filepath.Dir(path)) != 0 {
			t.Errorf("%s has the mode %v", path, modeOf(path))
		}
	}
}
