package format

import (
	"testing"

	"github.com/dovetail/dovetail/internal/storage"
)

type smallFooter struct{ path string }

func (*smallFooter) Footprint() int64 { return 100 }

func TestFooterCacheIsBounded(t *testing.T) {
	access := NewAccess(storage.Local{})
	load := func() (*smallFooter, error) {
		return LoadFooter(access, &File{Path: "a"}, func(_ storage.Store, path string, _, _ int64) (*smallFooter, error) {
			return &smallFooter{path}, nil
		})
	}
	first, _ := load()
	if again, _ := load(); again != first {
		t.Error("a footer was parsed twice")
	}
	access.footers.admit(cachedFooter{footerKey{path: "large"}, maxCachedBytes})
	if again, err := load(); err != nil || again == first || access.footers.bytes > maxCachedBytes {
		t.Errorf("the cache holds %d bytes: %v", access.footers.bytes, err)
	}
}
