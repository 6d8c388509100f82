package iceberg

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/apache/iceberg-go"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/table/lake"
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
	s.ID = typed.ID
	s.Fields = typed.Fields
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
	Summary      struct {
		DataFiles        lake.Count `json:"total-data-files"`
		DeleteFiles      lake.Count `json:"total-delete-files"`
		Records          lake.Count `json:"total-records"`
		AddedDataFiles   lake.Count `json:"added-data-files"`
		AddedDeleteFiles lake.Count `json:"added-delete-files"`
	} `json:"summary"`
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
		return nil, 0, sqlerr.IcebergSnapshotNotFound.New("%s has no snapshot %d; it may have expired", r.name, *id)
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
			err = sqlerr.IcebergSnapshotNotFound.New(
				"%s has no snapshot as early as %s", r.name, asOf.Time.In(r.Zone).Format(time.DateTime))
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
		return nil, false, sqlerr.IcebergSnapshotNotFound.New("%s has no branch or tag `%s`", r.name, asOf.Version)
	case r.CurrentSnapshot == nil || *r.CurrentSnapshot == -1:
		return nil, true, nil
	}
	return r.CurrentSnapshot, true, nil
}
