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
	index  int
	layout *rows.Layout

	mu       sync.Mutex
	chains   []chain // by partition; nil once they are in the index
	resident int64   // bytes of pages
	victim   int     // the partition that was spilled last
	file     *spill.File

	indexBlocks []spill.Extent
}

// A chain is one writer's rows of one partition. The first spilledRows are on disk, the rest in pages.
type chain struct {
	size        Size
	pages       []*page
	spilledRows int64
	last        link // the newest extent on disk
}

type page struct {
	data    []byte
	end     int64 // the number in its chain of the row after its last
	rows    int32
	readers int32
	dropped bool // the last reader frees it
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

func (s *shard) add(pages []fullPage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	spared := int64(s.store.layout.Width() - s.layout.Width())
	for _, p := range pages {
		c := &s.chains[p.partition]
		c.size = c.size.Plus(Size{int64(p.rows), int64(len(p.data)) + int64(p.rows)*spared})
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
	if p.readers--; p.readers == 0 && p.dropped {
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

func (s *shard) dropPages(c *chain) {
	for _, p := range c.pages {
		s.resident -= int64(cap(p.data))
		if p.dropped = true; p.readers == 0 {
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
