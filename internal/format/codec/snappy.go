package codec

import (
	"encoding/binary"
)

// snappyElements is the syntax of a Snappy block: its uncompressed length as a varint, then
// elements. The low two bits of an element's first byte say what it is:
//
//	0 a literal: 6 bits of length, or of how many bytes of length follow; then its bytes
//	1 a match:   3 bits of length and 11 of offset
//	2 a match:   6 bits of length and 16 of offset
//	3 a match:   6 bits of length and 32 of offset
type snappyElements struct{}

// maxTagLiteral is the longest literal whose length is in its first byte.
const maxTagLiteral = 60

func (snappyElements) start(r *lzReader) error {
	if err := r.need(1); err != nil {
		return err
	}
	size, n := binary.Uvarint(r.in)
	if n <= 0 || size != uint64(r.size) {
		return errLength
	}
	r.in = r.in[n:]
	return nil
}

func (snappyElements) parse(r *lzReader) error {
	var from int
	from, r.end = expand(r.out, r.in, 0, r.end)
	r.in = r.in[from:]
	if len(r.in) == 0 {
		return nil
	}
	e := snappyElementAt(r.in)
	switch {
	case e.header > len(r.in):
		return r.need(e.header)
	case e.isLiteral:
		r.literal = e.length
	default:
		r.match = e.length
		r.offset = e.offset
	}
	r.in = r.in[e.header:]
	return nil
}

type snappyElement struct {
	isLiteral              bool
	header, length, offset int
}

// snappyElementAt reads the header that in starts with, taking any bytes that it lacks as zeros.
func snappyElementAt(in []byte) snappyElement {
	var rest [4]byte
	copy(rest[:], in[1:])
	tag := int(in[0])
	after := int(binary.LittleEndian.Uint32(rest[:]))
	length := tag>>2 + 1
	switch extra := length - maxTagLiteral; {
	case tag&3 == 1:
		return snappyElement{header: 2, length: tag>>2&7 + minCopy, offset: tag>>5<<8 | after&0xFF}
	case tag&3 == 2:
		return snappyElement{header: 3, length: length, offset: after & 0xFFFF}
	case tag&3 == 3:
		return snappyElement{header: 5, length: length, offset: after}
	case extra > 0:
		return snappyElement{isLiteral: true, header: 1 + extra, length: after&(1<<(8*extra)-1) + 1}
	}
	return snappyElement{isLiteral: true, header: 1, length: length}
}

// expandPortably writes the elements at in[from:] to out[to:], and may write past them. It stops at one
// that is rare or wrong, or near the end of either slice, and returns how far it came in each.
// It is tuned for elements of up to 16 bytes, which it moves in whole words whatever their length.
func expandPortably(out, in []byte, from, to int) (newFrom, newTo int) {
	for from+slack < len(in) && to+slack < len(out) {
		tag := int(in[from])
		after := int(binary.LittleEndian.Uint16(in[from+1 : from+3]))
		length := tag>>2 + 1
		offset := after
		header := 3
		if tag&3 == 0 && length <= 16 {
			*(*[16]byte)(out[to : to+16]) = *(*[16]byte)(in[from+1 : from+17])
			from += 1 + length
			to += length
			continue
		}
		if tag&3 == 1 {
			length = tag>>2&7 + minCopy
			offset = tag>>5<<8 | after&0xFF
			header = 2
		}
		if tag&3 == 0 || tag&3 == 3 || offset == 0 || offset > to {
			break
		}
		if offset >= 8 && length <= 16 {
			*(*[8]byte)(out[to : to+8]) = *(*[8]byte)(out[to-offset : to-offset+8])
			*(*[8]byte)(out[to+8 : to+16]) = *(*[8]byte)(out[to-offset+8 : to-offset+16])
		} else {
			repeat(out, to, offset, length)
		}
		from += header
		to += length
	}
	return from, to
}
