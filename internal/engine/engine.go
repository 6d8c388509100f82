package engine

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/admission"
	"github.com/dovetail/dovetail/internal/engine/cache"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/warehouse"
)

// maxOpenSpillFiles leaves room for the files being read and written under macOS's default limit of 256.
const maxOpenSpillFiles = 96

// An Engine is a memory budget and a scratch folder, which its sessions share.
type Engine struct {
	options     Options
	budget      *memory.Budget
	admission   *admission.Queue
	scratch     string
	disk        spill.Disk
	stores      *storage.Clients
	catalog     *warehouse.Catalog
	keptRows    *cache.Store
	globalViews globalViews
	cluster     *clusterClient // nil without a cluster
	queries     atomic.Int64   // that have started
}

// New returns an engine, which the caller must close.
func New(o Options) (*Engine, error) {
	o = o.withDefaults()
	if o.Memory < schedule.MinMemory {
		return nil, sqlerr.MemoryBudgetTooSmall.New("a memory budget of %s is too small; the least that works is %dMB",
			memory.FormatSize(o.Memory), schedule.MinMemory>>20)
	}
	cluster, err := newClusterClient(o)
	if err != nil {
		return nil, err
	}
	if cluster != nil {
		o.Scratch = "" // That folder is the cluster's. The driver spills to its default one.
	}
	if storage.IsURL(o.Warehouse) || storage.IsURL(o.Scratch) {
		return nil, sqlerr.Unsupported("a URL as the warehouse or, without a master, as the scratch folder; " +
			"name a local folder, and give a table an s3:// LOCATION")
	}
	if o.Threads < 1 || o.Threads > MaxThreads {
		return nil, fmt.Errorf("the number of threads must be from 1 to %d, not %d", MaxThreads, o.Threads)
	}
	opened, err := warehouse.Open(cmp.Or(o.Warehouse, defaultWarehouse), o.Store, syntax.ParseType)
	if err != nil {
		return nil, err
	}
	scratch := cmp.Or(o.Scratch, defaultScratch())
	disk := o.Testing.Disk
	if disk == nil {
		folder := spill.Folder(scratch)
		folder.Sweep()
		disk = folder
	}
	return &Engine{
		options:     o,
		budget:      cmp.Or(o.Testing.Budget, memory.NewBudget(o.Memory)),
		admission:   admission.NewQueue(o.Memory),
		scratch:     scratch,
		disk:        spill.Limit(disk, maxOpenSpillFiles),
		stores:      storage.NewClients(o.Registry.Stores),
		catalog:     opened,
		keptRows:    cache.NewStore(scratch, o.Registry.Formats.Scratch()),
		globalViews: globalViews{views: viewSet{}},
		cluster:     cluster,
	}, nil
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

// Waiting returns how many statements are waiting for their turn.
func (e *Engine) Waiting() int { return e.admission.Waiting() }

// Close returns the memory that is kept for reuse. No query may be running.
func (e *Engine) Close() error {
	e.globalViews.close()
	if e.cluster != nil {
		e.cluster.close()
	}
	e.stores.Close()
	e.budget.Trim()
	if reserved := e.Reserved(); reserved != 0 {
		return fmt.Errorf("closed with %s still in use by a query", memory.FormatSize(reserved))
	}
	return nil
}
