package storage

import (
	"bytes"

	"golang.org/x/sys/unix"
)

// aclNames are the attributes that hold a folder's ACL, and the one that it passes on.
func aclNames() []string { return []string{"system.posix_acl_access", "system.posix_acl_default"} }

func readACL(path, name string) []byte {
	size, err := unix.Getxattr(path, name, nil)
	if err != nil {
		return nil
	}
	value := make([]byte, size)
	if size, err = unix.Getxattr(path, name, value); err != nil {
		return nil
	}
	return value[:size]
}

func copyACL(path, model string) {
	for _, name := range aclNames() {
		if value := readACL(model, name); value != nil {
			_ = unix.Lsetxattr(path, name, value, 0)
		} else {
			_ = unix.Lremovexattr(path, name)
		}
	}
}

func sameACL(a, b string) bool {
	for _, name := range aclNames() {
		if !bytes.Equal(readACL(a, name), readACL(b, name)) {
			return false
		}
	}
	return true
}

// IsMountPoint reports whether a local folder is known to be one. A bind mount can have its parent's device.
func IsMountPoint(dir string) bool {
	var stat unix.Statx_t
	return unix.Statx(unix.AT_FDCWD, dir, 0, 0, &stat) == nil && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}
