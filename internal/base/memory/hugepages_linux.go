package memory

import "golang.org/x/sys/unix"

func adviseHugePages(block []byte) {
	_ = unix.Madvise(block, unix.MADV_HUGEPAGE) // Only advice: a kernel without huge pages refuses it.
}

func adviseSmallPages(block []byte) {
	_ = unix.Madvise(block, unix.MADV_NOHUGEPAGE) // Only advice, as above.
}
