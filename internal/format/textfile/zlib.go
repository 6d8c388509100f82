package textfile

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/zlib"
)

// zlibStreams reads all the streams of a .deflate file, as Hadoop does. The library stops after the first,
// and files that were joined end to end have several.
type zlibStreams struct {
	stored  *bufio.Reader
	current io.Reader
}

func newZlibStreams(stored *bufio.Reader) (*zlibStreams, error) {
	first, err := zlib.NewReader(stored)
	return &zlibStreams{stored: stored, current: first}, err
}

func (z *zlibStreams) Read(dst []byte) (int, error) {
	n, err := z.current.Read(dst)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	if _, err := z.stored.Peek(1); err != nil {
		return n, err
	}
	return n, z.current.(zlib.Resetter).Reset(z.stored, nil)
}
