package engine

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/sql/bind"
)

// maxStepBytes bounds what a session remembers for its DataFrames. A stock client never says that one is gone.
const maxStepBytes = 256 << 20

// Estimates of the memory that steps keep.
const (
	bytesPerStep  = 512
	bytesPerFile  = 256
	bytesPerValue = 128 // of an answer, or a part of a view's query
	// keptBytesPerByte makes the files of checkpoints count, so that those of forgotten views do not fill the disk.
	keptBytesPerByte = 32
)

// A stepTable finds the steps of a session's DataFrames by the ids that the client gave them.
type stepTable struct {
	growth atomic.Int64 // in bytes, since the steps were last weighed

	mu      sync.Mutex
	limit   int64
	clock   int64 // counts uses
	live    map[int64]*usedStep
	expired map[int64]uint64 // a bit for each id
}

type usedStep struct {
	*Step
	lastUsed int64
}

// Step returns the step with an id. At first sight it is made as by NewStep.
func (s *Session) Step(id int64, like *Step) (step *Step, isNew bool, err error) {
	table := &s.frames.steps
	table.mu.Lock()
	defer table.mu.Unlock()
	if table.growth.Load() > table.limit/8 {
		table.growth.Store(0)
		s.expireSteps()
	}
	if table.expired[id>>6]&(1<<(id&63)) != 0 {
		return nil, false, sqlerr.DataframeExpired.New("a DataFrame was not used for so long that the session has " +
			"forgotten its files, views and settings; make it again")
	}
	used := table.live[id]
	isNew = used == nil
	if isNew {
		used = &usedStep{Step: s.NewStep(like)}
		used.released = false
		table.live[id] = used
		table.growth.Add(bytesPerStep)
	}
	table.clock++
	used.lastUsed = table.clock
	return used.Step, isNew, nil
}

// ReleaseSteps forgets steps that the client will not send again.
func (s *Session) ReleaseSteps(ids ...int64) {
	table := &s.frames.steps
	table.mu.Lock()
	defer table.mu.Unlock()
	for _, id := range ids {
		s.dropStep(id)
	}
}

// ForgetSteps forgets all steps, for a new client that numbers its own from the start.
func (s *Session) ForgetSteps() {
	table := &s.frames.steps
	table.mu.Lock()
	defer table.mu.Unlock()
	for id := range table.live {
		s.dropStep(id)
	}
	clear(table.expired)
}

// dropStep needs the table's lock.
func (s *Session) dropStep(id int64) {
	if used := s.frames.steps.live[id]; used != nil {
		used.release(&s.engine.keeper)
		delete(s.frames.steps.live, id)
	}
}

// expireSteps brings the steps within their limit. Those that are large and long unused go first, so that a
// loop over large folders does not push out a small DataFrame from before it. It needs the table's lock.
func (s *Session) expireSteps() {
	table := &s.frames.steps
	weights := s.weighSteps()
	var total int64
	for _, weight := range weights {
		total += weight
	}
	if total <= table.limit {
		return
	}
	waste := func(id int64) float64 { return float64(weights[id]) * float64(table.clock-table.live[id].lastUsed) }
	order := slices.SortedFunc(maps.Keys(weights), func(a, b int64) int { return cmp.Compare(waste(b), waste(a)) })
	for _, id := range order {
		if total <= table.limit {
			return
		}
		total -= weights[id]
		s.dropStep(id)
		table.expired[id>>6] |= 1 << (id & 63)
	}
}

// weighSteps returns the bytes that each step keeps. A view that only steps still have is shared out among them.
func (s *Session) weighSteps() map[int64]int64 {
	weights := map[int64]int64{}
	readers := map[*bind.View][]int64{}
	holders := map[*keptRows][]int64{}
	for id, used := range s.frames.steps.live {
		used.mu.Lock()
		weights[id] = used.ownBytes()
		for _, view := range used.views {
			readers[view] = append(readers[view], id)
		}
		for _, rows := range used.holds {
			holders[rows] = append(holders[rows], id)
		}
		used.mu.Unlock()
	}
	share := func(bytes int64, ids []int64) {
		for _, id := range ids {
			weights[id] += bytes / int64(len(ids))
		}
	}
	for view, ids := range readers {
		if view != nil && !s.hasView(view) {
			share(viewBytes(view), ids)
		}
	}
	for rows, ids := range holders {
		if s.engine.keeper.holdersOf(rows) == len(ids) {
			share(rows.table.Bytes()/keptBytesPerByte, ids)
		}
	}
	return weights
}

// ownBytes needs the step's lock.
func (step *Step) ownBytes() int64 {
	bytes := bytesPerStep + len(step.columns)*bytesPerValue
	for _, l := range step.listings {
		_, files := l.contents()
		bytes += len(files) * bytesPerFile
	}
	for _, l := range step.tables {
		bytes += l.size() * bytesPerFile
	}
	for _, answer := range step.answers {
		bytes += len(answer.Rows) * len(answer.Fields) * bytesPerValue
	}
	return int64(bytes)
}

func viewBytes(view *bind.View) int64 {
	parts, files := view.Size()
	return int64(parts*bytesPerValue + files*bytesPerFile)
}
