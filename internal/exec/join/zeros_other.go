//go:build !amd64

package join

func flagZeroGroups(flags []bool, rows []uint32) { flagEachZero(flags, rows) }
