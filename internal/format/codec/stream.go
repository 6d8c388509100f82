package codec

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
)

const (
	// inputBytes is how much stored data a stream reads at a time.
	inputBytes = 64 << 10
	// What the libraries' decoders hold on the Go heap, besides a window whose size the data declares.
	gzipBytes, zstdBytes, brotliBytes = 128 << 10, 3 << 19, 256 << 10
	// usualZstdWindow is the largest that the format asks every decoder to take.
	usualZstdWindow = 8 << 20
)

// A Stream decompresses one page piece by piece. Its memory follows from how far back the
// compressor looked, and not from the size of the page. It is for one goroutine.
type Stream struct {
	codec    format.CompressionCodec
	account  *memory.Account
	reserved int64
	reader   io.Reader
	free     func()
	left     int
}

// NewStream returns a stream of the size bytes that stored decompresses to. The caller must close it.
func NewStream(
	c format.CompressionCodec, account *memory.Account, stored *io.SectionReader, size int,
) (*Stream, error) {
	s := &Stream{codec: c, account: account, free: func() {}, left: size}
	var err error
	switch c {
	case format.Uncompressed:
		s.reader = stored
	case format.Snappy:
		err = s.openLZ(stored, snappyElements{})
	case format.Lz4, format.Lz4Raw:
		err = s.openLZ(stored, &lz4Sequences{framed: c == format.Lz4 && hasHadoopFrames(stored, size)})
	case format.Gzip:
		err = s.openGzip(stored)
	case format.Zstd:
		err = s.openZstd(stored)
	case format.Brotli:
		err = s.openBrotli(stored)
	default:
		return nil, unreadable(c)
	}
	if err != nil {
		s.Close()
		return nil, s.failure(err)
	}
	return s, nil
}

// Fill fills dst with the next bytes. With the last of them it checks that the data ends there.
func (s *Stream) Fill(dst []byte) (err error) {
	s.left -= len(dst)
	switch {
	case s.left < 0:
		err = errLength
	case s.left == 0:
		err = readExactly(dst, s.reader)
	default:
		_, err = io.ReadFull(s.reader, dst)
	}
	return s.failure(err)
}

// Skip passes over the next n bytes.
func (s *Stream) Skip(n int) (err error) {
	s.left -= n
	if n > 0 {
		_, err = io.CopyN(io.Discard, s.reader, int64(n))
	}
	return s.failure(err)
}

// HeldBytes returns the memory that the stream takes. A nil Stream takes none.
func (s *Stream) HeldBytes() int64 {
	if s == nil {
		return 0
	}
	if lz, ok := s.reader.(*lzReader); ok {
		return int64(cap(lz.inBlock) + cap(lz.out))
	}
	return s.reserved
}

// Close returns the stream's memory. It does nothing to a nil Stream.
func (s *Stream) Close() {
	if s != nil {
		s.free()
		s.account.Release(s.reserved)
	}
}

func (s *Stream) failure(err error) error {
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err == nil || memory.IsExceeded(err) {
		return err
	}
	return fmt.Errorf("decompressing %s data: %w", s.codec, err)
}

func (s *Stream) reserve(n int64) error {
	if err := s.account.Reserve(n); err != nil {
		return err
	}
	s.reserved += n
	return nil
}

func (s *Stream) openLZ(stored *io.SectionReader, syntax lzSyntax) error {
	r := &lzReader{account: s.account, stored: stored, size: s.left, syntax: syntax}
	s.reader = r
	s.free = r.free
	return r.start(usualHistory)
}

func (s *Stream) openGzip(stored io.Reader) (err error) {
	if err := s.reserve(inputBytes + gzipBytes); err != nil {
		return err
	}
	s.reader, err = gzip.NewReader(bufio.NewReaderSize(stored, inputBytes))
	return err
}

func (s *Stream) openZstd(stored io.Reader) error {
	input := bufio.NewReaderSize(stored, inputBytes)
	start, err := input.Peek(zstd.HeaderMaxSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	var header zstd.Header
	if err := header.Decode(start); err != nil {
		return err
	}
	window := header.WindowSize
	if header.SingleSegment {
		window = min(header.FrameContentSize, uint64(s.left))
	}
	if err := s.reserve(inputBytes + zstdBytes + int64(window)); err != nil {
		return err
	}
	// The limit is for later frames, whose windows have not been charged.
	limit := zstd.WithDecoderMaxMemory(max(window, usualZstdWindow))
	decoder, err := zstd.NewReader(input, zstd.WithDecoderConcurrency(1), limit)
	if err != nil {
		return err
	}
	s.reader = decoder
	s.free = decoder.Close
	return nil
}

func (s *Stream) openBrotli(stored *io.SectionReader) error {
	var first [1]byte
	if _, err := stored.ReadAt(first[:], 0); err != nil {
		return err
	}
	windowBits := 17 // or fewer, unless the first bit is set and the next three say how many more
	if first[0]&1 == 1 {
		windowBits += int(first[0] >> 1 & 7)
	}
	s.reader = brotli.NewReader(stored)
	return s.reserve(brotliBytes + 1<<windowBits)
}
