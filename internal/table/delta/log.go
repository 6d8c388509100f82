package delta

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/lake"
)

// A log is the listing of a table's _delta_log.
type log struct {
	lake.Source
	table, dir  string
	commits     map[int64]fs.DirEntry
	checkpoints map[int64][]checkpoint // those of which all files are there
	checksums   map[int64]string       // the paths of the files that sum up a version
	hasLast     bool                   // there is a _last_checkpoint
	latest      int64
}

const versionDigits = 20

func listLog(source lake.Source, table string) (*log, error) {
	l := &log{
		Source: source, table: table, dir: storage.Join(table, lake.DeltaFolder),
		commits: map[int64]fs.DirEntry{}, checkpoints: map[int64][]checkpoint{}, checksums: map[int64]string{},
		latest: -1,
	}
	entries, err := source.Store.List(l.dir)
	if err != nil && !storage.IsAbsent(err) {
		return nil, storage.ReadError(l.dir, err)
	}
	partial := map[[2]int64][]string{} // by version and number of parts
	for _, entry := range entries {
		l.hasLast = l.hasLast || entry.Name() == lastCheckpointName
		words := strings.Split(entry.Name(), ".")
		version, err := strconv.ParseInt(words[0], 10, 64)
		if err != nil || len(words[0]) != versionDigits || len(words) < 2 {
			continue
		}
		path := storage.Join(l.dir, entry.Name())
		switch parts := checkpointParts(words[1:], entry); {
		case len(words) == 2 && words[1] == "json":
			l.commits[version] = entry
			l.latest = max(l.latest, version)
		case len(words) == 2 && words[1] == "crc":
			l.checksums[version] = path
		case parts > 0:
			key := [2]int64{version, parts}
			partial[key] = append(partial[key], path)
			if int64(len(partial[key])) == parts {
				l.checkpoints[version] = append(l.checkpoints[version], checkpoint{version, partial[key]})
				l.latest = max(l.latest, version)
				delete(partial, key)
			}
		}
	}
	if l.latest >= 0 {
		return l, nil
	}
	if _, err := source.Store.Stat(table); errors.Is(err, fs.ErrNotExist) {
		return nil, sqlerr.PathNotFound.New("path does not exist: %s", table)
	}
	return nil, sqlerr.DeltaMissingDeltaTable.New("%s is not a Delta Lake table: there are no commits in %s", table, l.dir)
}

// checkpointParts returns how many files the checkpoint has that a file is part of, or 0.
// The words are those of its name that follow the version.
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
	return sqlerr.DeltaInvalidLog.New("the log of %s is damaged: %s", l.table, fmt.Sprintf(format, args...))
}

func (l *log) commitPath(version int64) string { return storage.Join(l.dir, l.commits[version].Name()) }

// readJSON calls use with each line of a file, as a T.
func readJSON[T any](l *log, path string, use func(*T) error) error {
	return l.Read(path, func(r *bufio.Reader) error {
		decoder := json.NewDecoder(r)
		for {
			var line T
			err := decoder.Decode(&line)
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err == nil {
				err = use(&line)
			}
			if err != nil {
				return err
			}
		}
	})
}
