package delta

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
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
