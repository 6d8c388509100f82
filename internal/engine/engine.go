// Package engine joins the parts: it takes a statement from its text to its rows.
package engine

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/warehouse"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Options are an engine's resources. The zero value of each is a sound default.
type Options struct {
	Memory    int64
	Threads   int
	Warehouse string
	Scratch   string
	// Master is the connection string of a Spark cluster, whose executors run the program at Worker and share Scratch.
	Master, Worker string
	Store          storage.FileSystem
	Registry       *Registry
	Testing        Testing
}

// Testing makes rare paths common.
type Testing struct {
	BatchRows    int
	ConstantHash bool
	// LargeTables lays every join table out as one past the cache.
	LargeTables bool
	// Share replaces the memory that each operator has for what grows with the data.
	Share int64
	// Plan steers the choice of joins.
	Plan physical.Forced
	// Disk replaces the scratch folder.
	Disk spill.Disk
	// Budget replaces the engine's own. Plans are still made for Options.Memory.
	Budget *memory.Budget
	// Lease replaces how long a commit to an object store may be silent.
	Lease time.Duration
	// Runner replaces Spark, and MaxFanIn the point from which an exchange's files are merged.
	Runner   schedule.Runner
	MaxFanIn int
}

// MaxThreads is far past the cores of any machine.
const MaxThreads = 4096

// maxOpenSpillFiles leaves room for the files being read and written under macOS's default limit of 256.
const maxOpenSpillFiles = 96

// An Engine is a memory budget and a scratch folder, which its sessions share.
type Engine struct {
	options   Options
	budget    *memory.Budget
	disk      spill.Disk
	stores    *storage.Clients
	scratch   string
	catalog   *warehouse.Catalog
	admission *admission
	keeper    keeper
	global    globalViews
	link      *link        // nil without a cluster
	queries   atomic.Int64 // that have started
}

// New returns an engine, which the caller must close.
func New(o Options) (*Engine, error) {
	o.Memory, o.Threads = cmp.Or(o.Memory, defaultMemory()), cmp.Or(o.Threads, runtime.GOMAXPROCS(0))
	o.Testing.BatchRows = cmp.Or(o.Testing.BatchRows, vector.BatchRows)
	if o.Registry == nil {
		o.Registry = Builtins()
	}
	if o.Store == nil {
		o.Store = storage.Local{}
	}
	if o.Memory < schedule.MinMemory {
		return nil, sqlerr.MemoryBudgetTooSmall.New("a memory budget of %s is too small; the least that works is %dMB",
			memory.FormatSize(o.Memory), schedule.MinMemory>>20)
	}
	link, err := newLink(&o)
	if err != nil {
		return nil, err
	}
	if storage.IsURL(o.Warehouse) || storage.IsURL(o.Scratch) {
		return nil, sqlerr.Unsupported("a URL as the warehouse or, without a master, as the scratch folder; name a local folder, and give a table an s3:// LOCATION")
	}
	if o.Threads < 1 || o.Threads > MaxThreads {
		return nil, fmt.Errorf("the number of threads must be from 1 to %d, not %d", MaxThreads, o.Threads)
	}
	e := &Engine{options: o, budget: cmp.Or(o.Testing.Budget, memory.NewBudget(o.Memory)), disk: o.Testing.Disk, link: link, admission: newAdmission(o.Memory)}
	e.stores = storage.NewClients(o.Registry.Stores)
	e.global.views = map[string]globalView{}
	if e.catalog, err = warehouse.Open(cmp.Or(o.Warehouse, defaultWarehouse), o.Store, syntax.ParseType); err != nil {
		return nil, err
	}
	if e.scratch = cmp.Or(o.Scratch, defaultScratch()); e.disk == nil {
		folder := spill.Folder(e.scratch)
		folder.Sweep()
		e.disk = folder
	}
	e.disk = spill.Limit(e.disk, maxOpenSpillFiles)
	return e, nil
}

const defaultWarehouse = "dovetail-warehouse"

// defaultMemory leaves room for the system's cache of the files being read.
func defaultMemory() int64 {
	const fallback = 1 << 30
	limit, err := memlimit.FromSystem()
	if err != nil {
		return fallback
	}
	if container, err := memlimit.FromCgroup(); err == nil {
		limit = min(limit, container)
	}
	return max(int64(limit/2), schedule.MinMemory)
}

// defaultScratch avoids the temporary folder where it can, because that is often memory.
func defaultScratch() string {
	if cache, err := os.UserCacheDir(); err == nil {
		return filepath.Join(cache, "dovetail", "scratch")
	}
	return os.TempDir()
}

// Memory returns the size of the budget.
func (e *Engine) Memory() int64 { return e.options.Memory }

// FileSystem returns where the engine's paths are that are not URLs.
func (e *Engine) FileSystem() storage.FileSystem { return e.options.Store }

// ScratchDir returns the local folder for temporary files, which need not exist yet.
func (e *Engine) ScratchDir() string { return e.scratch }

// Scratch returns a new space for temporary files.
func (e *Engine) Scratch() *spill.Space { return spill.NewSpace(e.disk) }

// Reserved returns the bytes of the budget that are in use, which is none between queries.
func (e *Engine) Reserved() int64 { return e.budget.Used() }

// Close returns the memory that is kept for reuse. No query may be running.
func (e *Engine) Close() error {
	for _, name := range e.globalViewNames() {
		e.dropGlobalView(name)
	}
	e.link.close()
	e.stores.Close()
	e.budget.Trim()
	if reserved := e.Reserved(); reserved != 0 {
		return fmt.Errorf("closed with %s still in use by a query", memory.FormatSize(reserved))
	}
	return nil
}
