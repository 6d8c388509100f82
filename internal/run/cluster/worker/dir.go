package worker

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
)

// enterDir makes the driver's working folder the worker's, if the stage has a path that starts from there.
// Otherwise the executors need not have that folder.
func enterDir(dir string, root *physical.Node) error {
	var relative *physical.Scan
	root.WalkStage(func(n *physical.Node) {
		scan, ok := n.Op.(*physical.Scan)
		if ok && relative == nil && table.HasPath(scan.Table, isRelative) {
			relative = scan
		}
	})
	if relative == nil {
		return nil
	}
	if err := os.Chdir(dir); err != nil {
		return fmt.Errorf("cannot read %s: %w", relative.Table.Describe().Location, err)
	}
	return nil
}

func isRelative(path string) bool { return !filepath.IsAbs(path) && !storage.IsURL(path) }
