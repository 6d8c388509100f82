package storage

import (
	"bytes"
	"os"
	"testing"
)

func TestANewFileAdmitsTheUsersOfItsClosedFolder(t *testing.T) {
	dir := t.TempDir()
	admitGroup(dir, 4321, 0o5)
	acl := readACL(dir, accessACL)
	if acl == nil {
		t.Skip("the file system has no ACLs")
	}
	partition, file := dir+"/k=1", dir+"/part"
	if err := os.Mkdir(partition, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	KeepAsPrivateAs(partition, dir)
	KeepAsPrivateAs(file, dir)
	if !SameAccess(partition, dir) {
		t.Errorf("the partition has the ACL %x, and its table %x", readACL(partition, accessACL), acl)
	}
	const namedGroup = "\x08\x00\x05\x00\xe1\x10\x00\x00"
	access, err := AccessOf(file)
	if err != nil || access.Mode != 0o640 || !bytes.Contains(readACL(file, accessACL), []byte(namedGroup)) {
		t.Errorf("the file has %+v and the ACL %x (%v)", access, readACL(file, accessACL), err)
	}
}
