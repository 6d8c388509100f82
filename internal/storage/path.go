package storage

import (
	"path"
	"strings"
)

// A path is either the system's, or a URL such as s3://bucket/key. What follows a URL's bucket is
// taken as it stands: it has no escapes, query or fragment. The functions here work for both kinds.

// IsURL reports whether a path starts with scheme://.
func IsURL(p string) bool {
	root, _ := cutRoot(p)
	return root != ""
}

// WithoutScheme returns what the s3:// and s3a:// URLs of one object have in common.
func WithoutScheme(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	return rest
}

// cutRoot cuts a URL into scheme://bucket and the rest. Any other path is all rest.
func cutRoot(p string) (root, rest string) {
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
	root, rest := cutRoot(p)
	if root == "" {
		return path.Dir(p)
	}
	return root + rest[:max(0, strings.LastIndexByte(rest, '/'))]
}

// Base returns the last name of a path, as path.Base does.
func Base(p string) string { return path.Base(p) }

// AsPrefix returns what the paths under a folder start with.
func AsPrefix(dir string) string { return strings.TrimSuffix(dir, "/") + "/" }
