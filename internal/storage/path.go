package storage

import (
	"path"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// A path is either the system's, or a URL such as s3://bucket/key. What follows a URL's bucket is
// taken as it stands: it has no escapes, query or fragment. The functions here work for both kinds.

// IsURL reports whether a path starts with scheme://.
func IsURL(p string) bool {
	root, _ := CutRoot(p)
	return root != ""
}

// schemeOf returns the scheme of a path as Hadoop finds it, with one slash after it or two, or "".
func schemeOf(p string) string {
	scheme, _, ok := strings.Cut(p, ":/")
	if !ok || strings.Contains(scheme, "/") {
		return ""
	}
	return scheme
}

// ParsePath returns a user's path as a store takes it: a file: URL as a path of the system, and any other as it is.
// It refuses a URL that none of the store's object stores takes.
func ParsePath(store Store, p string) (string, error) {
	scheme := schemeOf(p)
	if scheme == "" || strings.EqualFold(scheme, "file") {
		return FromFileURL(p)
	}
	_, err := store.ObjectStore().Canonical(p)
	return p, err
}

// FromFileURL is ParsePath for a path that has passed it before. It changes only a file: URL.
func FromFileURL(p string) (string, error) {
	if !strings.EqualFold(schemeOf(p), "file") {
		return p, nil
	}
	rest := p[len("file:"):]
	hostAndPath, hasHost := strings.CutPrefix(rest, "//")
	if !hasHost {
		return rest, nil
	}
	host, rest, _ := strings.Cut(hostAndPath, "/")
	if host != "" && host != "localhost" {
		return "", sqlerr.Unsupported("file:// paths on another host, such as %s", p)
	}
	return "/" + rest, nil
}

// CutRoot cuts a URL into scheme://bucket and the rest. Any other path is all rest.
func CutRoot(p string) (root, rest string) {
	scheme, after, ok := strings.Cut(p, "://")
	if !ok || scheme == "" || strings.Contains(scheme, "/") {
		return "", p
	}
	bucket, _, _ := strings.Cut(after, "/")
	return p[:len(scheme)+len("://")+len(bucket)], after[len(bucket):]
}

// Join puts names below a folder. It does not clean, as ".." cannot be cancelled against a name that may be a link.
func Join(dir string, names ...string) string {
	for _, name := range names {
		if dir != "" && name != "" && !strings.HasSuffix(dir, "/") {
			name = "/" + name
		}
		dir += name
	}
	return dir
}

// Dir returns all but the last name of a path, as path.Dir does. A bucket, like "/", is its own folder.
func Dir(p string) string {
	root, rest := CutRoot(p)
	if root == "" {
		return path.Dir(p)
	}
	return root + rest[:max(0, strings.LastIndexByte(rest, '/'))]
}

// Base returns the last name of a path, as path.Base does.
func Base(p string) string { return path.Base(p) }

// AsPrefix returns what the paths under a folder start with.
func AsPrefix(dir string) string { return strings.TrimSuffix(dir, "/") + "/" }
