package parquetwrite

import (
	"cmp"
	"math/bits"
	"unsafe"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	defaultBufferBytes   = 64 << 20
	minBufferBytes       = 2 << 20
	minColumnBufferBytes = 16 << 10
	// A buffer that would cut chunks smaller than smallChunkBytes is cramped.
	smallChunkBytes = 64 << 10
	// The row groups of a cramped buffer grow on disk to chunks of goodChunkBytes, or to the size that is usual.
	goodChunkBytes, usualGroupBytes = 256 << 10, 64 << 20
	// maxPageBytes keeps a page in the second-level cache from its first value to its compression.
	maxPageBytes = 128 << 10
	// maxDictionaryBytes is the limit of other writers too, and so what readers plan for.
	maxDictionaryBytes = 1 << 20
)

// A workspace is the memory that a writer's columns share, and its division.
//
// Rows are encoded in steps, and the row group ends after the step that fills half of the buffer.
// Dictionaries, which can be done without, get a quarter at most, and nothing once five eighths are
// held. That leaves room for what cannot be refused: a step, the open pages, and a page before and
// after compression, each about a sixteenth.
//
// With many columns that would make row groups of a few hundred rows, and a footer to match. So where the
// buffer is cramped, the open pages get an eighth, and pages that are sealed once it is full wait on disk.
type workspace struct {
	account    *memory.Account
	codec      format.CompressionCodec
	timestamps TimestampType
	arena      *vector.Arena // for one column's share of one step
	windows    *vector.Arena // for a shredder's windows
	parts      *vector.Arena // for the values of one window

	spill        *spill.Space // may be nil
	waitingPages overflow
	groupBytes   int64 // the size of a row group whose pages wait on disk; 0 if none do

	limit, held     int64
	dictionaryHeld  int64 // of held, by all dictionaries
	sealedBytes     int64 // of the compressed pages that are held or wait on disk
	pageBytes       int
	stepBytes       int
	dictionaryBytes int

	page, compressed []byte
}

// pagesOpen returns how many buffers of a page's size the fields need. A leaf has two more for its levels.
func pagesOpen(fields []types.Field) (n int) {
	for _, field := range fields {
		n++
		if field.Type.IsNested() {
			n += 3*field.Type.Leaves() - 1
		}
	}
	return n
}

func newWorkspace(account *memory.Account, options Options, columns int) *workspace {
	limit := max(cmp.Or(options.BufferBytes, defaultBufferBytes), minBufferBytes, int64(columns)*minColumnBufferBytes)
	sixteenth := int(limit / 16)
	s := &workspace{
		account: account, codec: options.Codec, timestamps: options.Timestamps, limit: limit,
		arena: vector.NewArena(account), windows: vector.NewArena(account), parts: vector.NewArena(account),
		spill:           options.Spill,
		stepBytes:       sixteenth,
		dictionaryBytes: min(sixteenth, maxDictionaryBytes),
	}
	s.waitingPages.space = s
	openBytes := sixteenth
	if s.spill != nil && limit/2 < min(int64(columns)*smallChunkBytes, usualGroupBytes) {
		s.groupBytes = min(int64(columns)*goodChunkBytes, usualGroupBytes)
		openBytes *= 2
	}
	s.pageBytes = min(1<<(bits.Len(uint(openBytes/columns))-1), maxPageBytes)
	return s
}

func (s *workspace) closeArenas() {
	s.arena.Close()
	s.windows.Close()
	s.parts.Close()
}

func (s *workspace) isFull() bool { return s.held >= s.limit/2 }

// spillsPages reports whether a page that is sealed now should wait on disk.
func (s *workspace) spillsPages() bool { return s.groupBytes > 0 && s.isFull() }

// endsGroup reports whether the open row group must be written.
func (s *workspace) endsGroup() bool {
	if s.groupBytes == 0 {
		return s.isFull()
	}
	// Open pages that long values have grown cannot go to disk.
	return s.sealedBytes >= s.groupBytes || s.held >= s.limit/8*7
}

// hasRoom reports whether the buffer can spare n more bytes.
func (s *workspace) hasRoom(n int) bool { return s.held+int64(n) <= s.limit/8*5 }

// stepEnd returns the end of the step that starts at row from, given a bound on the bytes of any rows.
func (s *workspace) stepEnd(from, end int, bytes func(from, to int) int) int {
	rows := min(end-from, vector.BatchRows)
	for rows > 1 {
		size := bytes(from, from+rows)
		if size <= s.stepBytes {
			break
		}
		rows = max(1, rows/(size/s.stepBytes+1))
	}
	return from + rows
}

// trimScratch gives back the buffers for compression if they have grown past n bytes.
func (s *workspace) trimScratch(n int) {
	if cap(s.page) > n || cap(s.compressed) > 2*n {
		release(s, &s.page)
		release(s, &s.compressed)
	}
}

func bytesOf[T any](n int) int {
	var zero T
	return n * int(unsafe.Sizeof(zero))
}

// reserve makes room for n values in all in a buffer, keeping its length and values. New room is zero.
func reserve[T any](s *workspace, buffer *[]T, n int) error {
	old := *buffer
	if n <= cap(old) {
		return nil
	}
	grown, err := memory.Grow(s.account, old, n)
	if err != nil {
		return err
	}
	s.held += int64(bytesOf[T](cap(grown) - cap(old)))
	*buffer = grown[:len(old)]
	return nil
}

func release[T any](s *workspace, buffer *[]T) {
	s.held -= int64(bytesOf[T](cap(*buffer)))
	memory.Free(s.account, *buffer)
	*buffer = nil
}

// Segments are bytes in blocks that never move.
type segments [][]byte

// extend adds a block of at least n bytes. Blocks grow with the whole, so that little is wasted.
func (g *segments) extend(s *workspace, n int) error {
	block, err := s.account.Alloc(max(n, min(4<<10<<min(len(*g)/2, 8), 2*s.pageBytes)))
	if err != nil {
		return err
	}
	s.held += int64(cap(block))
	*g = append(*g, block[:0])
	return nil
}

// room returns the bytes left in the last block.
func (g segments) room() int {
	if len(g) == 0 {
		return 0
	}
	return cap(g[len(g)-1]) - len(g[len(g)-1])
}

// put copies data, which the last block has room for, and returns the copy.
func (g segments) put(data []byte) []byte {
	last := &g[len(g)-1]
	*last = append(*last, data...)
	return (*last)[len(*last)-len(data):]
}

// write appends the parts, across blocks.
func (g *segments) write(s *workspace, parts ...[]byte) error {
	for _, data := range parts {
		for len(data) > 0 {
			if g.room() == 0 {
				if err := g.extend(s, 0); err != nil {
					return err
				}
			}
			n := min(len(data), g.room())
			g.put(data[:n])
			data = data[n:]
		}
	}
	return nil
}

func (g *segments) release(s *workspace) {
	for i := range *g {
		release(s, &(*g)[i])
	}
	*g = (*g)[:0]
}

// A share is the dictionaries' way to the workspace, which may refuse them.
type share struct{ space *workspace }

// try calls allocate if dictionaries may have n more bytes, and reports whether they got them.
func (s *share) try(n int, allocate func() error) (ok bool) {
	n = memory.BlockSize(n)
	if s.space.hasRoom(n) && s.space.dictionaryHeld+int64(n) <= s.space.limit/4 {
		s.track(func() { ok = allocate() == nil })
	}
	return ok
}

// track counts what change allocates or frees as the dictionaries'.
func (s *share) track(change func()) {
	before := s.space.held
	change()
	s.space.dictionaryHeld += s.space.held - before
}

// grow is reserve for a dictionary. It reports whether there was room.
func grow[T any](s *share, buffer *[]T, n int) bool {
	return n <= cap(*buffer) || s.try(bytesOf[T](n), func() error { return reserve(s.space, buffer, n) })
}

// giveUp is release for a dictionary.
func giveUp[T any](s *share, buffer *[]T) { s.track(func() { release(s.space, buffer) }) }
