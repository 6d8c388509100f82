package storage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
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

// PrepareToReplace gives a new folder what the files in another inherit, such as its group, and closes it to
// other users until CopyAccess. What is written there may be for a subfolder that is more private than the model.
func PrepareToReplace(dir, model string) {
	CopyAccess(dir, model)
	if access, err := AccessOf(dir); err == nil {
		_ = os.Chmod(dir, access.Mode&^0o077)
	}
}

// SameAccess reports whether two folders are known to let the same users do the same.
func SameAccess(a, b string) bool {
	first, errA := AccessOf(a)
	second, errB := AccessOf(b)
	return errA == nil && errB == nil && first == second && sameACL(a, b)
}

// KeepAsPrivateAs makes a new file or folder no more open than the folder that it is for. Whoever could read that
// folder before can read it, so where the folder is closed to others it also gets the folder's owner, group and ACL.
// It does what this process may: the folder guards what is in it regardless.
func KeepAsPrivateAs(path, dir string) {
	folder, errFolder := AccessOf(dir)
	own, errOwn := AccessOf(path)
	if errFolder != nil || errOwn != nil {
		return
	}
	const othersRead = 0o004
	switch {
	case folder.Mode&othersRead == 0:
		admitUsersOf(path, own, dir, folder)
	case folder.Mode&fs.ModeSetgid != 0 && own.Group != folder.Group:
		giveTo(path, own.Owner, folder.Group)
	}
	const owners = 0o700 | fs.ModeDir | fs.ModeSetgid | fs.ModeSticky
	if mode := own.Mode & (folder.Mode | owners); mode != own.Mode || folder.Mode&othersRead == 0 {
		_ = os.Chmod(path, mode) // This also bounds what an ACL allows.
	}
}

// admitUsersOf makes the users of a closed folder those of a new file in it.
func admitUsersOf(path string, own Access, dir string, folder Access) {
	if own.Owner != folder.Owner || own.Group != folder.Group {
		giveTo(path, folder.Owner, folder.Group)
	}
	if inheritACL(path, dir) {
		return
	}
	if now, err := AccessOf(path); err == nil && now.Group != folder.Group { // The writer is no member of that group.
		admitGroup(path, folder.Group, folder.Mode>>3&0o7)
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

// CheckRemovable fails if this process may not remove a local file.
func CheckRemovable(path string) error {
	dir := filepath.Dir(path)
	user := os.Geteuid()
	folder, err := AccessOf(dir)
	if err == nil && folder.Mode&fs.ModeSticky != 0 && user != 0 && user != folder.Owner {
		if file, err := AccessOf(path); err == nil && file.Owner != user {
			return &fs.PathError{Op: "remove", Path: path, Err: syscall.EPERM}
		}
	}
	return CheckWritable(dir)
}
