package delta

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"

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
