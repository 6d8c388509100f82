package textfile

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/storage"
)

const (
	storedBufferBytes = 256 << 10
	// What the libraries' decoders hold on the Go heap, besides the window that zstd data declares.
	inflateBytes, bzip2Bytes, unzstdBytes = 128 << 10, 4 << 20, 3 << 19
	// usualZstdWindow is the largest that the format asks every decoder to take.
	usualZstdWindow = 8 << 20
)

// charset returns the encoding, or nil for UTF-8.
func (o *Options) charset() (encoding.Encoding, error) {
	charset, ok := map[string]encoding.Encoding{
		"":             nil,
		"iso-8859-1":   charmap.ISO8859_1,
		"latin1":       charmap.ISO8859_1,
		"windows-1252": charmap.Windows1252,
		"cp1252":       charmap.Windows1252,
		"utf-16":       unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"utf-32":       utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
		"us-ascii":     ascii{},
		"utf-16be":     unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"utf-16le":     unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	}[o.Encoding]
	if !ok {
		return nil, sqlerr.Unsupported("the encoding %s; there are UTF-8, US-ASCII, UTF-16, UTF-16BE, UTF-16LE, "+
			"UTF-32, ISO-8859-1 and windows-1252", o.Encoding)
	}
	return charset, nil
}

// A stream is a file's text, as UTF-8.
type stream struct {
	io.Reader
	file    storage.Reader
	account *memory.Account
	zstd    *zstd.Decoder
}

// openStream starts at an offset, which must be 0 unless the file is seekable.
func openStream(store storage.Store, file File, o *Options, from int64, account *memory.Account) (*stream, error) {
	charset, err := o.charset()
	if err != nil {
		return nil, err
	}
	pin := file.Pin
	if pin == nil {
		pin = storage.NewPin(storage.Object{Path: file.Path, Size: file.Size})
	}
	opened, err := pin.Open(store)
	if err != nil {
		return nil, err
	}
	s := &stream{Reader: &storedBytes{opened, from, file.Size}, file: opened, account: account.Sibling()}
	if ending := format.CompressionOf(file.Path); ending != "" {
		if err := s.decompress(ending); err != nil {
			s.close()
			return nil, err
		}
	}
	if charset != nil {
		s.Reader = charset.NewDecoder().Reader(bufio.NewReaderSize(s.Reader, firstReadBytes))
	}
	return s, nil
}

func (s *stream) decompress(ending string) (err error) {
	if err := s.account.Reserve(storedBufferBytes + inflateBytes); err != nil {
		return err
	}
	stored := bufio.NewReaderSize(s.Reader, storedBufferBytes)
	switch ending {
	case ".gz":
		s.Reader, err = gzip.NewReader(stored)
	case ".deflate":
		s.Reader, err = newZlibStreams(stored)
	case ".bz2":
		s.Reader = bzip2.NewReader(stored)
		err = s.account.Reserve(bzip2Bytes)
	case ".zst", ".zstd":
		err = s.openZstd(stored)
	default:
		err = sqlerr.Unsupported("text files compressed as %s; use gzip or zstd", ending)
	}
	return err
}

func (s *stream) openZstd(stored *bufio.Reader) error {
	start, err := stored.Peek(zstd.HeaderMaxSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	var header zstd.Header
	if err := header.Decode(start); err != nil {
		return err
	}
	window := header.WindowSize
	if header.SingleSegment {
		window = min(header.FrameContentSize, 1<<40)
	}
	if err := s.account.Reserve(unzstdBytes + int64(window)); err != nil {
		return err
	}
	// The limit is for later frames, whose windows have not been charged.
	s.zstd, err = zstd.NewReader(stored,
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(max(window, usualZstdWindow)))
	s.Reader = s.zstd
	return err
}

// fill reads until dst is full or the text ends.
// Unlike io.ReadFull, it tells that from compressed data that is cut off.
func (s *stream) fill(dst []byte) (n int, ended bool, err error) {
	for n < len(dst) && err == nil {
		var more int
		more, err = s.Read(dst[n:])
		n += more
	}
	if errors.Is(err, io.EOF) {
		return n, true, nil
	}
	return n, false, err
}

func (s *stream) close() {
	if s.zstd != nil {
		s.zstd.Close()
	}
	s.account.Close()
	_ = s.file.Close() // Nothing was written.
}

// storedBytes reads a file to its end, which must be where it was when the file was listed.
type storedBytes struct {
	file     io.ReaderAt
	at, size int64
}

func (s *storedBytes) Read(dst []byte) (int, error) {
	n, err := s.file.ReadAt(dst[:min(int64(len(dst)), s.size+1-s.at)], s.at)
	s.at += int64(n)
	if s.at > s.size || errors.Is(err, io.EOF) && s.at < s.size {
		return 0, storage.ErrChanged
	}
	return n, err
}
