package engine

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/run/cluster/driver"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Options are an engine's resources. The zero value of each is a sound default.
type Options struct {
	Memory    int64
	Threads   int
	Warehouse string
	Scratch   string
	// Master is the connection string of a Spark cluster. Its executors run the program at Worker, and share Scratch.
	Master   string
	Worker   string
	Store    storage.FileSystem
	Registry *Registry
	Testing  Testing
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
	// ValidatePlans has the optimizer check the plan after each of its rules.
	ValidatePlans bool
	// Disk replaces the scratch folder.
	Disk spill.Disk
	// Budget replaces the engine's own. Plans are still made for Options.Memory.
	Budget *memory.Budget
	// Lease replaces how long a commit to an object store may be silent.
	Lease time.Duration
	// Runner replaces Spark, and MaxFanIn the point from which an exchange's files are merged.
	Runner   driver.Runner
	MaxFanIn int
}

// MaxThreads is far past the cores of any machine.
const MaxThreads = 4096

const defaultWarehouse = "dovetail-warehouse"

// withDefaults fills in all but the two folders, since it matters later whether the user has named those.
func (o Options) withDefaults() Options {
	if o.Memory == 0 {
		o.Memory = defaultMemory()
	}
	o.Threads = cmp.Or(o.Threads, runtime.GOMAXPROCS(0))
	o.Testing.BatchRows = cmp.Or(o.Testing.BatchRows, vector.BatchRows)
	if o.Registry == nil {
		o.Registry = Builtins()
	}
	if o.Store == nil {
		o.Store = storage.Local{}
	}
	return o
}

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
	if dir, err := os.UserCacheDir(); err == nil {
		return filepath.Join(dir, "dovetail", "scratch")
	}
	return os.TempDir()
}
