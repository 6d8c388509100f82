package storage

import (
	"io/fs"
	"strconv"
	"strings"
	"syscall"
)

// VersionOf returns a text that changes when the file that Stat described is replaced or rewritten.
//
// An object's is its ETag. A local file's has four parts, of which the last two can change while its bytes do not:
//
//	time of its last write | inode | ctime | mode, owner, group and number of links
func VersionOf(info fs.FileInfo) string {
	switch sys := info.Sys().(type) {
	case Object:
		return sys.Version
	case *syscall.Stat_t:
		const usualBytes = 64
		version := strconv.AppendInt(make([]byte, 0, usualBytes), info.ModTime().UnixNano(), 36)
		version = strconv.AppendUint(append(version, partMark...), sys.Ino, 36)
		version = strconv.AppendInt(append(version, partMark...), ctime(sys), 36)
		version = append(version, partMark...)
		for _, attribute := range [...]int64{int64(sys.Mode), int64(sys.Uid), int64(sys.Gid), int64(sys.Nlink)} {
			version = append(strconv.AppendInt(version, attribute, 36), ' ')
		}
		return string(version)
	}
	return ""
}

const partMark = "\x00" // No ETag has it.

// Portable returns the part of a version on which all machines agree. Each mount may number inodes in its own way.
func Portable(version string) string {
	portable, _, _ := strings.Cut(version, partMark)
	return portable
}

// WithoutStatus returns the part of a version that a chmod or a hard link leaves alone.
func WithoutStatus(version string) string { return statusOf(version).file }

// SameFile reports whether two versions differ at most as they would after a chmod or a new hard link.
func SameFile(a, b string) bool { return WithoutStatus(a) == WithoutStatus(b) }

// A status is a version in its parts. Only a local file has a ctime and attributes.
type status struct {
	file       string // the ETag, or the time of the last write and the inode
	ctime      string
	attributes string
}

func statusOf(version string) status {
	written, rest, _ := strings.Cut(version, partMark)
	inode, rest, hasStatus := strings.Cut(rest, partMark)
	if !hasStatus {
		return status{file: version}
	}
	changed, attributes, _ := strings.Cut(rest, partMark)
	return status{file: version[:len(written)+len(partMark)+len(inode)], ctime: changed, attributes: attributes}
}
