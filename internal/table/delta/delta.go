// Package delta turns a version of a Delta Lake table into a [dataset.Table], as the published protocol says.
//
// The folder _delta_log has a file of JSON actions for each version, and now and then a checkpoint with
// the sum of them. A version is the newest sound checkpoint that is not after it, and the commits from
// there on. A file is in the table from its add to its remove; one with another deletion vector is another file.
package delta

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/dovetail/dovetail/internal/format/parquetfile"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/lake"
)

// open returns a version of the table in a folder.
func open(ctx context.Context, source lake.Source, path string, asOf lake.AsOf) (*dataset.Table, error) {
	dir, err := storage.ParsePath(source.Store, path)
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
	s := newState(l)
	defer s.close()
	if s.checksum, err = l.readChecksum(version); err != nil {
		return nil, err
	}
	if err := l.replay(ctx, version, s); err != nil {
		return nil, err
	}
	if s.protocol == nil || s.metadata == nil {
		return nil, l.damaged("version %d has no protocol or no metadata", version)
	}
	if err := s.protocol.check(); err != nil {
		return nil, err
	}
	t := &dataset.Table{Path: path, Snapshot: &dataset.Snapshot{Name: fmt.Sprintf("Delta version %d", version)}}
	t.Format = parquetfile.Format{}
	t.ReadSpec = parquetfile.ReadSpec{}
	if err := l.setColumns(t, s.head); err != nil {
		return nil, err
	}
	if err := l.setFiles(ctx, t, s, version); err != nil {
		return nil, err
	}
	return t, nil
}

// locate returns the path of a URI of the log, which may be relative to a folder.
func (l *log) locate(dir, uri string) (string, error) {
	path := unescape(uri)
	if isAbsolute(uri) {
		return storage.ParsePath(l.Store, path)
	}
	return storage.Join(dir, path), nil
}

func isAbsolute(uri string) bool {
	scheme, _, hasScheme := strings.Cut(uri, ":/")
	return hasScheme && !strings.Contains(scheme, "/") || strings.HasPrefix(uri, "/")
}

// unescape takes a text that is not a valid URI as it stands.
func unescape(uri string) string {
	if path, err := url.PathUnescape(uri); err == nil {
		return path
	}
	return uri
}
