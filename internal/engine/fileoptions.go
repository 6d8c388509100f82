package engine

import (
	"github.com/dovetail/dovetail/internal/format/filewrite"
	"github.com/dovetail/dovetail/internal/format/parquetwrite"
)

// writeDefaults is what the session's settings say about the files that a statement writes.
func (s *statement) writeDefaults() filewrite.Defaults {
	return filewrite.Defaults{
		ParquetCodec:      s.values.ParquetCodec,
		ParquetTimestamps: parquetwrite.TimestampType(s.values.ParquetTimestamps),
		MaxRows:           s.values.MaxRowsPerFile,
		Env:               s.env,
	}
}
