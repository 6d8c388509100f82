package codec

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/snappy"
)

// randomSnappy returns a block with elements of every form, more than any one encoder writes.
func randomSnappy(r *rand.Rand, elements int) []byte {
	var block []byte
	size := 0
	for range elements {
		length, offset := 1+r.IntN(4<<r.IntN(5)), 1+r.IntN(max(min(size, 2<<r.IntN(15)), 1))
		switch form := r.IntN(10); {
		case size == 0 || form < 4:
			if length > maxTagLiteral || r.IntN(20) == 0 {
				extra := 1 + r.IntN(4)
				block = append(append(block, byte(maxTagLiteral-1+extra)<<2, byte(length-1)), make([]byte, extra-1)...)
			} else {
				block = append(block, byte(length-1)<<2)
			}
			for range length {
				block = append(block, byte(r.Uint32()))
			}
		case form == 4:
			block = binary.LittleEndian.AppendUint32(append(block, byte(length-1)<<2|3), uint32(offset))
		case length >= minCopy && length < minCopy+8 && offset < 1<<11:
			block = append(block, byte(offset>>8<<5|(length-minCopy)<<2|1), byte(offset))
		default:
			block = binary.LittleEndian.AppendUint16(append(block, byte(length-1)<<2|2), uint16(offset))
		}
		size += length
	}
	return append(binary.AppendUvarint(nil, uint64(size)), block...)
}

// checkSnappy compares a block's decoding with the library's, between bytes that must stay as they are.
func checkSnappy(t *testing.T, block []byte, size int) {
	t.Helper()
	fence := bytes.Repeat([]byte{0xEE}, 200)
	room := slices.Concat(fence, make([]byte, size), fence)
	got := room[len(fence):][:size:size]
	err := decodeSnappy(got, block)
	if !bytes.HasPrefix(room, fence) || !bytes.HasSuffix(room, fence) {
		t.Fatalf("%x: wrote outside the output", block)
	}
	if declared, _ := binary.Uvarint(block); declared != uint64(size) {
		if err == nil {
			t.Fatalf("%x: passed for %d bytes", block, size)
		}
		return
	}
	want, strictErr := snappy.DecodeStrict(nil, block)
	if strictErr == nil && (err != nil || !bytes.Equal(got, want)) {
		t.Fatalf("%x: got %x and %v, want %x", block, got, err, want)
	}
	// Where the library decodes for us, it also takes its own extension of the format.
	if _, lenientErr := snappy.Decode(nil, block); lenientErr != nil && err == nil {
		t.Fatalf("%x: passed, but %v", block, lenientErr)
	}
}

func TestSnappyAgreesWithTheLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for range 500 {
		block := randomSnappy(r, 1+r.IntN(400))
		want, err := snappy.DecodeStrict(nil, block)
		must(t, err)
		checkSnappy(t, block, len(want))
		checkSnappy(t, block[:r.IntN(len(block))], len(want))
		for range 10 {
			damaged := slices.Clone(block)
			damaged[r.IntN(len(block))] = byte(r.Uint32() >> r.IntN(40))
			checkSnappy(t, damaged, len(want))
		}
	}
}

func TestExpandPortablyStopsBetweenElements(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	block := randomSnappy(r, 5000)
	want, err := snappy.DecodeStrict(nil, block)
	must(t, err)
	_, from := binary.Uvarint(block)
	got, expanded := make([]byte, len(want)), 0
	for to := 0; from < len(block); {
		before := to
		from, to = expandPortably(got, block, from, to)
		e := snappyElementAt(block[from:])
		if from += e.header; e.isLiteral {
			from += e.length
		}
		expanded += to - before
		to += copy(got[to:], want[to:to+e.length])
	}
	if !bytes.Equal(got, want) || expanded < len(want)/2 {
		t.Errorf("wrong bytes, or only %d of %d are its own", expanded, len(want))
	}
}

func FuzzSnappy(f *testing.F) {
	r := rand.New(rand.NewPCG(7, 7))
	for _, elements := range []int{3, 40, 200} {
		f.Add(randomSnappy(r, elements))
	}
	f.Fuzz(func(t *testing.T, block []byte) {
		size, _ := binary.Uvarint(block)
		checkSnappy(t, block, int(size%(1<<16)))
	})
}
