package runstore

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"

	"github.com/dovetail/dovetail/internal/run/profile"
)

// FormatVersion is that of the files that this code writes, and the newest that it reads.
// The fields of package profile are the format: one may be added, but a change to one needs a new version.
const FormatVersion = 1

// A file is a stored run, whose queries are Q.
type file[Q any] struct {
	Version int `json:"dovetailRun"`
	profile.Application
	Queries []Q
}

// versionOf returns the format of a stored run, which every version has as its first field, or 0 for another file.
func versionOf(source io.Reader) int {
	start := make([]byte, 64)
	n, _ := io.ReadFull(source, start)
	match := regexp.MustCompile(`^\s*\{\s*"dovetailRun"\s*:\s*(\d{1,9})`).FindSubmatch(start[:n])
	if match == nil {
		return 0
	}
	version, _ := strconv.Atoi(string(match[1]))
	return version
}

// IsRun reports whether a path is a stored run, of any format.
func IsRun(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	source, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = source.Close() }()
	return versionOf(source) > 0
}

// Read returns the run in a file.
func Read(path string) (*profile.Application, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }()
	if version := versionOf(source); version > FormatVersion {
		return nil, fmt.Errorf("the run in %s has format %d, and this dovetail reads up to %d; use a newer dovetail",
			path, version, FormatVersion)
	}
	var run file[*profile.Profile]
	err = json.NewDecoder(io.NewSectionReader(source, 0, 2*MaxRunBytes)).Decode(&run)
	if err == nil && (run.Version < 1 || slices.ContainsFunc(run.Queries, isBroken)) {
		err = errors.New("parts of it are missing")
	}
	if err != nil {
		return nil, fmt.Errorf("the run in %s is damaged: %w", path, err)
	}
	run.Application.Queries = run.Queries
	run.Source = path
	return &run.Application, nil
}

func isBroken(p *profile.Profile) bool {
	if p == nil || isBrokenTree(p.Plan) {
		return true
	}
	return p.Initial != nil && isBrokenTree(p.Initial) || slices.Contains(p.Stages, nil)
}

func isBrokenTree(n *profile.Node) bool {
	if n == nil {
		return true
	}
	isJoin := n.Join != nil
	if isJoin != (n.Role == profile.Joining) || isJoin && len(n.Inputs) != 2 {
		return true
	}
	return slices.ContainsFunc(n.Inputs, isBrokenTree)
}
