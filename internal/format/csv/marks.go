package csv

import "encoding/binary"

// blockBytes is how much text has its marks found at once.
const blockBytes = 64

// marks is the three bytes that can end a cell, each repeated for the width of a vector register.
type marks [3][16]byte

func newMarks(bytes ...byte) (m marks) {
	for i, c := range bytes {
		for j := range m[i] {
			m[i][j] = c
		}
	}
	return m
}

// findMarksPortably returns a bit for each byte of the block that is one of the marks.
func findMarksPortably(block *[blockBytes]byte, m *marks) (found uint64) {
	const low7, gather = 0x7f7f7f7f7f7f7f7f, 0x0102040810204080
	a := binary.LittleEndian.Uint64(m[0][:])
	b := binary.LittleEndian.Uint64(m[1][:])
	c := binary.LittleEndian.Uint64(m[2][:])
	for at := 0; at < blockBytes; at += 8 {
		word := binary.LittleEndian.Uint64(block[at:])
		x := word ^ a
		y := word ^ b
		z := word ^ c
		// This sets the high bit of each byte that is zero in one of them.
		equal := ^((x&low7+low7|x)&(y&low7+low7|y)&(z&low7+low7|z) | low7)
		found |= equal >> 7 * gather >> 56 << at
	}
	return found
}
