package parquet

import (
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/format/codec"
)

// windowBytes is the most of a streamed page that an input has at hand.
const windowBytes = 32<<10 - padding

// A streamedPage is a page that is too large to hold. Each of its parts that are read side by
// side, such as levels and values, has a window, and decompresses the page from its start.
type streamedPage struct {
	*workspace
	stored *io.SectionReader
	codec  format.CompressionCodec
	size   int
	plain  int // how many of the first bytes are stored as they are
	step   int // how far a window slides

	windows []*window
	spilled *spill.Blob
}

// open closes the last page and returns all of p. The checksum is checked first, so that no row of a bad page is used.
func (s *streamedPage) open(pages *pageReader, p *page) (input, error) {
	s.close()
	s.stored = io.NewSectionReader(pages.source, p.offset, int64(p.CompressedSize))
	s.codec = pages.codec
	s.size = int(p.UncompressedSize)
	s.plain = p.levelBytes()
	s.step = min(windowBytes, s.options.PageBytes)
	if !pages.isCompressed(p) {
		s.size = int(p.CompressedSize)
		s.plain = int(p.CompressedSize)
	}
	w, err := s.newWindow()
	if err == nil && p.CRC.Valid {
		err = s.check(p, w.room)
	}
	return input{window: w, after: s.size}, err
}

func (s *streamedPage) check(p *page, room []byte) error {
	var sum uint32
	for at := int64(0); at < s.stored.Size(); at += int64(len(room)) {
		piece := room[:min(int64(len(room)), s.stored.Size()-at)]
		if err := readAt(s.stored, piece, at); err != nil {
			return err
		}
		sum = crc32.Update(sum, crc32.IEEETable, piece)
	}
	return p.checkSum(sum)
}

func (s *streamedPage) newWindow() (*window, error) {
	block, err := s.account.Alloc(windowBytes + padding)
	if err != nil {
		return nil, err
	}
	w := &window{page: s, room: block[:windowBytes], at: s.plain}
	s.windows = append(s.windows, w)
	return w, nil
}

// spill moves the rest of an input of the page to a blob, which is closed with the page.
func (s *streamedPage) spill(in *input) (_ *spill.Blob, err error) {
	if s.spilled, err = s.options.Spill.NewBlob(s.account); err != nil {
		return nil, err
	}
	if err := in.appendTo(s.spilled, in.len()); err != nil {
		return nil, err
	}
	return s.spilled, s.spilled.Seal()
}

func (s *streamedPage) heldBytes() int64 {
	held := s.spilled.HeldBytes()
	for _, w := range s.windows {
		held += int64(cap(w.room)) + w.stream.HeldBytes()
	}
	return held
}

func (s *streamedPage) close() {
	for _, w := range s.windows {
		w.stream.Close()
		s.account.Free(w.room)
	}
	s.spilled.Close()
	s.windows = nil
	s.spilled = nil
}

// A window is what one input needs to move through a streamed page.
type window struct {
	page   *streamedPage
	room   []byte
	stream *codec.Stream // nil until compressed bytes are needed
	at     int           // the offset in the page that the stream has reached
}

// fill fills dst from an offset in the page. Calls must move forward.
func (w *window) fill(dst []byte, from int) error {
	if n := min(len(dst), w.page.plain-from); n > 0 {
		if err := readAt(w.page.stored, dst[:n], int64(from)); err != nil || n == len(dst) {
			return err
		}
		dst = dst[n:]
		from += n
	}
	return w.decompress(dst, from)
}

func (w *window) decompress(dst []byte, from int) (err error) {
	if p := w.page; w.stream == nil {
		compressed := io.NewSectionReader(p.stored, int64(p.plain), p.stored.Size()-int64(p.plain))
		if w.stream, err = codec.NewStream(p.codec, p.account, compressed, p.size-p.plain); err != nil {
			return err
		}
	}
	if err := w.stream.Skip(from - w.at); err != nil {
		return err
	}
	w.at = from + len(dst)
	return w.stream.Fill(dst)
}
