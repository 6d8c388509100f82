//go:build !amd64

package csv

func findMarks(block *[blockBytes]byte, m *marks) uint64 { return findMarksPortably(block, m) }
