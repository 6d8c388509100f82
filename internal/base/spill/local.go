package spill

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// maxPieces is IOV_MAX on Linux and macOS.
const maxPieces = 1024

type localFile struct{ *os.File }

func (f localFile) WriteAllAt(pieces [][]byte, offset int64) error {
	for len(pieces) > 0 {
		n, err := unix.Pwritev(int(f.Fd()), pieces[:min(len(pieces), maxPieces)], offset)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return err
		}
		offset += int64(n)
		for len(pieces) > 0 && n >= len(pieces[0]) {
			n -= len(pieces[0])
			pieces = pieces[1:]
		}
		if n > 0 { // The write ended within a piece.
			if _, err := f.WriteAt(pieces[0][n:], offset); err != nil {
				return err
			}
			offset += int64(len(pieces[0]) - n)
			pieces = pieces[1:]
		}
	}
	return nil
}
