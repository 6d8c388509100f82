package delta

import (
	"encoding/json"
	"errors"
	"io/fs"
	"strings"

	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/lake"
)

// A file of JSON lines that was cut between two of them is still valid. Only the counts that a log keeps
// elsewhere show what it has lost. They are all optional, so one that cannot be parsed is passed over.

const lastCheckpointName = "_last_checkpoint"

// checkpointTotals are what a checkpoint and its sidecars were found to have.
type checkpointTotals struct{ actions, adds, sidecars int64 }

// checkCheckpoint compares a checkpoint with what its writer has counted.
func (l *log) checkCheckpoint(c checkpoint, found checkpointTotals) error {
	if !l.hasLast {
		return nil
	}
	var last struct {
		Version int64      `json:"version"`
		Actions lake.Count `json:"size"`
		Adds    lake.Count `json:"numOfAddFiles"`
		V2      struct {
			Path     string     `json:"path"`
			Sidecars []struct{} `json:"sidecarFiles"`
		} `json:"v2Checkpoint"`
	}
	known, err := l.readCounts(storage.Join(l.dir, lastCheckpointName), &last)
	if !known || last.Version != c.version {
		return err
	}
	short := func(what string, found, counted int64) error {
		if found >= counted {
			return nil
		}
		return l.damaged("the checkpoint %s has %d %s, and %s counts %d",
			c.paths[0], found, what, lastCheckpointName, counted)
	}
	if err := short("files", found.adds, int64(last.Adds)); err != nil {
		return err
	}
	// A cut Parquet file shows itself. The other counts are of one checkpoint, and a version may have several.
	isAnother := last.V2.Path != "" && storage.Base(last.V2.Path) != storage.Base(c.paths[0])
	if isAnother || !strings.HasSuffix(c.paths[0], ".json") {
		return nil
	}
	if err := short("sidecars", found.sidecars, int64(len(last.V2.Sidecars))); err != nil {
		return err
	}
	return short("actions", found.actions, int64(last.Actions))
}

// A checksum is the totals of a version's files, from its .crc file.
type checksum struct {
	path    string
	version int64

	Files       *int64     `json:"numFiles"`
	Bytes       *int64     `json:"tableSizeBytes"`
	DeletedRows lake.Count `json:"numDeletedRecordsOpt"`
}

// readChecksum returns the newest checksum up to a version, or nil if there is none since the last checkpoint.
func (l *log) readChecksum(version int64) (*checksum, error) {
	for ; l.commits[version] != nil || l.checkpoints[version] != nil; version-- {
		if path, ok := l.checksums[version]; ok {
			sum := &checksum{path: path, version: version}
			known, err := l.readCounts(path, sum)
			if !known || sum.Files == nil || sum.Bytes == nil {
				return nil, err
			}
			return sum, nil
		}
		if l.checkpoints[version] != nil {
			break
		}
	}
	return nil, nil
}

// checkEarlierVersion counts the files at the checksum's version, if later commits have no checksum of their own.
func (l *log) checkEarlierVersion(s *state, version int64) error {
	sum := s.checksum
	if sum == nil || sum.version == version {
		return nil
	}
	var files int64
	for range s.liveAt(sum.version) {
		files++
	}
	if files != *sum.Files {
		return l.damaged("version %d has %d files, and %s counts %d", sum.version, files, sum.path, *sum.Files)
	}
	return nil
}

// versionTotals are what a version was found to have.
type versionTotals struct{ files, bytes, deletedRows int64 }

func (t *versionTotals) count(add *fileAction) {
	t.files++
	t.bytes += add.Size
	if add.Vector != nil {
		t.deletedRows += add.Vector.Rows
	}
}

// checkVersion compares a version with the checksum, if that is its own.
func (l *log) checkVersion(sum *checksum, version int64, found versionTotals) error {
	switch {
	case sum == nil || sum.version != version:
	case found.files != *sum.Files || found.bytes != *sum.Bytes:
		return l.damaged("version %d has %d files of %d bytes, and %s counts %d of %d",
			version, found.files, found.bytes, sum.path, *sum.Files, *sum.Bytes)
	case found.deletedRows < int64(sum.DeletedRows):
		return l.damaged("version %d has %d deleted rows, and %s counts %d",
			version, found.deletedRows, sum.path, sum.DeletedRows)
	}
	return nil
}

// readCounts parses a file of JSON, and reports whether it could. Writers replace and remove such files at any time.
func (l *log) readCounts(path string, counts any) (known bool, err error) {
	text, err := l.ReadAll(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, storage.ErrChanged) {
		return false, nil
	}
	return err == nil && json.Unmarshal(text, counts) == nil, err
}
