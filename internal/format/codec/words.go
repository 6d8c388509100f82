package codec

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"
)

const (
	wordBytes = 8
	// Pages outside these sizes go the general way: small ones say little, and a table entry has 16 bits.
	minWordPage, maxWordPage = 16 << 10, wordBytes << 16
	wordTableBits            = 12
	wordSampleBytes          = 8 << 10
	// pagesPerTrial is how many pages trust one comparison with the general compressor.
	pagesPerTrial = 128
	// The word method is used if it is at most a 32nd larger, and until its ratio drifts by a 16th.
	wordExcess, wordDrift = 1.0 / 32, 1.0 / 16
)

// A WordCompressor compresses one column's pages of 8-byte values. It is for one goroutine.
//
// Snappy's time goes into mispredicted branches when matches are many and short, as in doubles
// with a few decimals. Such values repeat in the same bytes of each word, so one lookup for each
// word finds nearly every match, and needs no branch. The output is ordinary Snappy. The method
// is used only while trials show that it compresses about as well as the general one.
type WordCompressor struct {
	window    window
	ratio     float64 // of the word method in the last trial; 0 if it lost
	pagesLeft int     // until the next trial
}

// A window says where to look for repeats: in the keyBytes bytes that start phase bytes into a value.
type window struct{ phase, keyBytes int }

// Compress is the package's Compress for a page that ends in 8-byte values.
func (w *WordCompressor) Compress(c format.CompressionCodec, dst, src []byte) ([]byte, error) {
	hasRoom := cap(dst)-len(dst) >= MaxCompressedLen(len(src))
	if c != format.Snappy || len(src) < minWordPage || len(src) > maxWordPage || !hasRoom {
		return Compress(c, dst, src)
	}
	if w.pagesLeft > 0 {
		w.pagesLeft--
		if w.ratio == 0 {
			return Compress(c, dst, src)
		}
		out := appendWords(dst, src, w.window)
		ratio := float64(len(out)-len(dst)) / float64(len(src))
		if math.Abs(ratio/w.ratio-1) <= wordDrift {
			return out, nil
		}
		// The data has changed. Wait a little, or data that always does would be on trial for every page.
		w.ratio = 0
		w.pagesLeft = pagesPerTrial / 8
		return Compress(c, dst, src)
	}
	w.window = bestWindow(dst, src[len(src)-wordSampleBytes:])
	w.ratio = 0
	w.pagesLeft = pagesPerTrial
	byWords := float64(len(appendWords(dst, src, w.window)) - len(dst))
	out, err := Compress(c, dst, src)
	if byWords <= float64(len(out)-len(dst))*(1+wordExcess) {
		w.ratio = byWords / float64(len(src))
	}
	return out, err
}

func bestWindow(scratch, sample []byte) (best window) {
	least := math.MaxInt
	for phase := range wordBytes {
		for _, keyBytes := range []int{4, 6} {
			if size := len(appendWords(scratch, sample, window{phase, keyBytes})); size < least {
				best = window{phase, keyBytes}
				least = size
			}
		}
	}
	return best
}

// appendWords appends src, of at least two words, as a Snappy block. dst has MaxCompressedLen bytes of room.
func appendWords(dst, src []byte, w window) []byte {
	// The first word is a literal, so that a table entry of 0 points at something.
	first := (len(src) + w.phase) % wordBytes
	end := len(src) - (len(src)-first)%wordBytes
	dst = appendLiteral(binary.AppendUvarint(dst, uint64(len(src))), src[:first+wordBytes])
	n := encodeWords(dst[len(dst):cap(dst)], src[first:end], w.keyBytes)
	return appendLiteral(dst[:len(dst)+n], src[end:])
}

// appendLiteral appends up to 60 bytes.
func appendLiteral(dst, literal []byte) []byte {
	if len(literal) == 0 {
		return dst
	}
	return append(append(dst, byte(len(literal)-1)<<2), literal...)
}

// A wordForm is the encoding of a word: a copy of its first bytes, if enough match, and a literal of the rest.
type wordForm struct {
	tags       uint32 // of the copy, without its offset, and of the literal
	near, far  uint32 // 1 for the kind of copy that it has, and otherwise 0
	tagBytes   uint8
	copiedBits uint8
	size       uint8
}

// Snappy has a 2-byte copy for near offsets and a 3-byte copy for far ones.
const (
	nearBits, farBits = 11, 16
	minCopy           = 4
)

func newWordForm(matched, offsetBits int) wordForm {
	var f wordForm
	switch {
	case matched < minCopy || offsetBits > farBits:
		matched = 0
	case offsetBits <= nearBits:
		f = wordForm{tags: uint32(matched-minCopy)<<2 | 1, near: 1, tagBytes: 2}
	default:
		f = wordForm{tags: uint32(matched-1)<<2 | 2, far: 1, tagBytes: 3}
	}
	if matched < wordBytes {
		f.tags |= uint32(wordBytes-matched-1) << 2 << (8 * f.tagBytes)
		f.tagBytes++
	}
	f.copiedBits = uint8(8 * matched)
	f.size = f.tagBytes + uint8(wordBytes-matched)
	return f
}

// encodeWords encodes all words of src but the first, and returns the bytes that it put in dst.
// It is tuned to have no branch on the data: a table gives the form of each word, and masks spare bounds checks.
func encodeWords(dst, src []byte, keyBytes int) (n int) {
	var forms [4][16]wordForm // by the offset's class and the bytes matched
	for class, offsetBits := range []int{nearBits, farBits, farBits + 1} {
		for matched := range wordBytes + 1 {
			forms[class][matched] = newWordForm(matched, offsetBits)
		}
	}
	var table [1 << wordTableBits]uint16
	multiplier := uint64(0x9E3779B97F4A7C15) << (64 - 8*keyBytes) // The shift drops the bytes after the key.
	for at := wordBytes; at <= len(src)-wordBytes; at += wordBytes {
		word := binary.LittleEndian.Uint64(src[at : at+wordBytes])
		slot := &table[word*multiplier>>(64-wordTableBits)]
		earlier := int(*slot) * wordBytes
		*slot = uint16(at / wordBytes)
		matched := bits.TrailingZeros64(word^binary.LittleEndian.Uint64(src[earlier:earlier+wordBytes])) >> 3
		offset := uint32(at - earlier)
		class := (1<<nearBits-1-offset)>>31 + (1<<farBits-1-offset)>>31
		form := &forms[class&3][matched&15]
		out := (*[32]byte)(dst[n : n+32])
		binary.LittleEndian.PutUint32(out[:], form.tags|form.near*(offset>>8<<5|offset&0xFF<<8)|form.far*(offset<<8))
		binary.LittleEndian.PutUint64(out[form.tagBytes&7:], word>>(form.copiedBits&63))
		n += int(form.size)
	}
	return n
}
