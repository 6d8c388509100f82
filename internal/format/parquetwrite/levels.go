package parquetwrite

import (
	"encoding/binary"
	"math/bits"

	"github.com/parquet-go/bitpack/unsafecast"
)

// pageLevels are the levels of the open page.
type pageLevels interface {
	// add adds n rows, of which those flagged are NULL. nulls is nil if none is.
	add(s *workspace, n int, nulls []bool) error
	// maxSize returns the room that seal needs.
	maxSize() int
	// seal appends the levels as a page has them, and starts those of the next page.
	seal(dst []byte) []byte
	// release drops the levels and frees their memory.
	release(s *workspace)
}

// noLevels are those of a flat column that is required.
type noLevels struct{}

func (noLevels) add(*workspace, int, []bool) error { return nil }
func (noLevels) maxSize() int                      { return 0 }
func (noLevels) seal(dst []byte) []byte            { return dst }
func (noLevels) release(*workspace)                {}

// nullLevels are those of a flat column that is optional.
type nullLevels struct {
	rows int
	// nulls has a bit set for each NULL row. It ends after the last vector that had one, and is zero beyond.
	nulls []uint64
}

func (l *nullLevels) add(s *workspace, n int, nulls []bool) error {
	if nulls == nil {
		l.rows += n
		return nil
	}
	words := (l.rows+len(nulls))/64 + 2
	if err := reserve(s, &l.nulls, words); err != nil {
		return err
	}
	l.nulls = l.nulls[:words]
	flags := unsafecast.Slice[byte](nulls)
	out := l.nulls[l.rows/64:]
	shift := uint(l.rows % 64)
	for i := 0; 64*i < len(flags); i++ {
		packed := packFlags(flags[64*i:])
		out[i] |= packed << shift
		out[i+1] = packed >> 1 >> (63 - shift)
	}
	l.rows += len(nulls)
	return nil
}

func (l *nullLevels) release(s *workspace) {
	release(s, &l.nulls)
	l.rows = 0
}

func (l *nullLevels) maxSize() int { return 4 + (l.rows/minRepeatedLevels+2)*(8+maxRunHeader) }

// seal appends the levels after their length. A word of one level is a repeat.
func (l *nullLevels) seal(dst []byte) []byte {
	start := len(dst)
	dst = append(dst, 0, 0, 0, 0)
	words := l.nulls[:min(len(l.nulls), (l.rows+63)/64)]
	left := l.rows
	for len(words) > 0 {
		n := 1
		first := words[0]
		for n < len(words) && (words[n] == first || isMixed(first) && isMixed(words[n])) {
			n++
		}
		rows := min(64*n, left)
		if isMixed(first) {
			dst = appendLevelGroups(dst, words[:n], rows)
		} else {
			dst = appendRepeat(dst, rows, uint32(^first&1), 1)
		}
		words = words[n:]
		left -= rows
	}
	if left > 0 {
		dst = appendRepeat(dst, left, 1, 1)
	}
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	clear(l.nulls)
	l.rows = 0
	l.nulls = l.nulls[:0]
	return dst
}

// isMixed reports whether a word has both zeros and ones.
func isMixed(word uint64) bool { return word+1 > 1 }

func appendLevelGroups(dst []byte, nulls []uint64, rows int) []byte {
	groups := (rows + groupValues - 1) / groupValues
	dst = appendGroupsHeader(dst, groups)
	end := len(dst) + groups
	for _, word := range nulls {
		dst = binary.LittleEndian.AppendUint64(dst, ^word)
	}
	return dst[:end]
}

// entryLevels are those of a leaf of a nested column.
type entryLevels struct {
	repetitions, definitions levelRun
}

// A levelRun is one kind of level.
type levelRun struct {
	most   uint32   // the greatest that the schema allows; if it is 0, none are stored
	coming []uint32 // of the entries that the encoder is being given
	page   []uint32
}

func (l *entryLevels) add(s *workspace, n int, _ []bool) error {
	if err := l.repetitions.add(s, n); err != nil {
		return err
	}
	return l.definitions.add(s, n)
}

func (l *entryLevels) maxSize() int { return l.repetitions.maxSize() + l.definitions.maxSize() }

func (l *entryLevels) seal(dst []byte) []byte { return l.definitions.seal(l.repetitions.seal(dst)) }

func (l *entryLevels) release(s *workspace) {
	release(s, &l.repetitions.page)
	release(s, &l.definitions.page)
}

func (r *levelRun) add(s *workspace, n int) error {
	if r.most == 0 {
		return nil
	}
	if err := reserve(s, &r.page, len(r.page)+n); err != nil {
		return err
	}
	r.page = append(r.page, r.coming[:n]...)
	r.coming = r.coming[n:]
	return nil
}

func (r *levelRun) maxSize() int { return lengthBytes + maxIDsSize(len(r.page), bits.Len32(r.most)) }

func (r *levelRun) seal(dst []byte) []byte {
	if r.most == 0 {
		return dst
	}
	start := len(dst)
	dst = appendRuns(append(dst, 0, 0, 0, 0), r.page, bits.Len32(r.most))
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-lengthBytes))
	r.page = r.page[:0]
	return dst
}
