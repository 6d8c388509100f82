package delta

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/lake"
	"github.com/dovetail/dovetail/internal/parallel"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

// A log is the listing of a table's _delta_log.
type log struct {
	lake.Source
	table, dir  string
	commits     map[int64]fs.DirEntry
	checkpoints map[int64][]string // the files of one whole checkpoint of the version
	latest      int64
}

const versionDigits = 20

func listLog(source lake.Source, table string) (*log, error) {
	l := &log{
		Source: source, table: table, dir: storage.Join(table, lake.DeltaFolder),
		commits: map[int64]fs.DirEntry{}, checkpoints: map[int64][]string{}, latest: -1,
	}
	entries, err := source.Store.List(l.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return nil, parquet.ReadError(l.dir, err)
	}
	partial := map[[2]int64][]string{} // by version and number of parts
	for _, entry := range entries {
		words := strings.Split(entry.Name(), ".")
		version, err := strconv.ParseInt(words[0], 10, 64)
		if err != nil || len(words[0]) != versionDigits || len(words) < 2 {
			continue
		}
		if len(words) == 2 && words[1] == "json" {
			l.commits[version], l.latest = entry, max(l.latest, version)
		} else if parts := checkpointParts(words[1:], entry); parts > 0 {
			key := [2]int64{version, parts}
			if partial[key] = append(partial[key], storage.Join(l.dir, entry.Name())); int64(len(partial[key])) == parts {
				l.checkpoints[version], l.latest = partial[key], max(l.latest, version)
			}
		}
	}
	if l.latest >= 0 {
		return l, nil
	}
	if _, err := source.Store.Stat(table); errors.Is(err, fs.ErrNotExist) {
		return nil, sqlerr.New("PATH_NOT_FOUND", "path does not exist: %s", table)
	}
	return nil, sqlerr.New("DELTA_MISSING_DELTA_TABLE", "%s is not a Delta Lake table: there are no commits in %s", table, l.dir)
}

// checkpointParts returns how many files the checkpoint has that a file is part of, or 0. The words of its name follow the version.
func checkpointParts(words []string, entry fs.DirEntry) (parts int64) {
	if words[0] != "checkpoint" {
		return 0
	}
	switch extension := words[len(words)-1]; {
	case len(words) == 2 && extension == "parquet", len(words) == 3 && (extension == "parquet" || extension == "json"):
		parts = 1
	case len(words) == 4 && extension == "parquet":
		parts, _ = strconv.ParseInt(words[2], 10, 64)
	}
	if info, err := entry.Info(); err == nil && info.Size() == 0 { // Its writer failed.
		return 0
	}
	return parts
}

func (l *log) damaged(format string, args ...any) error {
	return sqlerr.New("DELTA_INVALID_LOG", "the log of %s is damaged: %s", l.table, fmt.Sprintf(format, args...))
}

func (l *log) choose(asOf lake.AsOf) (int64, error) {
	switch {
	case asOf.Time != nil:
		return l.versionAt(*asOf.Time)
	case asOf.Version == "":
		return l.latest, nil
	}
	version, err := strconv.ParseInt(asOf.Version, 10, 64)
	if err != nil || version < 0 || version > l.latest {
		return 0, sqlerr.New("DELTA_VERSION_NOT_FOUND", "%s has no version %s; its latest is %d", l.table, asOf.Version, l.latest)
	}
	return version, nil
}

// versionAt returns the last version that was committed by a time.
func (l *log) versionAt(at time.Time) (int64, error) {
	versions := slices.Sorted(maps.Keys(l.commits))
	millis, err := l.commitTimes(versions)
	if err != nil {
		return 0, err
	}
	spell := func(millis int64) string { return time.UnixMilli(millis).In(l.Zone).Format(time.DateTime + ".999") }
	i, exact := slices.BinarySearch(millis, at.UnixMilli())
	switch {
	case exact:
		return versions[i], nil
	case i == 0:
		return 0, sqlerr.New("DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION", "%s has no commit as early as %s", l.table, spell(at.UnixMilli()))
	case i == len(versions):
		return 0, sqlerr.New("DELTA_TIMESTAMP_GREATER_THAN_COMMIT", "%s is after the last commit to %s, at %s", spell(at.UnixMilli()), l.table, spell(millis[i-1]))
	}
	return versions[i-1], nil
}

// commitTimes returns the rising times of versions: those of their files, until commits carry their own.
func (l *log) commitTimes(versions []int64) ([]int64, error) {
	millis, carried := make([]int64, len(versions)), true
	for i, version := range slices.Backward(versions) {
		entry := l.commits[version]
		if carried {
			var first action
			if err := l.Read(storage.Join(l.dir, entry.Name()), func(r *bufio.Reader) error { return json.NewDecoder(r).Decode(&first) }); err != nil {
				return nil, err
			}
			if carried = first.CommitInfo != nil && first.CommitInfo.Millis != nil; carried {
				millis[i] = *first.CommitInfo.Millis
				continue
			}
		}
		info, err := entry.Info()
		if err != nil {
			return nil, parquet.ReadError(l.dir, err)
		}
		millis[i] = info.ModTime().UnixMilli()
	}
	for i := 1; i < len(millis); i++ {
		millis[i] = max(millis[i], millis[i-1]+1)
	}
	return millis, nil
}

// commitWave is how many commits are read at a time. They are small, so their cost is the store's latency.
const commitWave = 16

func (l *log) replay(ctx context.Context, version int64) (*state, error) {
	var commits []string
	base := version
	for ; base >= 0 && l.checkpoints[base] == nil; base-- {
		if l.commits[base] == nil {
			return nil, sqlerr.New("DELTA_TRUNCATED_TRANSACTION_LOG",
				"version %d of %s cannot be rebuilt: commit %d is gone from its log", version, l.table, base)
		}
		commits = append(commits, storage.Join(l.dir, l.commits[base].Name()))
	}
	slices.Reverse(commits)
	s := &state{files: map[fileKey]*fileAction{}}
	if err := l.readCheckpoint(ctx, l.checkpoints[base], s); err != nil {
		return nil, err
	}
	for wave := range slices.Chunk(commits, commitWave) {
		actions := make([][]action, len(wave))
		err := parallel.For(ctx, len(wave), len(wave), func(_ context.Context, _, i int) error {
			return l.readJSON(wave[i], func(a action) { actions[i] = append(actions[i], a) })
		})
		if err != nil {
			return nil, err
		}
		for _, commit := range actions {
			s.apply(commit)
		}
	}
	return s, nil
}

func (l *log) readJSON(path string, use func(action)) error {
	return l.Read(path, func(r *bufio.Reader) error {
		for decoder := json.NewDecoder(r); ; {
			var a action
			if err := decoder.Decode(&a); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			use(a)
		}
	})
}
