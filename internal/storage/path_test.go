package storage

import "testing"

func TestPaths(t *testing.T) {
	for _, c := range []struct {
		path, dir, base, joined string
		isURL                   bool
	}{
		{"a/b", "a", "b", "a/b/x/y", false},
		{"/", "/", "/", "/x/y", false},
		{"", ".", ".", "x/y", false},
		{"a/s3://b", "a/s3:", "b", "a/s3://b/x/y", false},
		{"s3://b/k/1%20?#", "s3://b/k", "1%20?#", "s3://b/k/1%20?#/x/y", true},
		{"s3://b/k/", "s3://b/k", "k", "s3://b/k/x/y", true},
		{"s3a://b/k", "s3a://b", "k", "s3a://b/k/x/y", true},
		{"s3://b", "s3://b", "b", "s3://b/x/y", true},
	} {
		dir, base, joined := Dir(c.path), Base(c.path), Join(c.path, "x", "", "y")
		if dir != c.dir || base != c.base || joined != c.joined || IsURL(c.path) != c.isURL {
			t.Errorf("%q: got %q, %q, %q, %v", c.path, dir, base, joined, IsURL(c.path))
		}
	}
}
