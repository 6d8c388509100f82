// Package filewrite chooses the writer of a file format by its name and options.
package filewrite

import (
	"cmp"
	"maps"
	"math"
	"strconv"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/format/codec"
	"github.com/dovetail/dovetail/internal/format/parquetwrite"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/memory"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

// A Format is a way to write files of some fields.
type Format struct {
	Extension string // with its dots: ".snappy.parquet"
	MaxRows   int    // of one file
	// NewWriter starts a file. The writer holds about bufferBytes at most, and frees its memory in a Close that succeeds.
	NewWriter func(out storage.Writer, account *memory.Account, bufferBytes int64) (Writer, error)
}

// A Writer writes one file, which it does not close.
type Writer interface {
	Write(*vector.Batch) error
	Close() error
	Stats() Stats
}

// Stats say what has gone to a file. Only Parquet has chunks.
type Stats = parquetwrite.Stats

// Defaults are what the session says, where options do not.
type Defaults struct {
	ParquetCodec      string
	ParquetTimestamps parquetwrite.TimestampType
	MaxRows           int // of one file; 0 or less is no limit
	Env               expr.Env
}

// MaxRowsOption bounds the rows of a file of any format, unless it is 0 or less.
const MaxRowsOption = "maxrecordsperfile"

// Choose returns a format. Its name and the options' keys are in lower case.
func Choose(name string, options map[string]string, fields []types.Field, defaults Defaults) (Format, error) {
	maxRows, err := strconv.Atoi(cmp.Or(options[MaxRowsOption], strconv.Itoa(defaults.MaxRows)))
	if err != nil {
		return Format{}, sqlerr.New("INVALID_OPTIONS", "the option maxRecordsPerFile must be a whole number, not %q", options[MaxRowsOption])
	}
	options = maps.Clone(options)
	delete(options, MaxRowsOption)
	format, err := formatOf(name, options, fields, defaults)
	if format.MaxRows = maxRows; maxRows <= 0 {
		format.MaxRows = math.MaxInt
	}
	return format, err
}

func formatOf(name string, options map[string]string, fields []types.Field, defaults Defaults) (Format, error) {
	if name == "parquet" {
		return parquetFormat(options, fields, defaults)
	}
	if name == textfile.CSV || name == textfile.JSON || name == textfile.Text {
		return textFormat(name, options, fields, defaults)
	}
	return Format{}, sqlerr.Unsupported("writing the format %s", name)
}

func parquetFormat(options map[string]string, fields []types.Field, defaults Defaults) (Format, error) {
	for key := range options {
		switch key {
		case "path", "compression", "partitionoverwritemode":
		case "header", "mergeschema", "overwriteschema": // Jobs often pass these to every writer, and Spark's Parquet writer reads none.
		default:
			return Format{}, sqlerr.Unsupported("the Parquet option %s", key)
		}
	}
	c, err := codec.Parse(cmp.Or(options["compression"], defaults.ParquetCodec))
	return Format{
		Extension: codec.Extension(c) + ".parquet",
		NewWriter: func(out storage.Writer, account *memory.Account, bufferBytes int64) (Writer, error) {
			how := parquetwrite.Options{Codec: c, Timestamps: defaults.ParquetTimestamps, BufferBytes: bufferBytes}
			return parquetwrite.NewWriter(out, fields, account, how)
		},
	}, cmp.Or(err, parquetwrite.CheckFields(fields))
}
