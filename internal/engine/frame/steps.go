package frame

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/sql/bind"
)

// defaultLimit bounds what a session remembers for its DataFrames. A stock client never says that one is gone.
const defaultLimit = 256 << 20

// Estimates of the memory that steps keep.
const (
	bytesPerStep  = 512
	bytesPerFile  = 256
	bytesPerValue = 128 // of an answer, or a part of a view's query
	// diskBytesPerByte makes the files of checkpoints count, so that those of forgotten views do not fill the disk.
	diskBytesPerByte = 32
)

// growth counts the bytes that a session's steps have gained since they were last weighed, which is too slow to do at
// each call.
type growth struct{ bytes atomic.Int64 }

func (g *growth) add(bytes int) { g.bytes.Add(int64(bytes)) }

// Steps has the steps of one session's DataFrames. When they pass its limit some expire, and using one of those is an
// error: making it again in silence would change what its DataFrame means.
type Steps struct {
	Refreshes Refreshes

	growth    *growth // apart, since a global view's steps outlive their session
	isDefined func(*bind.View) bool

	// mu guards the fields below. The functions that a session gives to NewSteps and Find are called under it.
	mu      sync.Mutex
	limit   int64
	clock   int64 // counts uses
	live    map[int64]*usedStep
	expired bitSet
}

type usedStep struct {
	*Step
	lastUsed int64
}

// A bitSet is a set of ids that mostly lie close together.
type bitSet map[int64]uint64

func (b bitSet) add(id int64) { b[id>>6] |= 1 << (id & 63) }

func (b bitSet) has(id int64) bool { return b[id>>6]&(1<<(id&63)) != 0 }

// NewSteps returns those of a new session. isDefined reports whether a temporary view still has its name there.
func NewSteps(isDefined func(*bind.View) bool) *Steps {
	s := &Steps{
		growth:    &growth{},
		isDefined: isDefined,
		limit:     defaultLimit,
		live:      map[int64]*usedStep{},
		expired:   bitSet{},
	}
	s.Refreshes.growth = s.growth
	return s
}

// SetLimit changes how many bytes the steps may keep.
func (s *Steps) SetLimit(bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limit = bytes
}

// New returns a step that has no id. It never expires, and keeps no checkpoint from being released.
func (s *Steps) New(state *State) *Step {
	return &Step{state: state, seed: rand.Uint64(), growth: s.growth}
}

// Find returns the step with an id. At first sight it is made with what state returns.
func (s *Steps) Find(id int64, state func() *State) (step *Step, isNew bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.growth.bytes.Load() > s.limit/8 {
		s.growth.bytes.Store(0)
		s.expire()
	}
	if s.expired.has(id) {
		return nil, false, sqlerr.DataframeExpired.New("a DataFrame was not used for so long that the session has " +
			"forgotten its files, views and settings; make it again")
	}
	used, isKnown := s.live[id]
	if !isKnown {
		used = &usedStep{Step: s.New(state())}
		used.takesHolds = true
		s.live[id] = used
		s.growth.add(bytesPerStep)
	}
	s.clock++
	used.lastUsed = s.clock
	return used.Step, !isKnown, nil
}

// Release forgets steps that the client will not send again.
func (s *Steps) Release(ids ...int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range ids {
		s.drop(id)
	}
}

// Clear forgets all steps, and which have expired.
func (s *Steps) Clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id := range s.live {
		s.drop(id)
	}
	clear(s.expired)
}

// ViewDropped notes that a temporary view has lost its name, so that only steps may still keep it in memory.
// It takes no lock.
func (s *Steps) ViewDropped(view *bind.View) { s.growth.add(viewBytes(view)) }

// drop forgets a step. The caller has the lock.
func (s *Steps) drop(id int64) {
	if used := s.live[id]; used != nil {
		used.release()
		delete(s.live, id)
	}
}

// expire brings the steps within their limit. Those that are large and long unused go first, so that a loop over
// large folders does not push out a small DataFrame from before it. The caller has the lock.
func (s *Steps) expire() {
	weights := s.weigh()
	var total int64
	for _, weight := range weights {
		total += weight
	}
	if total <= s.limit {
		return
	}
	waste := func(id int64) float64 { return float64(weights[id]) * float64(s.clock-s.live[id].lastUsed) }
	order := slices.SortedFunc(maps.Keys(weights), func(a, b int64) int { return cmp.Compare(waste(b), waste(a)) })
	for _, id := range order {
		if total <= s.limit {
			return
		}
		total -= weights[id]
		s.drop(id)
		s.expired.add(id)
	}
}

// weigh returns the bytes that each step keeps. A view or a checkpoint that only steps still have is shared out among
// them. The caller has the lock.
func (s *Steps) weigh() map[int64]int64 {
	weights := map[int64]int64{}
	readers := map[*bind.View][]int64{}
	holders := map[Hold][]int64{}
	for id, used := range s.live {
		used.mu.Lock()
		weights[id] = used.ownBytes()
		for _, view := range used.views {
			readers[view] = append(readers[view], id)
		}
		for _, hold := range used.holds {
			holders[hold] = append(holders[hold], id)
		}
		used.mu.Unlock()
	}
	share := func(bytes int64, ids []int64) {
		for _, id := range ids {
			weights[id] += bytes / int64(len(ids))
		}
	}
	for view, ids := range readers {
		if view != nil && !s.isDefined(view) {
			share(int64(viewBytes(view)), ids)
		}
	}
	for hold, ids := range holders {
		if hold.Holders() == len(ids) {
			share(hold.Bytes()/diskBytesPerByte, ids)
		}
	}
	return weights
}

// ownBytes estimates the memory that the step shares with nothing. The caller has the step's lock.
func (s *Step) ownBytes() int64 {
	bytes := bytesPerStep + len(s.columns)*bytesPerValue
	for _, listing := range s.files {
		bytes += listing.size() * bytesPerFile
	}
	for _, listing := range s.tables {
		bytes += listing.size() * bytesPerFile
	}
	for _, answer := range s.answers {
		bytes += len(answer.Rows) * len(answer.Fields) * bytesPerValue
	}
	return int64(bytes)
}

func viewBytes(view *bind.View) int {
	parts, files := view.Size()
	return parts*bytesPerValue + files*bytesPerFile
}
