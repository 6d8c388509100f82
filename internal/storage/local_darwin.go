package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

func renameExclusive(from, to string) error { return unix.RenamexNp(from, to, unix.RENAME_EXCL) }

func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

// copyInKernel copies nothing: macOS can clone only whole files.
func copyInKernel(_, _ *os.File, _, _ int64) int64 { return 0 }
