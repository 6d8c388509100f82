package delta

import (
	"encoding/json"
	"errors"
	"io/fs"
	"slices"

	"github.com/dovetail/dovetail/internal/dataset"
	"github.com/dovetail/dovetail/internal/lake"
	"github.com/dovetail/dovetail/internal/storage"
)

// A file of JSON lines that was cut between two of them is still valid. Only the counts that a log keeps
// elsewhere show what it has lost. They are all optional, so one that cannot be parsed is passed over.

// A commitLine is an action, or one of the other lines of a commit that tell whether it is whole.
type commitLine struct {
	action
	Info    json.RawMessage `json:"commitInfo"` // any JSON
	Changes *struct{}       `json:"cdc"`
}

// A tally is what a commit was found to have.
type tally struct {
	lines, files int64
	info         json.RawMessage
}

func (t *tally) count(line *commitLine) {
	t.lines++
	if line.Add != nil || line.Remove != nil || line.Changes != nil {
		t.files++
	}
	if line.Info != nil {
		t.info = line.Info
	}
}

func (l *log) checkCommit(found tally, version int64) error {
	if found.lines == 0 {
		return l.damaged(`%s is empty; if it is meant to be, give it the line {"commitInfo":{}}`, l.commitPath(version))
	}
	if least := leastFiles(found.info); found.files < least {
		return l.damaged("%s is cut short: it adds or removes %d files, and its metrics count %d",
			l.commitPath(version), found.files, least)
	}
	return nil
}

// leastFiles returns how many files a commit must add or remove, by the metrics of Spark or delta-rs.
func leastFiles(commitInfo json.RawMessage) int64 {
	var info struct {
		Operation string                `json:"operation"`
		Metrics   map[string]lake.Count `json:"operationMetrics"`
	}
	changesRows := []string{"WRITE", "DELETE", "UPDATE", "MERGE", "OPTIMIZE"}
	if json.Unmarshal(commitInfo, &info) != nil || !slices.Contains(changesRows, info.Operation) {
		return 0
	}
	sum := func(names ...string) (total int64) {
		for _, name := range names {
			total += int64(info.Metrics[name])
		}
		return total
	}
	byDeltaRS := sum("num_added_files", "num_removed_files", "num_target_files_added", "num_target_files_removed")
	bySpark := sum("numAddedFiles", "numRemovedFiles", "numTargetFilesAdded", "numTargetFilesRemoved")
	bySpark = max(bySpark, sum("numFiles"))
	// Spark counts the empty file that its first task may write, and leaves it out of the commit.
	return max(byDeltaRS, bySpark-1, min(sum("numOutputRows"), 1))
}

const lastCheckpointName = "_last_checkpoint"

// checkCheckpoint compares the adds of a checkpoint with what its writer has counted.
func (l *log) checkCheckpoint(c checkpoint, adds int64) error {
	if !l.hasLast {
		return nil
	}
	var last struct {
		Version int64      `json:"version"`
		Adds    lake.Count `json:"numOfAddFiles"`
	}
	known, err := l.readCounts(storage.Join(l.dir, lastCheckpointName), &last)
	if known && last.Version == c.version && adds < int64(last.Adds) {
		return l.damaged("the checkpoint %s has %d files, and %s counts %d",
			c.paths[0], adds, lastCheckpointName, last.Adds)
	}
	return err
}

// checkVersion compares a table's files with the checksum of their version.
func (l *log) checkVersion(t *dataset.Table, version int64) error {
	path, ok := l.checksums[version]
	if !ok {
		return nil
	}
	var sums struct {
		Files *int   `json:"numFiles"`
		Bytes *int64 `json:"tableSizeBytes"`
	}
	known, err := l.readCounts(path, &sums)
	if known && sums.Files != nil && sums.Bytes != nil && (*sums.Files != t.NumFiles() || *sums.Bytes != t.Bytes()) {
		return l.damaged("version %d has %d files of %d bytes, and %s counts %d of %d",
			version, t.NumFiles(), t.Bytes(), path, *sums.Files, *sums.Bytes)
	}
	return err
}

// readCounts parses a file of JSON, and reports whether it could. Writers replace and remove such files at any time.
func (l *log) readCounts(path string, counts any) (known bool, err error) {
	text, err := l.ReadAll(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, storage.ErrChanged) {
		return false, nil
	}
	return err == nil && json.Unmarshal(text, counts) == nil, err
}
