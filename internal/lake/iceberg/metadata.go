package iceberg

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/apache/iceberg-go"

	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/lake"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

// metadata is what a reader needs of a metadata file.
type metadata struct {
	FormatVersion   int               `json:"format-version"`
	Location        string            `json:"location"`
	Properties      map[string]string `json:"properties"`
	Schemas         []schema          `json:"schemas"`
	CurrentSchema   int               `json:"current-schema-id"`
	Specs           []spec            `json:"partition-specs"`
	Snapshots       []snapshot        `json:"snapshots"`
	CurrentSnapshot *int64            `json:"current-snapshot-id"`
	Refs            map[string]struct {
		Snapshot int64  `json:"snapshot-id"`
		Type     string `json:"type"`
	} `json:"refs"`
	History []struct {
		Snapshot int64 `json:"snapshot-id"`
		Millis   int64 `json:"timestamp-ms"`
	} `json:"snapshot-log"`

	OnlySchema *schema          `json:"schema"` // Version 1 may have just these two.
	OnlySpec   []partitionField `json:"partition-spec"`
}

type schema struct {
	ID     int
	Fields []iceberg.NestedField
	// defaults has the top-level fields' initial defaults unparsed, as a double would not hold every long.
	defaults []json.RawMessage
}

func (s *schema) UnmarshalJSON(text []byte) error {
	var typed struct {
		ID     int                   `json:"schema-id"`
		Fields []iceberg.NestedField `json:"fields"`
	}
	var raw struct {
		Fields []struct {
			Default json.RawMessage `json:"initial-default"`
		} `json:"fields"`
	}
	err := errors.Join(json.Unmarshal(text, &typed), json.Unmarshal(text, &raw))
	s.ID, s.Fields = typed.ID, typed.Fields
	for _, field := range raw.Fields {
		s.defaults = append(s.defaults, field.Default)
	}
	return err
}

type snapshot struct {
	ID           int64  `json:"snapshot-id"`
	Schema       *int   `json:"schema-id"`
	ManifestList string `json:"manifest-list"`
	KeyID        string `json:"key-id"`
}

func readMetadata(source lake.Source, path string) (*metadata, error) {
	m := &metadata{}
	return m, source.Read(path, func(file *bufio.Reader) (err error) {
		var text io.Reader = file
		if start, _ := file.Peek(2); string(start) == "\x1f\x8b" {
			if text, err = gzip.NewReader(file); err != nil {
				return err
			}
		}
		return json.NewDecoder(text).Decode(m)
	})
}

// currentMetadata returns the metadata file of a table's folder that has the highest number, unless a hint names one.
func currentMetadata(source lake.Source, table string) (string, error) {
	dir := storage.Join(table, lake.IcebergFolder)
	entries, err := source.Store.List(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return "", parquet.ReadError(dir, err)
	}
	var hint []byte
	numbered, highest := map[int][]string{}, -1
	for _, entry := range entries {
		name := entry.Name()
		digits, _, _ := strings.Cut(strings.ReplaceAll(strings.TrimPrefix(name, "v"), "-", "."), ".")
		// Hadoop's tables write theirs under a UUID first, and a UUID may start with eight digits.
		if n, err := strconv.Atoi(digits); err == nil && lake.IsIcebergMetadata(name) && (name[0] == 'v' || len(digits) < 8) {
			numbered[n], highest = append(numbered[n], name), max(highest, n)
		} else if name == "version-hint.text" {
			if err := source.Read(storage.Join(dir, name), func(r *bufio.Reader) (err error) { hint, err = io.ReadAll(r); return err }); err != nil {
				return "", err
			}
		}
	}
	// A hint that is a number may lag, as a file named vN is committed by being there.
	for _, entry := range entries {
		if hinted := strings.TrimSpace(string(hint)); lake.IsIcebergMetadata(entry.Name()) && (entry.Name() == hinted || entry.Name() == hinted+".metadata.json") {
			return storage.Join(dir, entry.Name()), nil
		}
	}
	if highest < 0 {
		if _, err := source.Store.Stat(table); errors.Is(err, fs.ErrNotExist) {
			return "", sqlerr.New("PATH_NOT_FOUND", "path does not exist: %s", table)
		}
		return "", sqlerr.New("TABLE_OR_VIEW_NOT_FOUND", "%s is not an Iceberg table: there is no metadata file in %s", table, dir)
	}
	for _, n := range []int{highest, 0} { // Two at the start are two tables, of which the dropped one may have got further.
		if len(numbered[n]) > 1 {
			return "", sqlerr.New("ICEBERG_AMBIGUOUS_METADATA", "%s has both %s and %s, and only a catalog knows which counts; "+
				"give the path of the current metadata file", dir, numbered[n][0], numbered[n][1])
		}
	}
	return storage.Join(dir, numbered[highest][0]), nil
}

// choose returns a snapshot, which is nil if the table has never had rows, and the schema that it is read
// with. As in Spark, a branch has the table's schema, and any other point in the past has its own.
func (r *reader) choose(asOf lake.AsOf) (*snapshot, int, error) {
	id, isBranch, err := r.snapshotID(asOf)
	if err != nil || id == nil {
		return nil, r.CurrentSchema, err
	}
	i := slices.IndexFunc(r.Snapshots, func(s snapshot) bool { return s.ID == *id })
	switch {
	case i < 0:
		return nil, 0, sqlerr.New("ICEBERG_SNAPSHOT_NOT_FOUND", "%s has no snapshot %d; it may have expired", r.name, *id)
	case isBranch || r.Snapshots[i].Schema == nil:
		return &r.Snapshots[i], r.CurrentSchema, nil
	}
	return &r.Snapshots[i], *r.Snapshots[i].Schema, nil
}

func (r *reader) snapshotID(asOf lake.AsOf) (id *int64, isBranch bool, err error) {
	if asOf.Time != nil {
		for _, change := range r.History {
			if change.Millis <= asOf.Time.UnixMilli() {
				id = &change.Snapshot
			}
		}
		if id == nil {
			err = sqlerr.New("ICEBERG_SNAPSHOT_NOT_FOUND", "%s has no snapshot as early as %s", r.name, asOf.Time.In(r.Zone).Format(time.DateTime))
		}
		return id, false, err
	}
	if number, err := strconv.ParseInt(asOf.Version, 10, 64); err == nil {
		return &number, false, nil
	}
	switch ref, ok := r.Refs[asOf.Version]; {
	case ok:
		return &ref.Snapshot, ref.Type == "branch", nil
	case asOf.Version != "" && asOf.Version != "main":
		return nil, false, sqlerr.New("ICEBERG_SNAPSHOT_NOT_FOUND", "%s has no branch or tag `%s`", r.name, asOf.Version)
	case r.CurrentSnapshot == nil || *r.CurrentSnapshot == -1:
		return nil, true, nil
	}
	return r.CurrentSnapshot, true, nil
}
