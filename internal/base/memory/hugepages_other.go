//go:build !linux

package memory

func adviseHugePages([]byte) {}

func adviseSmallPages([]byte) {}
