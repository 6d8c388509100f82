package storage

import (
	"errors"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

func renameExclusive(from, to string) error { return renameWith(from, to, unix.RENAME_NOREPLACE) }

func exchange(a, b string) error { return renameWith(a, b, unix.RENAME_EXCHANGE) }

func renameWith(from, to string, flag uint) error {
	err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, flag)
	if errors.Is(err, unix.EINVAL) { // The file system does not know the flag.
		return unix.ENOTSUP
	}
	return err
}

// copyInKernel appends up to n bytes of src to dst and returns how many. It leaves src's position alone.
func copyInKernel(dst, src *os.File, offset, n int64) int64 {
	const maxStep = 1 << 30
	defer runtime.KeepAlive(src)
	defer runtime.KeepAlive(dst)
	var copied int64
	for copied < n {
		at := offset + copied
		step, err := unix.CopyFileRange(int(src.Fd()), &at, int(dst.Fd()), nil, int(min(n-copied, maxStep)), 0)
		if err != nil || step == 0 {
			break
		}
		copied += int64(step)
	}
	return copied
}
