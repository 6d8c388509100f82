package worker

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/dataset"
)

// enterDir makes the driver's working folder the worker's, if the stage has a path that starts from there.
// Otherwise the executors need not have that folder.
func enterDir(dir string, root *physical.Node) error {
	var relative *physical.Scan
	root.WalkStage(func(n *physical.Node) {
		scan, ok := n.Op.(*physical.Scan)
		if ok && relative == nil && slices.ContainsFunc(scan.Table.Whereabouts(), isRelative) {
			relative = scan
		}
	})
	if relative == nil {
		return nil
	}
	if err := os.Chdir(dir); err != nil {
		return fmt.Errorf("cannot read %s: %w", relative.Table.Path, err)
	}
	return nil
}

func isRelative(f dataset.File) bool { return !filepath.IsAbs(f.Path) && !storage.IsURL(f.Path) }
