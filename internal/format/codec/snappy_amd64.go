package codec

import "encoding/binary"

// decodeSnappyBlock fills dst from a block that declares its length.
func decodeSnappyBlock(dst, src []byte) error {
	_, from := binary.Uvarint(src)
	to := 0
	for {
		from, to = expand(dst, src, from, to)
		if from == len(src) {
			return checkLength(dst, to, nil)
		}
		e := snappyElementAt(src[from:])
		from += e.header
		switch {
		case from > len(src) || e.length > len(dst)-to || e.isLiteral && e.length > len(src)-from:
			return errLength
		case e.isLiteral:
			from += copy(dst[to:to+e.length], src[from:])
		case e.offset == 0 || e.offset > to:
			return errOffset
		default:
			repeat(dst, to, e.offset, e.length)
		}
		to += e.length
	}
}

// expand does the work of expandPortably with no branch on the kind of element, and may stop at other elements.
func expand(out, in []byte, from, to int) (newFrom, newTo int) {
	return expandByTable(out, in, from, to, &tagMeanings)
}

//go:noescape
func expandByTable(out, in []byte, from, to int, meanings *[256]tagMeaning) (newFrom, newTo int)

// A tagMeaning is what the first byte of an element says. A match's offset is offsetBase plus the
// next two bytes under offsetMask. One move of 16 bytes does it if that is at least leastOffset.
type tagMeaning struct{ length, offsetMask, offsetBase, leastOffset uint32 }

var tagMeanings = func() (meanings [256]tagMeaning) {
	const never = 1 << 16
	for tag := range meanings {
		e := snappyElementAt([]byte{byte(tag)})
		m := &meanings[tag]
		m.length = uint32(e.length)
		m.offsetBase = uint32(e.offset)
		if !e.isLiteral {
			m.offsetMask = 1<<(8*min(e.header-1, 2)) - 1
			m.leastOffset = m.length
		}
		if e.length > 16 || e.header > 3 || e.isLiteral && e.header > 1 {
			m.leastOffset = never
		}
	}
	return meanings
}()
