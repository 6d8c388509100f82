package codec

import (
	"encoding/binary"
	"io"
)

// lz4Sequences is the syntax of an LZ4 block, or of blocks in the frames that decodeHadoopLZ4
// describes. A block is sequences, of which the last ends after its literal:
//
//	| 4 bits of literal length, 4 of match length | more literal length | literal | offset | more match length |
type lz4Sequences struct {
	framed   bool
	frameEnd int   // in the output
	blockEnd int64 // in the input
	token    int
	midway   bool // the token's literal has been parsed
}

// hasHadoopFrames goes by the first two lengths. A bare block starts with a literal,
// so its first bytes read as 256 MiB or more, and the next are unlikely to fit too.
func hasHadoopFrames(stored *io.SectionReader, size int) bool {
	var lengths [8]byte
	n, _ := stored.ReadAt(lengths[:], 0) // A failure comes again when the stream is read.
	frame := binary.BigEndian.Uint32(lengths[:])
	block := binary.BigEndian.Uint32(lengths[4:])
	return n == len(lengths) && int(frame) <= size && int64(block) <= stored.Size()-int64(n)
}

func (z *lz4Sequences) start(r *lzReader) error {
	*z = lz4Sequences{framed: z.framed}
	if !z.framed {
		z.blockEnd = r.stored.Size()
	}
	return nil
}

func (z *lz4Sequences) parse(r *lzReader) (err error) {
	switch {
	case r.consumed() > z.blockEnd:
		return errLength
	case r.consumed() == z.blockEnd:
		return z.nextBlock(r)
	case !z.midway:
		token := r.in[0]
		r.in = r.in[1:]
		z.token = int(token)
		z.midway = true
		r.literal, err = lz4Length(r, z.token>>4)
		return err
	}
	offset, err := r.take(2)
	if err != nil {
		return err
	}
	r.offset = int(binary.LittleEndian.Uint16(offset))
	z.midway = false
	r.match, err = lz4Length(r, z.token&15)
	r.match += minCopy
	return err
}

// nextBlock reads one length: of a block, or of a frame if the last one is complete.
func (z *lz4Sequences) nextBlock(r *lzReader) error {
	data, err := r.take(4)
	if err != nil {
		return err
	}
	switch length := binary.BigEndian.Uint32(data); {
	case r.produced() > z.frameEnd:
		return errLength
	case r.produced() == z.frameEnd:
		z.frameEnd += int(length)
		z.blockEnd = r.consumed()
	default:
		z.blockEnd = r.consumed() + int64(length)
		z.midway = false
	}
	return nil
}

// lz4Length completes a length from its 4 bits. If they are all set, bytes are added up to the first that is not 255.
func lz4Length(r *lzReader, length int) (int, error) {
	for more := length == 15; more; {
		b, err := r.take(1)
		if err != nil {
			return 0, err
		}
		length += int(b[0])
		more = b[0] == 255
	}
	return length, nil
}
