package storage

import "io/fs"

// macOS shows its ACLs only to C, so they are not carried over.

func copyACL(_, _ string) {}

func inheritACL(_, _ string) bool { return false }

func admitGroup(string, int, fs.FileMode) {}

func sameACL(_, _ string) bool { return true }

// IsMountPoint reports false: on macOS a mount point has a device of its own, which tells it.
func IsMountPoint(string) bool { return false }
