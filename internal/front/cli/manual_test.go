package cli

import (
	"flag"
	"path/filepath"
	"testing"

	"github.com/dovetail/dovetail/internal/testkit/manual"
)

var update = flag.Bool("update", false, "rewrite the outputs in the manual that are stale")

func TestManual(t *testing.T) {
	pages, err := manual.Pages("../../..")
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range pages {
		t.Run(filepath.Base(page.Path), func(t *testing.T) {
			t.Parallel()
			page.Run(t, manual.Options{Update: *update})
		})
	}
}
