package shuffle

import (
	"sort"
	"sync"
	"unsafe"

	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/exec/rows"
)

// A shard is the full pages that one writer wrote in one layout.
type shard struct {
	store  *Store
	index  int // in the store's shards
	layout *rows.Layout

	mu       sync.Mutex // guards the rest, with the chains and their pages
	chains   []chain    // by partition; nil once they are in the index
	resident int64      // bytes of pages in memory
	victim   int        // the partition that was spilled last
	file     *spill.File

	indexBlocks []spill.Extent // nil until the chains are spilled
}

// A chain is one writer's rows of one partition. The first spilledRows are on disk, the rest in pages.
type chain struct {
	size        Size
	pages       []*page
	spilledRows int64
	last        link // to the record of the newest extent on disk
}

// A page is rows of a chain in memory.
type page struct {
	data    []byte
	end     int64 // the number in its chain of the row after its last
	rows    int32
	readers int32 // that have pinned it
	dropped bool  // from its chain, so the last reader frees it
}

// Bookkeeping is charged too, so that many partitions or small pages cannot outgrow the budget.
const (
	chainOverhead = int64(unsafe.Sizeof(chain{}))
	pageOverhead  = 96
)

func (s *Store) newShard(layout *rows.Layout) (*shard, error) {
	if err := s.account.Reserve(int64(s.partitions) * chainOverhead); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	created := &shard{store: s, index: len(s.shards), layout: layout, chains: make([]chain, s.partitions)}
	s.shards = append(s.shards, created)
	return created, nil
}

func (s *Store) allocPage(n int) ([]byte, error) {
	if err := s.account.Reserve(pageOverhead); err != nil {
		return nil, err
	}
	data, err := s.account.Alloc(n)
	if err != nil {
		s.account.Release(pageOverhead)
	}
	return data, err
}

func (s *Store) freePage(data []byte) {
	s.account.Free(data)
	s.account.Release(pageOverhead)
}

// A fullPage is a page on its way from a writer to its shard.
type fullPage struct {
	partition int
	data      []byte
	rows      int32
}

// add appends each page to its partition's chain.
func (s *shard) add(pages []fullPage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Sizes count narrow rows as whole ones, so that no plan depends on how rows happen to be stored.
	savedPerRow := int64(s.store.layout.Width() - s.layout.Width())
	for _, p := range pages {
		c := &s.chains[p.partition]
		c.size.Rows += int64(p.rows)
		c.size.Bytes += int64(len(p.data)) + int64(p.rows)*savedPerRow
		c.pages = append(c.pages, &page{data: p.data, rows: p.rows, end: c.size.Rows})
		s.resident += int64(cap(p.data))
	}
}

// pin returns the page that holds a row of a partition, or nil if the row is on disk.
// The page stays in memory until unpin.
func (s *shard) pin(partition int, row int64) *page {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.chains == nil || row < s.chains[partition].spilledRows {
		return nil
	}
	c := &s.chains[partition]
	p := c.pages[sort.Search(len(c.pages), func(i int) bool { return c.pages[i].end > row })]
	p.readers++
	return p
}

func (s *shard) unpin(p *page) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.readers--
	if p.readers == 0 && p.dropped {
		s.store.freePage(p.data)
	}
}

func (s *shard) release(partition int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.chains != nil {
		s.dropPages(&s.chains[partition])
	}
}

// dropPages frees a chain's pages, or leaves that to the readers that have them pinned. The caller holds s.mu.
func (s *shard) dropPages(c *chain) {
	for _, p := range c.pages {
		s.resident -= int64(cap(p.data))
		p.dropped = true
		if p.readers == 0 {
			s.store.freePage(p.data)
		}
	}
	c.pages = nil
}

func (s *shard) close() {
	for partition := range s.chains {
		s.release(partition)
	}
	s.dropChains()
}

func (s *shard) dropChains() {
	s.store.account.Release(int64(len(s.chains)) * chainOverhead)
	s.chains = nil
}
