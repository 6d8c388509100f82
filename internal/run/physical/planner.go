package physical

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/estimate"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// Config is what a plan is made for.
type Config struct {
	settings.Values
	Memory  int64
	Threads int
	// OnCluster says that each of the threads is a process with that much memory of its own.
	OnCluster bool
	// Collected says that the result is delivered in order to one consumer, not written as files.
	Collected bool
	Forced    Forced
}

// Forced makes rare plans common, for tests.
type Forced struct {
	Hints       [2]string // for the sides of each join that has no hint of its own
	TableMemory int64
}

func (c Config) isAuto() bool { return c.Planner == settings.PlannerAuto }

// TableMemory is the most that the shared tables of one stage may hold.
func (c Config) TableMemory() int64 { return cmp.Or(c.Forced.TableMemory, c.Memory*2/5) }

// Sizes that the auto planner derives its defaults from.
const (
	// sharedTableBytes is about where one table for all workers starts to miss the cache so often that
	// partitioning both sides is as fast, if they are of like size.
	sharedTableBytes = 32 << 20
	// lopsidedRatio is how much larger a probe side must be for sparing its exchange to pay regardless.
	lopsidedRatio = 6
	// missBytes is how much can pass through an exchange in the time of a cache miss, when many overlap.
	missBytes = 10
	// partitionBytes keeps the table of a partition, with its index, in a core's second-level cache.
	partitionBytes = 320 << 10
	// maxAutoPartitions is where the pages being filled start to leave that cache.
	maxAutoPartitions = 2048
	// minPageBytes is the page that each partition should be able to have on every worker.
	minPageBytes = 16 << 10
	// partitionsInShare times a partition's bytes is about the memory that a worker needs to join it whole.
	partitionsInShare = 32
)

// MaxPartitions is the most partitions that an exchange or a range may have.
const MaxPartitions = 1 << 20

// broadcastLimit returns the most bytes that are broadcast of a side with rows like these, given the other side.
// It is -1 if broadcasts are off.
func (c Config) broadcastLimit(side, other estimate.Size, returnsPairs bool) float64 {
	if c.BroadcastThreshold.Fixed {
		return float64(c.BroadcastThreshold.Value)
	}
	rowBytes := max(side.Bytes, 1) / max(side.Rows, 1)
	pays := max(sharedTableBytes, other.Bytes/lopsidedRatio)
	if !c.OnCluster { // There, each task builds the table again.
		// Sparing the other side its exchange costs a miss for each of its rows, another to fetch
		// that row's pair, and two for each row that is built.
		misses := other.Rows
		if returnsPairs {
			misses *= 2
		}
		pays = max(pays, (other.Bytes/missBytes-misses)/2*rowBytes)
	}
	// A table and its index take about three times the bytes of narrow rows, and little more than those of wide ones.
	growth := min(3, 1.25+join.IndexBytesPerRow/rowBytes)
	return min(pays, float64(c.TableMemory())/growth)
}

// partitions returns how many partitions an exchange gets if each is to hold a share of the given bytes.
func (c Config) partitions(bytes float64) int {
	if a := c.Adaptive; a.Enabled && a.Coalesce && a.InitialPartitions.Fixed {
		return a.InitialPartitions.Value
	}
	threads := c.Threads // that share the memory
	most := float64(maxAutoPartitions)
	if c.OnCluster { // A task loads its partitions whole, so each must be a small part of its memory.
		threads = c.Cluster.TaskThreads
		most = max(most, bytes/float64(c.Memory/8))
	}
	affordable := float64(c.Memory / 4 / int64(threads) / minPageBytes)
	// Pages of half that size cost less than splitting every partition again because its table does not fit.
	needed := bytes / float64(c.Memory/int64(threads)/partitionsInShare)
	affordable = min(max(affordable, needed), 2*affordable)
	wanted := max(min(bytes/partitionBytes, most, affordable), float64(8*c.Threads))
	return c.ShufflePartitions.Or(1 << bits.Len(uint(wanted)-1)) // the power of two at or above it
}

// A Planner holds the plan of one query as it runs. It is for one goroutine.
type Planner struct {
	config Config
	model  estimate.Model
	scans  *estimate.Scans
	ids    *expr.IDs

	root, initial *Node
	unsettled     *Node        // the root before the running stage was settled
	overflowed    map[int]bool // joins whose tables outgrew their measured rows, by ID
	lastID        int
	identities    identities
	recursions    map[int]recursion         // that have not ended, by the ID of their Union
	lastLevels    map[expr.ColumnID]*Output // of those whose step is being lowered
	limited       map[*plan.Recursion]int64
	shared        map[int]*Output // the rows of each plan.Shared that has run
	warnings      []string
	changes       []string
	err           error
}

// NewPlanner plans the optimized logical plan.
func NewPlanner(
	logical plan.Node, config Config, model estimate.Model, scans *estimate.Scans, ids *expr.IDs,
) (*Planner, error) {
	p := &Planner{
		config:     config,
		model:      model,
		scans:      scans,
		ids:        ids,
		overflowed: map[int]bool{},
		recursions: map[int]recursion{},
		limited:    map[*plan.Recursion]int64{},
		shared:     map[int]*Output{},
	}
	p.root = p.require(p.lowerRoot(plan.Transform(logical, normalizeKeys)))
	p.initial = p.root
	if config.ReuseExchanges && p.PendingStages() > 1 {
		// Identities are kept by ID, so taking them now keeps twins equal however each adapts later.
		p.identities.of(p.root)
	}
	p.checkPartitionCounts()
	if err := scans.Err(); err != nil {
		return nil, err
	}
	return p, p.err
}

func (p *Planner) checkPartitionCounts() {
	p.root.Walk(func(n *Node) bool {
		_, isRange := n.Op.(*Range)
		if count := n.Partitioning.Count; (isRange || n.IsExchange()) && count > MaxPartitions {
			p.fail(sqlerr.TooManyPartitions.New("%d partitions were asked for; the limit is %d", count, MaxPartitions))
		}
		return true
	})
}

// Err returns why the plan cannot go on, after a stage has finished.
func (p *Planner) Err() error { return cmp.Or(p.err, p.scans.Err()) }

// Root returns the plan as it now stands.
func (p *Planner) Root() *Node { return p.root }

// Config returns what the plan was made for.
func (p *Planner) Config() Config { return p.config }

// Warnings returns what the user asked for and did not get.
func (p *Planner) Warnings() []string { return p.warnings }

func (p *Planner) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

// fail keeps the first error that it is given. Nil is none.
func (p *Planner) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// node returns a new node with the estimate of its first input.
func (p *Planner) node(op Op, inputs ...*Node) *Node {
	p.lastID++
	n := &Node{ID: p.lastID}
	if len(inputs) > 0 {
		n.Estimate = inputs[0].Estimate
	}
	return n.with(op, inputs...)
}

func (p *Planner) noteChange(format string, args ...any) {
	p.changes = append(p.changes, fmt.Sprintf(format, args...))
}

func formatBytes(bytes float64) string { return memory.FormatSize(int64(min(bytes, math.MaxInt64/2))) }
