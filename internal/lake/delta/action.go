package delta

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/sqlerr"
)

// An action is one line of a commit, or one row of a checkpoint. Those that a reader needs are here.
type action struct {
	Add      *fileAction `json:"add"`
	Remove   *fileAction `json:"remove"`
	Sidecar  *fileAction `json:"sidecar"`
	Metadata *metadata   `json:"metaData"`
	Protocol *protocol   `json:"protocol"`
}

type fileAction struct {
	Path      string            `json:"path"`
	Size      int64             `json:"size"`
	Partition map[string]string `json:"partitionValues"` // NULL is ""
	Stats     string            `json:"stats"`
	Vector    *vectorDescriptor `json:"deletionVector"`
}

func (f *fileAction) partitionValue(column string) string {
	if value, ok := f.Partition[column]; ok {
		return value
	}
	for name, value := range f.Partition {
		if strings.EqualFold(name, column) {
			return value
		}
	}
	return ""
}

type fileKey struct{ path, vector string }

func (f *fileAction) key() fileKey {
	// An add and its remove may spell an absolute path differently, as /a and file:///a.
	path, err := locate("", f.Path)
	if err != nil { // It is refused if it is still in the table.
		path = f.Path
	}
	key := fileKey{path: path}
	if v := f.Vector; v != nil {
		key.vector = fmt.Sprintf("%s%s@%d", v.Storage, v.Place, v.Offset)
	}
	return key
}

func (k fileKey) compare(other fileKey) int {
	return cmp.Or(strings.Compare(k.path, other.path), strings.Compare(k.vector, other.vector))
}

type metadata struct {
	Format struct {
		Provider string `json:"provider"`
	} `json:"format"`
	Schema           string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	Configuration    map[string]string `json:"configuration"`
}

type protocol struct {
	ReaderVersion  int      `json:"minReaderVersion"`
	ReaderFeatures []string `json:"readerFeatures"`
}

const columnMapping = "columnMapping"

func (p *protocol) check() error {
	if p.ReaderVersion < 1 || p.ReaderVersion > 3 {
		return sqlerr.Unsupported("Delta Lake's reader version %d", p.ReaderVersion)
	}
	for _, feature := range p.ReaderFeatures {
		switch feature {
		case columnMapping, "deletionVectors", "timestampNtz", "v2Checkpoint", "vacuumProtocolCheck":
		case "variantType", "variantType-preview": // Writers declare it ahead of need. A column of the type is refused.
		default:
			return sqlerr.Unsupported("the Delta Lake reader feature %s", feature)
		}
	}
	return nil
}

func (p *protocol) mapsColumns() bool {
	return p.ReaderVersion == 2 || slices.Contains(p.ReaderFeatures, columnMapping)
}

// A state is the sum of some actions.
type state struct {
	protocol *protocol
	metadata *metadata
	files    map[fileKey]*fileAction
}

// apply adds a commit. Its actions have no order, so its removes do not touch its own adds.
func (s *state) apply(commit []action) {
	for _, a := range commit {
		if a.Remove != nil {
			delete(s.files, a.Remove.key())
		}
	}
	for _, a := range commit {
		s.add(a)
	}
}

func (s *state) add(a action) {
	if s.protocol, s.metadata = cmp.Or(a.Protocol, s.protocol), cmp.Or(a.Metadata, s.metadata); a.Add != nil {
		s.files[a.Add.key()] = a.Add
	}
}
