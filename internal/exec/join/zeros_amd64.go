package join

// flagZeroGroups is flagEachZero for slices of one length, a multiple of zerosAtOnce.
//
//go:noescape
func flagZeroGroups(flags []bool, rows []uint32)
