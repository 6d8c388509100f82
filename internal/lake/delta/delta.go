// Package delta turns a version of a Delta Lake table into a [dataset.Table], as the published protocol says.
//
// The folder _delta_log has a file of JSON actions for each version, and now and then a checkpoint with
// the sum of them. A version is the newest whole checkpoint that is not after it, and the commits from
// there on. A file is in the table from its add to its remove; one with another deletion vector is another file.
package delta

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/dataset"
	"github.com/dovetail/dovetail/internal/lake"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/types"
)

// Open returns a version of the table in a folder.
func Open(ctx context.Context, source lake.Source, path string, asOf lake.AsOf) (*dataset.Table, error) {
	dir, err := dataset.StorePath(path)
	if err != nil {
		return nil, err
	}
	l, err := listLog(source, dir)
	if err != nil {
		return nil, err
	}
	version, err := l.choose(asOf)
	if err != nil {
		return nil, err
	}
	s, err := l.replay(ctx, version)
	if err != nil {
		return nil, err
	}
	if s.protocol == nil || s.metadata == nil {
		return nil, l.damaged("version %d has no protocol or no metadata", version)
	}
	if err := s.protocol.check(); err != nil {
		return nil, err
	}
	t := &dataset.Table{Path: path, Snapshot: &dataset.Snapshot{Name: fmt.Sprintf("Delta version %d", version)}}
	if err := l.setColumns(t, s); err != nil {
		return nil, err
	}
	for _, key := range slices.SortedFunc(maps.Keys(s.files), fileKey.compare) {
		file, err := l.dataFile(t, s.files[key])
		if err != nil {
			return nil, err
		}
		if n := len(t.Files); n > 0 && t.Files[n-1].Path == file.Path {
			return nil, l.damaged("version %d has %s twice", version, file.Path)
		}
		t.Files = append(t.Files, file)
	}
	return t, ctx.Err()
}

func (l *log) dataFile(t *dataset.Table, add *fileAction) (file dataset.File, err error) {
	if file.Path, err = locate(l.table, add.Path); err != nil {
		return file, err
	}
	file.Size, file.Entry = add.Size, entryOf(t, add.Stats)
	for _, place := range t.PartitionFields {
		field, value, ok := t.Fields[place], types.Value{Null: true}, true
		text := add.partitionValue(storedName(t, place))
		if text != "" {
			value, ok = dataset.ParseValue(text, field.Type, l.Zone)
		}
		if !ok {
			return file, sqlerr.New("INVALID_PARTITION_VALUE", "%s=%s of %s is not a value of type %s", field.Name, text, file.Path, field.Type.SQL())
		}
		// An empty string, which NOT NULL lets in, is read as NULL.
		t.Fields[place].Nullable = field.Nullable || value.Null
		file.Partition = append(file.Partition, value)
	}
	if add.Vector == nil {
		return file, nil
	}
	vector, err := l.deletionVector(add.Vector, file.Path)
	if file.Entry.Deletes = (&dataset.Deletes{Vector: vector}); file.Entry.Rows >= 0 {
		file.Entry.Rows = max(file.Entry.Rows-add.Vector.Rows, 0)
	}
	return file, err
}

// locate returns the path of a URI of the log, which may be relative to a folder.
func locate(dir, uri string) (string, error) {
	path := unescape(uri)
	if scheme, _, ok := strings.Cut(uri, ":/"); ok && !strings.Contains(scheme, "/") || strings.HasPrefix(uri, "/") {
		return dataset.StorePath(path)
	}
	return storage.Join(dir, path), nil
}

// unescape takes a text that is not a valid URI as it stands.
func unescape(uri string) string {
	if path, err := url.PathUnescape(uri); err == nil {
		return path
	}
	return uri
}
