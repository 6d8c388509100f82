// Package shuffle holds rows by partition, between the stage that writes them and those that read them.
//
// Rows stay in memory pages for as long as the budget has room. When anyone runs short, full
// pages move to disk, so a store never stands in the way of an operator's working memory.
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

	mu       sync.Mutex
	shards   []*shard
	files    [spillFiles]*spill.File
	hasNulls []bool
	maxRow   int
	absent   []absence // by partition; nil if all rows are here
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
		columns: columns, layout: rows.NewLayout(columns), partitions: partitions, account: account, space: space,
		hasNulls: make([]bool, len(columns)),
	}
	account.Budget().AddReclaimer(s)
	return s
}

// Columns returns the columns of the rows.
func (s *Store) Columns() []expr.Column { return s.columns }

// Layout returns that of whole rows, which is how those of a store that is held lie in memory.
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

// Hold keeps the rows of a written store where they are until letGo is called, which is nil if some are on disk or narrow.
// Holds may nest, but one goroutine must make and end them all.
func (s *Store) Hold() (letGo func()) {
	budget := s.account.Budget()
	budget.RemoveReclaimer(s)
	s.holds++
	letGo = func() {
		if s.holds--; s.holds == 0 {
			budget.AddReclaimer(s)
		}
	}
	if slices.ContainsFunc(s.shards, func(s *shard) bool { return s.file != nil || s.layout != s.store.layout }) {
		letGo()
		return nil
	}
	return letGo
}

// Reclaim implements memory.Reclaimer.
func (s *Store) Reclaim(n int64) (bool, error) {
	s.mu.Lock()
	shards, isSealed := slices.Clone(s.shards), s.sealedSizes != nil
	s.mu.Unlock()
	for _, shard := range shards {
		if freed, err := shard.spill(n); freed || err != nil {
			return freed, err
		}
	}
	for i := 0; isSealed && i < len(shards); i++ {
		if freed, err := shards[i].spillChains(); freed || err != nil {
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

func (s *Store) file(shard int) (*spill.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	if s.files[shard%spillFiles] == nil {
		s.files[shard%spillFiles], err = s.space.Create()
	}
	return s.files[shard%spillFiles], err
}
