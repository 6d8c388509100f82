package csv

// findMarks is findMarksPortably in SSE2.
//
//go:noescape
func findMarks(block *[blockBytes]byte, m *marks) uint64
