package delta

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/lake"
)

// A commitLine is an action, or one of the other lines of a commit that tell whether it is whole.
type commitLine struct {
	action
	Info    json.RawMessage `json:"commitInfo"` // any JSON
	Changes *struct{}       `json:"cdc"`
}

// A tally is what a commit was found to have.
type tally struct {
	lines, adds, removes, changeFiles, vectors int64

	rows        int64 // of the adds
	lacksRows   bool  // some add does not count its own
	hasMetadata bool
	info        json.RawMessage
}

func (t *tally) count(line *commitLine) {
	t.lines++
	if line.Add != nil {
		t.countAdd(line.Add)
	}
	if line.Remove != nil {
		t.removes++
	}
	if line.Changes != nil {
		t.changeFiles++
	}
	if line.Metadata != nil {
		t.hasMetadata = true
	}
	if line.Info != nil {
		t.info = line.Info
	}
}

func (t *tally) countAdd(add *fileAction) {
	t.adds++
	if add.Vector != nil {
		t.vectors++
	}
	// Spark puts the count first, which spares parsing the rest.
	rest, isFirst := strings.CutPrefix(add.Stats, `{"numRecords":`)
	digits, _, _ := strings.Cut(rest, ",")
	rows, err := strconv.ParseInt(strings.Trim(digits, " }"), 10, 64)
	t.rows += rows
	t.lacksRows = t.lacksRows || !isFirst || err != nil
}

// commitInfo is what Spark and delta-rs say that a commit has done.
type commitInfo struct {
	Operation string                `json:"operation"`
	Metrics   map[string]lake.Count `json:"operationMetrics"`
}

func (i commitInfo) sum(metrics ...string) (total int64) {
	for _, name := range metrics {
		total += int64(i.Metrics[name])
	}
	return total
}

func (i commitInfo) changesColumns() bool {
	return slices.Contains([]string{
		"ADD COLUMN", "ADD COLUMNS", "CHANGE COLUMN", "DROP COLUMNS", "RENAME COLUMN", "REPLACE COLUMNS",
	}, i.Operation)
}

// changesFiles reports whether the metrics are known to count the commit's own actions.
func (i commitInfo) changesFiles() bool {
	return strings.HasSuffix(i.Operation, "TABLE AS SELECT") || slices.Contains([]string{
		"WRITE", "STREAMING UPDATE", "DELETE", "UPDATE", "MERGE", "TRUNCATE", "OPTIMIZE", "REORG", "RESTORE", "CONVERT",
	}, i.Operation)
}

// leastAdds returns how many files a commit must add, with those of its change feed, as delta-rs counts them.
func (i commitInfo) leastAdds(found tally) int64 {
	byDeltaRS := i.sum("num_added_files", "num_target_files_added", "numFilesAdded", "numRestoredFile")
	bySpark := max(
		i.sum("numAddedFiles", "numTargetFilesAdded", "numRestoredFiles", "numConvertedFiles"),
		i.sum("numFiles"),
	)
	// Spark counts the empty file that its first task may write, and leaves it out of the commit. The rows tell.
	written := max(i.sum("numOutputRows"), i.sum("numCopiedRows", "numUpdatedRows"))
	if found.lacksRows || found.changeFiles > 0 || found.rows >= written {
		bySpark--
	}
	return max(byDeltaRS, bySpark)
}

// checkCommit compares a commit with what it says of itself. Its numbers of files are left to a checksum, if there
// is one, which tells for certain what the metrics only suggest.
func (l *log) checkCommit(found tally, version int64, hasChecksum bool) error {
	path := l.commitPath(version)
	if found.lines == 0 {
		return l.damaged(`%s is empty; if it is meant to be, give it the line {"commitInfo":{}}`, path)
	}
	var info commitInfo
	isKnown := json.Unmarshal(found.info, &info) == nil
	if isKnown && info.changesColumns() && !found.hasMetadata {
		return l.damaged("%s is cut short: its operation is %s, and it has no schema", path, info.Operation)
	}
	if !isKnown || !info.changesFiles() {
		return nil
	}
	short := func(what string, found, counted int64) error {
		if found >= counted {
			return nil
		}
		return l.damaged("%s is cut short: it has %d %s, and its metrics count %d", path, found, what, counted)
	}
	vectors := info.sum("numDeletionVectorsAdded", "numTargetDeletionVectorsAdded")
	if err := short("deletion vectors", found.vectors, vectors); err != nil || hasChecksum {
		return err
	}
	if err := short("added files", found.adds+found.changeFiles, info.leastAdds(found)); err != nil {
		return err
	}
	return short("removed files", found.removes, info.sum(
		"num_removed_files", "num_target_files_removed", "numFilesRemoved", "numRemovedFile", // delta-rs
		"numRemovedFiles", "numTargetFilesRemoved", // Spark
	))
}
