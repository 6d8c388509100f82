package parquet

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/storage"
)

const (
	// leastPrefetchBytes is what a remote file needs for each chunk, to fetch ahead in all of them side by side.
	leastPrefetchBytes = 128 << 10
	// maxBlockBytes takes a connection longer to carry than to ask for.
	maxBlockBytes = 4 << 20
	// maxGapBytes is the most that is fetched and not read to spare a request.
	maxGapBytes = 256 << 10
	// mirrorStepBytes is how much of a block is moved to disk at a time.
	mirrorStepBytes = 64 << 10
)

// A remoteFile is one for which each read is a request.
type remoteFile interface {
	io.ReaderAt
	storage.Prefetcher
}

// A mirror reads a row group of a remote file whose chunks are too many to prefetch side by side, so that each page
// and each header would be a request. It fetches large blocks instead, as they are first read, into a spill file.
type mirror struct {
	*workspace
	remote remoteFile
	blocks []block // in order

	expected int         // the block that is being fetched ahead, or -1
	copies   *spill.Blob // nil until a block is fetched
	step     buffer
	err      error // the first failure, after which the copies mean nothing
}

// A block is a run of the remote file.
type block struct {
	storage.Span
	copyAt int // in the mirror's copies; -1 until it is fetched
}

func endOf(span storage.Span) int64 { return span.Offset + span.Length }

// needsMirror reports whether a remote file cannot prefetch the spans in the memory that it has.
func needsMirror(spans []storage.Span, prefetchBytes int64) bool {
	var need int64
	for _, span := range spans {
		need += min(span.Length, leastPrefetchBytes)
	}
	return prefetchBytes > 0 && need > prefetchBytes
}

func newMirror(w *workspace, remote remoteFile, spans []storage.Span) *mirror {
	return &mirror{
		workspace: w,
		remote:    remote,
		blocks:    cutBlocks(spans, min(max(w.options.PrefetchBytes/2, 1), maxBlockBytes)),
		expected:  -1,
		step:      buffer{account: w.account},
	}
}

// cutBlocks covers the spans with blocks of at most size bytes.
func cutBlocks(spans []storage.Span, size int64) (blocks []block) {
	slices.SortFunc(spans, func(a, b storage.Span) int { return cmp.Compare(a.Offset, b.Offset) })
	var covered int64 // the end of the last block
	for _, span := range spans {
		for covered < endOf(span) {
			from := max(span.Offset, covered)
			if len(blocks) == 0 || from-covered > maxGapBytes || from-blocks[len(blocks)-1].Offset >= size {
				blocks = append(blocks, block{Span: storage.Span{Offset: from}, copyAt: -1})
			}
			last := &blocks[len(blocks)-1]
			last.Length = min(endOf(span)-last.Offset, size)
			covered = endOf(last.Span)
		}
	}
	return blocks
}

// ReadAt implements io.ReaderAt.
func (m *mirror) ReadAt(p []byte, offset int64) (read int, err error) {
	if m.err != nil {
		return 0, m.err
	}
	read, m.err = m.readAt(p, offset)
	return read, m.err
}

func (m *mirror) readAt(p []byte, offset int64) (read int, err error) {
	for read < len(p) {
		at := offset + int64(read)
		i, _ := slices.BinarySearchFunc(m.blocks, at+1, func(b block, end int64) int {
			return cmp.Compare(endOf(b.Span), end)
		})
		if i == len(m.blocks) || at < m.blocks[i].Offset {
			return read, errors.New("a page lies outside its chunk")
		}
		b := &m.blocks[i]
		if b.copyAt < 0 {
			if err := m.fetch(i); err != nil {
				return read, err
			}
		}
		n := int(min(int64(len(p)-read), endOf(b.Span)-at))
		if err := m.copies.Fill(p[read:read+n], b.copyAt+int(at-b.Offset)); err != nil {
			return read, err
		}
		read += n
	}
	return read, nil
}

// fetch copies a block, and starts to fetch the next, which is usually the next to be read.
func (m *mirror) fetch(i int) (err error) {
	if m.copies == nil {
		if m.copies, err = m.options.Spill.NewBlob(m.account); err != nil {
			return err
		}
	}
	if m.expected != i {
		m.remote.Expect(m.blocks[i].Span)
	}
	start := m.copies.Len()
	if err := m.copy(m.blocks[i].Span); err != nil {
		return err
	}
	m.blocks[i].copyAt = start
	m.expected = -1
	if next := i + 1; next < len(m.blocks) && m.blocks[next].copyAt < 0 {
		m.remote.Expect(m.blocks[next].Span)
		m.expected = next
	}
	return nil
}

func (m *mirror) copy(span storage.Span) error {
	for at := span.Offset; at < endOf(span); at += mirrorStepBytes {
		piece, err := m.step.resize(int(min(mirrorStepBytes, endOf(span)-at)))
		if err != nil {
			return err
		}
		if err := readAt(m.remote, piece, at); err != nil {
			return err
		}
		if err := m.copies.Append(piece); err != nil {
			return err
		}
	}
	return m.copies.Pause()
}

// close does nothing to a nil mirror.
func (m *mirror) close() {
	if m != nil {
		m.copies.Close()
		m.step.free()
	}
}
