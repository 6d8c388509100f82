package delta

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/table/lake"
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
	Operation     string                `json:"operation"`
	Metrics       map[string]lake.Count `json:"operationMetrics"`
	ReadVersion   *int64                `json:"readVersion"`
	IsBlindAppend bool                  `json:"isBlindAppend"`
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
// Those of CONVERT count the files of its source.
func (i commitInfo) changesFiles() bool {
	return strings.HasSuffix(i.Operation, "TABLE AS SELECT") || slices.Contains([]string{
		"WRITE", "STREAMING UPDATE", "DELETE", "UPDATE", "MERGE", "TRUNCATE", "OPTIMIZE", "REORG", "RESTORE",
	}, i.Operation)
}

// fileCounts are how many actions of each kind a commit must have. Its change files count as adds.
type fileCounts struct{ adds, removes, vectors int64 }

// least returns what a commit has if it is whole. delta-rs has its own names for the metrics, and counts exactly.
func (i commitInfo) least(found tally, version int64) fileCounts {
	least := i.leastBySpark(found, version)
	least.adds += i.sum("num_added_files", "num_target_files_added", "numFilesAdded", "numRestoredFile")
	least.removes += i.sum("num_removed_files", "num_target_files_removed", "numFilesRemoved", "numRemovedFile")
	return least
}

// leastBySpark allows for the ways in which Spark and Databricks count more than they commit.
func (i commitInfo) leastBySpark(found tally, version int64) fileCounts {
	// To settle a conflict with a commit that came between, they may drop actions that they have counted.
	if i.ReadVersion != nil && *i.ReadVersion < version-1 && !i.IsBlindAppend {
		return fileCounts{}
	}
	// A MERGE that loses its copy of the source starts again, and goes on adding to these two.
	mergeAdds := min(i.sum("numTargetFilesAdded"), 1)
	mergeRemoves := min(i.sum("numTargetFilesRemoved"), 1)

	least := fileCounts{
		adds:    max(i.sum("numFiles"), i.sum("numAddedFiles", "numRestoredFiles"), mergeAdds),
		removes: i.sum("numRemovedFiles") + mergeRemoves,
		vectors: i.sum("numDeletionVectorsAdded", "numTargetDeletionVectorsAdded"),
	}
	// They count the empty files that tasks write, and leave them out of the commit. The rows tell.
	_, countsRows := i.Metrics["numOutputRows"]
	written := max(i.sum("numOutputRows"), i.sum("numCopiedRows", "numUpdatedRows"))
	hasAllRows := !found.lacksRows && found.rows >= written
	switch {
	case hasAllRows && countsRows:
		least.adds = 0
	case hasAllRows || found.lacksRows || found.changeFiles > 0:
		least.adds = max(least.adds-1, 0)
	}
	return least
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
		return l.damaged("%s is cut short: it has %d %s, and its metrics count at least %d", path, found, what, counted)
	}
	least := info.least(found, version)
	if err := short("deletion vectors", found.vectors, least.vectors); err != nil || hasChecksum {
		return err
	}
	if err := short("added files", found.adds+found.changeFiles, least.adds); err != nil {
		return err
	}
	return short("removed files", found.removes, least.removes)
}
