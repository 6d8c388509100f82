package storage

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Access is who may do what with a local file or folder.
type Access struct {
	Mode         fs.FileMode
	Owner, Group int
}

// AccessOf returns the access to a local path.
func AccessOf(path string) (Access, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Access{}, err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return Access{}, &fs.PathError{Op: "stat", Path: path, Err: errors.ErrUnsupported}
	}
	mode := info.Mode() & (fs.ModeDir | fs.ModePerm | fs.ModeSetgid | fs.ModeSticky)
	return Access{Mode: mode, Owner: int(stat.Uid), Group: int(stat.Gid)}, nil
}

// CopyAccess gives a file or folder that is to take another's place the same mode, group and owner, as far as
// this process may and the file system has them. SameAccess tells whether it did.
func CopyAccess(path, model string) {
	access, err := AccessOf(model)
	if err != nil {
		return
	}
	giveTo(path, access.Owner, access.Group)
	copyACL(path, model)
	if access.Mode.IsDir() {
		access.Mode |= 0o700 // Its maker must still be able to fill it.
	}
	_ = os.Chmod(path, access.Mode)
}

// SameAccess reports whether two folders are known to let the same users do the same.
func SameAccess(a, b string) bool {
	first, errA := AccessOf(a)
	second, errB := AccessOf(b)
	return errA == nil && errB == nil && first == second && sameACL(a, b)
}

// KeepAsPrivateAs makes a new file or folder no more open than the folder that it is for. Whoever could read that
// folder before can read it, so where the folder is closed to others it also gets the folder's owner and group.
// It does what this process may: the folder guards what is in it regardless.
func KeepAsPrivateAs(path, dir string) {
	folder, errFolder := AccessOf(dir)
	own, errOwn := AccessOf(path)
	if errFolder != nil || errOwn != nil {
		return
	}
	const othersRead = 0o004
	switch {
	case folder.Mode&othersRead == 0 && (own.Owner != folder.Owner || own.Group != folder.Group):
		giveTo(path, folder.Owner, folder.Group)
	case folder.Mode&fs.ModeSetgid != 0 && own.Group != folder.Group:
		giveTo(path, own.Owner, folder.Group)
	}
	const owners = 0o700 | fs.ModeDir | fs.ModeSetgid | fs.ModeSticky
	if mode := own.Mode & (folder.Mode | owners); mode != own.Mode {
		_ = os.Chmod(path, mode)
	}
}

// giveTo changes the group alone if the owner cannot be changed, which takes root.
func giveTo(path string, owner, group int) {
	if os.Lchown(path, owner, group) != nil {
		_ = os.Lchown(path, -1, group)
	}
}

// CheckWritable fails if this process may not add files to a local folder, or remove them.
func CheckWritable(dir string) error {
	if err := unix.Access(dir, unix.W_OK|unix.X_OK); err != nil {
		return &fs.PathError{Op: "change", Path: dir, Err: err}
	}
	return nil
}
