package storage

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"math"

	"golang.org/x/sys/unix"
)

// The attributes that hold the ACL of a file or a folder, and the one that a folder passes on.
const (
	accessACL  = "system.posix_acl_access"
	defaultACL = "system.posix_acl_default"
)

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
	for _, name := range []string{accessACL, defaultACL} {
		if value := readACL(model, name); value != nil {
			_ = unix.Lsetxattr(path, name, value, 0)
		} else {
			_ = unix.Lremovexattr(path, name)
		}
	}
}

func sameACL(a, b string) bool {
	for _, name := range []string{accessACL, defaultACL} {
		if !bytes.Equal(readACL(a, name), readACL(b, name)) {
			return false
		}
	}
	return true
}

// inheritACL gives a new file its folder's ACL, and reports whether there is one.
func inheritACL(path, dir string) bool {
	value := readACL(dir, accessACL)
	if value != nil {
		_ = unix.Lsetxattr(path, accessACL, value, 0)
	}
	return value != nil
}

// admitGroup gives a file an ACL in which a group has the rights, in place of the file's own group.
func admitGroup(path string, group int, rights fs.FileMode) {
	// The layout and the tags are those of linux/posix_acl_xattr.h and linux/posix_acl.h.
	const version, owner, owningGroup, namedGroup, mask, others, nobody = 2, 0x01, 0x04, 0x08, 0x10, 0x20, math.MaxUint32
	type entry struct {
		Tag, Rights uint16
		ID          uint32
	}
	value, err := binary.Append(binary.LittleEndian.AppendUint32(nil, version), binary.LittleEndian, []entry{
		{owner, 0o7, nobody},
		{owningGroup, 0, nobody},
		{namedGroup, uint16(rights), uint32(group)},
		{mask, uint16(rights), nobody},
		{others, 0, nobody},
	})
	if err == nil {
		_ = unix.Lsetxattr(path, accessACL, value, 0)
	}
}

// IsMountPoint reports whether a local folder is known to be one. A bind mount can have its parent's device.
func IsMountPoint(dir string) bool {
	var stat unix.Statx_t
	return unix.Statx(unix.AT_FDCWD, dir, 0, 0, &stat) == nil && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}
