package settings

import (
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// fileSystemKeys name the file system of a path that has no scheme. The first that is set counts.
var fileSystemKeys = []string{
	"fs.defaultFS", "fs.default.name", hadoopPrefix + "fs.defaultFS", hadoopPrefix + "fs.default.name",
}

// RemoteFileSystem returns the key that makes Hadoop's default file system another than the local one, or "".
func (s Settings) RemoteFileSystem() string {
	for _, key := range fileSystemKeys {
		g, ok := s.find(key)
		if !ok {
			continue
		}
		if strings.HasPrefix(strings.TrimSpace(g.text), "file:") {
			return ""
		}
		return key
	}
	return ""
}

// CheckPath refuses a user's path that Spark would look for on a remote default file system.
func (s Settings) CheckPath(path string) error {
	key := s.RemoteFileSystem()
	scheme, _, hasScheme := strings.Cut(path, ":/")
	if key == "" || hasScheme && scheme != "" && !strings.Contains(scheme, "/") {
		return nil
	}
	return sqlerr.Unsupported("the path %s on the remote file system of %s; "+
		"write it as a file:// or s3:// URL, or give --conf %s=file:///", path, key, key)
}
