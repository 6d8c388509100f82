package delta

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/lake"
)

func (l *log) choose(asOf lake.AsOf) (int64, error) {
	switch {
	case asOf.Time != nil:
		return l.versionAt(asOf.Time.UnixMilli())
	case asOf.Version == "":
		return l.latest, nil
	}
	version, err := strconv.ParseInt(asOf.Version, 10, 64)
	if err != nil || version < 0 || version > l.latest {
		return 0, sqlerr.DeltaVersionNotFound.New("%s has no version %s; its latest is %d", l.table, asOf.Version, l.latest)
	}
	return version, nil
}

// versionAt returns the last version that was committed by a time. The times that the latest commits carry
// come first: those of the files before them may be later, as they are in a copy of the table.
func (l *log) versionAt(at int64) (int64, error) {
	versions := slices.Sorted(maps.Keys(l.commits))
	millis, err := l.fileTimes(versions)
	if err != nil {
		return 0, err
	}
	spell := func(millis int64) string { return time.UnixMilli(millis).In(l.Zone).Format(time.DateTime + ".999") }
	carried := true
	for i, version := range slices.Backward(versions) {
		if carried {
			own, err := l.inCommitTime(version)
			if err != nil {
				return 0, err
			}
			carried = own != nil
			if carried {
				millis[i] = *own
			}
		}
		switch {
		case millis[i] < at && i == len(versions)-1:
			return 0, sqlerr.DeltaTimestampGreaterThanCommit.New(
				"%s is after the last commit to %s, at %s", spell(at), l.table, spell(millis[i]))
		case millis[i] <= at:
			return version, nil
		}
	}
	return 0, sqlerr.DeltaTimestampEarlierThanCommitRetention.New("%s has no commit as early as %s", l.table, spell(at))
}

// fileTimes returns when the files of versions were written, each made later than the one before.
func (l *log) fileTimes(versions []int64) ([]int64, error) {
	millis := make([]int64, len(versions))
	for i, version := range versions {
		info, err := l.commits[version].Info()
		if err != nil {
			return nil, storage.ReadError(l.dir, err)
		}
		millis[i] = info.ModTime().UnixMilli()
		if i > 0 {
			millis[i] = max(millis[i], millis[i-1]+1)
		}
	}
	return millis, nil
}

// inCommitTime returns the time that a commit carries, or nil. Without one, its commitInfo may be any JSON.
func (l *log) inCommitTime(version int64) (*int64, error) {
	var text json.RawMessage
	err := l.Read(l.commitPath(version), func(r *bufio.Reader) error {
		if err := json.NewDecoder(r).Decode(&text); !errors.Is(err, io.EOF) {
			return err
		}
		return nil
	})
	var first struct {
		Info struct {
			Millis *int64 `json:"inCommitTimestamp"`
		} `json:"commitInfo"`
	}
	if json.Unmarshal(text, &first) != nil {
		return nil, err
	}
	return first.Info.Millis, err
}
