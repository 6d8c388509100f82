package shuffle

import (
	"encoding/binary"
	"slices"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
)

// A shard has a chain for each partition, so with thousands of partitions the chains of a query's stores
// can outgrow the budget. They then go to disk as an index, which the package comment draws.
const (
	// minIndexedPartitions leaves out the stores whose chains are too small to matter.
	minIndexedPartitions = 1024
	entriesPerIndexBlock = 64
	indexEntryBytes      = 8 + linkBytes
)

// smallPageBytes is the size up to which pages leave useless holes in memory if only some of them are spilled.
const smallPageBytes = 4 << 10

// Seal says that no more rows will come, which lets the chains move to disk.
// A store that is sealed cannot be exported.
func (s *Store) Seal() error {
	if s.partitions < minIndexedPartitions {
		return nil
	}
	sizes, err := memory.Make[Size](s.account, s.partitions)
	if err != nil {
		return err
	}
	for partition := range sizes {
		sizes[partition] = s.Size(partition)
	}
	s.mu.Lock()
	s.sealedSizes = sizes
	s.mu.Unlock()

	// Small pages go all at once, while they still lie together, as soon as it is likely that some must.
	if budget := s.account.Budget(); s.hasSmallPages && budget.Used() > budget.Limit()/4 {
		return s.spillAll()
	}
	return nil
}

func (s *Store) spillAll() error {
	for {
		freed, err := s.Reclaim(0)
		if !freed || err != nil {
			return err
		}
	}
}

// spillChains moves the chains to disk, if they are in memory and have no pages.
func (s *shard) spillChains() (freed bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.chains == nil || s.resident > 0 {
		return false, nil
	}
	s.file, err = s.store.file(s.index)
	if err != nil {
		return false, err
	}
	offset := s.file.Allot(int64(len(s.chains)) * indexEntryBytes)
	data, blocks := encodeIndex(s.chains, offset)
	if err := s.file.WriteAt([][]byte{data}, offset); err != nil {
		return false, err
	}
	s.indexBlocks = blocks
	s.dropChains()
	return true, nil
}

// encodeIndex returns the index of the chains, and where its blocks will be once it is written at the offset.
func encodeIndex(chains []chain, offset int64) (data []byte, blocks []link) {
	data = make([]byte, 0, len(chains)*indexEntryBytes)
	for some := range slices.Chunk(chains, entriesPerIndexBlock) {
		start := len(data)
		for _, c := range some {
			data = binary.LittleEndian.AppendUint64(data, uint64(c.size.Rows))
			data = appendLink(data, c.last)
		}
		block := data[start:]
		blocks = append(blocks, link{
			Offset:   offset + int64(start),
			Len:      uint32(len(block)),
			Checksum: spill.Checksum(block),
		})
	}
	return data, blocks
}

// A chainState is how many rows a chain has, and where those on disk are.
type chainState struct {
	rows, spilledRows int64
	last              link
	file              *spill.File
}

// An indexCache is the block of an index that was read last. Readers go through partitions in order.
type indexCache struct {
	shard *shard
	block int
	data  []byte
}

// state returns that of a partition's chain, from memory or from the index.
func (s *shard) state(partition int, cache *indexCache) (chainState, error) {
	s.mu.Lock()
	file := s.file
	blocks := s.indexBlocks
	if blocks == nil {
		defer s.mu.Unlock()
		c := &s.chains[partition]
		return chainState{rows: c.size.Rows, spilledRows: c.spilledRows, last: c.last, file: file}, nil
	}
	s.mu.Unlock() // An index never changes, so it is read without the lock.

	block := partition / entriesPerIndexBlock
	if cache.shard != s || cache.block != block {
		buffer := slices.Grow(cache.data[:0], entriesPerIndexBlock*indexEntryBytes)
		data, err := file.Read(buffer[:blocks[block].Len], blocks[block])
		if err != nil {
			*cache = indexCache{} // The read has overwritten it.
			return chainState{}, err
		}
		*cache = indexCache{shard: s, block: block, data: data}
	}
	entry := cache.data[partition%entriesPerIndexBlock*indexEntryBytes:]
	rows := int64(binary.LittleEndian.Uint64(entry))
	return chainState{rows: rows, spilledRows: rows, last: parseLink(entry[8:]), file: file}, nil
}
