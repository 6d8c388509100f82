package shuffle

import (
	"slices"
	"sync"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/expr"
)

// spillFiles is how many files a store's writers share. Writes to one file take turns in the
// kernel, and a file for each writer would run out of descriptors.
const spillFiles = 4

// A Store is rows in partitions. It is written, by any number of writers, and then read, by any
// number of readers. Within a partition rows keep one order, in which each writer's are as it wrote them.
type Store struct {
	columns    []expr.Column
	layout     *rows.Layout
	partitions int
	account    *memory.Account
	space      *spill.Space

	// mu guards the rest while the store is written. It may be taken under a shard's lock, and never the reverse.
	mu       sync.Mutex
	shards   []*shard
	files    [spillFiles]*spill.File
	hasNulls []bool       // by column
	maxRow   int          // bytes
	absent   []absentRows // by partition; nil if all rows are here
	holds    int

	hasSmallPages bool
	sealedSizes   []Size // by partition; nil unless the chains may move to disk

	narrow    *rows.Layout // has room for all rows so far; nil unless KeepNarrow
	widenings int
}

// A Size is how much a part of a store holds, with narrow rows counted as whole ones.
type Size struct {
	Rows, Bytes int64
}

// Plus returns the sum of the sizes.
func (s Size) Plus(other Size) Size { return Size{s.Rows + other.Rows, s.Bytes + other.Bytes} }

// NewStore returns an empty store, which the caller must close. Its pages are charged to the account.
func NewStore(columns []expr.Column, partitions int, account *memory.Account, space *spill.Space) *Store {
	s := &Store{
		columns:    columns,
		layout:     rows.NewLayout(columns),
		partitions: partitions,
		account:    account,
		space:      space,
		hasNulls:   make([]bool, len(columns)),
	}
	account.Budget().AddReclaimer(s)
	return s
}

// Columns returns the columns of the rows.
func (s *Store) Columns() []expr.Column { return s.columns }

// Layout returns the layout of whole rows, which is how the rows of a store that is held lie in memory.
func (s *Store) Layout() *rows.Layout { return s.layout }

// Partitions returns the number of partitions.
func (s *Store) Partitions() int { return s.partitions }

// HasNulls says, once writing has finished, which columns may hold a NULL.
func (s *Store) HasNulls() []bool { return s.hasNulls }

// LargestRow returns, once writing has finished, the bytes of the largest row.
func (s *Store) LargestRow() int { return s.maxRow }

// Size returns, once writing has finished, what the partition holds.
func (s *Store) Size(partition int) Size {
	if s.sealedSizes != nil {
		return s.sealedSizes[partition]
	}
	var size Size
	if s.absent != nil {
		size = s.absent[partition].Size
	}
	for _, shard := range s.shards {
		size = size.Plus(shard.chains[partition].size)
	}
	return size
}

// Total returns, once writing has finished, what all partitions hold.
func (s *Store) Total() Size {
	var size Size
	for partition := range s.partitions {
		size = size.Plus(s.Size(partition))
	}
	return size
}

// Release frees the memory of a partition that nobody will read again.
func (s *Store) Release(partition int) {
	for _, shard := range s.shards {
		shard.release(partition)
	}
}

// Hold keeps the rows of a written store from spilling, so that their addresses stay valid, until release is called.
// It returns nil, and holds nothing, if some rows are on disk already or narrow.
// Holds may nest, but one goroutine must make and end them all.
func (s *Store) Hold() (release func()) {
	// Spilling is stopped first, or it could start just after the shards were looked at.
	budget := s.account.Budget()
	budget.RemoveReclaimer(s)
	s.holds++
	release = func() {
		s.holds--
		if s.holds == 0 {
			budget.AddReclaimer(s)
		}
	}
	for _, shard := range s.shards {
		if shard.file != nil || shard.layout != s.layout {
			release()
			return nil
		}
	}
	return release
}

// Reclaim implements memory.Reclaimer. It spills from the first shard that has pages or, if none has, chains.
func (s *Store) Reclaim(n int64) (bool, error) {
	s.mu.Lock()
	shards := slices.Clone(s.shards)
	isSealed := s.sealedSizes != nil
	s.mu.Unlock()

	for _, shard := range shards {
		freed, err := shard.spill(n)
		if freed || err != nil {
			return freed, err
		}
	}
	if !isSealed {
		return false, nil
	}
	for _, shard := range shards {
		freed, err := shard.spillChains()
		if freed || err != nil {
			return freed, err
		}
	}
	return false, nil
}

// Close frees all pages and files. No writer or reader may be running. It can be called again.
func (s *Store) Close() {
	s.account.Budget().RemoveReclaimer(s)
	for _, shard := range s.shards {
		shard.close()
	}
	memory.Free(s.account, s.sealedSizes)
	s.sealedSizes = nil
	for i, file := range s.files {
		file.Close()
		s.files[i] = nil
	}
}

// file returns the file that a shard spills to, which is made when it is first needed.
func (s *Store) file(shard int) (file *spill.File, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := shard % spillFiles
	if s.files[i] == nil {
		s.files[i], err = s.space.Create()
	}
	return s.files[i], err
}

// noteRows records which columns of some new rows may be NULL, and the size of the largest. The caller holds s.mu.
func (s *Store) noteRows(hasNulls []bool, largestRow int) {
	s.maxRow = max(s.maxRow, largestRow)
	for i, has := range hasNulls {
		s.hasNulls[i] = s.hasNulls[i] || has
	}
}
