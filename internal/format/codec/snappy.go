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
	// Both are read or written up to slack bytes past their length.
	in, out := r.in[:cap(r.in)], r.out[:cap(r.out)]
	inEnd, outEnd := len(r.in), len(r.out)
	from, to := 0, r.end
	for from < inEnd {
		tag, after := int(in[from]), int(binary.LittleEndian.Uint32(in[from+1:from+5]))
		length, offset, header := tag>>2+1, 0, 1
		switch tag & 3 {
		case 0:
			if length <= 16 && from+length < inEnd && to+length <= outEnd {
				*(*[16]byte)(out[to : to+16]) = *(*[16]byte)(in[from+1 : from+17])
				from, to = from+1+length, to+length
				continue
			}
			if extra := length - maxTagLiteral; extra > 0 {
				length, header = after&(1<<(8*extra)-1)+1, 1+extra
			}
		case 1:
			length, offset, header = tag>>2&7+minCopy, tag>>5<<8|after&0xFF, 2
		case 2:
			offset, header = after&0xFFFF, 3
		default:
			offset, header = after, 5
		}
		if from+header > inEnd {
			r.in, r.end = r.in[from:], to
			return r.need(header)
		}
		from += header
		if tag&3 == 0 {
			r.literal = length
			break
		}
		if offset == 0 || offset > to || to+length > outEnd {
			r.match, r.offset = length, offset
			break
		}
		if offset >= 8 && length <= 16 {
			*(*[8]byte)(out[to : to+8]) = *(*[8]byte)(out[to-offset : to-offset+8])
			*(*[8]byte)(out[to+8 : to+16]) = *(*[8]byte)(out[to-offset+8 : to-offset+16])
		} else {
			repeat(out, to, offset, length)
		}
		to += length
	}
	r.in, r.end = r.in[from:], to
	return nil
}
