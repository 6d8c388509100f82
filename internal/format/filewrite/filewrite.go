// Package filewrite chooses the writer of a file format by its name and options.
package filewrite

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/format/codec"
	"github.com/dovetail/dovetail/internal/format/parquetwrite"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Format is a way to write files of some fields.
type Format struct {
	Extension string // with its dots: ".snappy.parquet"
	MaxRows   int    // of one file
	// NewWriter starts a file. The writer gives back what it took of the room in a Close that succeeds.
	NewWriter func(out storage.Writer, room Room) (Writer, error)
}

// Room is what a writer may use.
type Room struct {
	Account     *memory.Account
	BufferBytes int64 // about the most that it holds
	Spill       *spill.Space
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

// maxRowsOption bounds the rows of a file of any format, unless it is 0 or less.
const maxRowsOption = "maxrecordsperfile"

// Choose returns a format. Its name and the options' keys are in lower case.
func Choose(name string, given map[string]string, fields []types.Field, defaults Defaults) (Format, error) {
	choose := textFormat
	switch name {
	case textfile.CSV, textfile.JSON, textfile.Text:
	case "parquet":
		choose = parquetFormat
	default:
		return Format{}, sqlerr.Unsupported("writing the format %s", name)
	}
	options, err := fileoption.Keep(name, fileoption.Writing, given)
	if err != nil {
		return Format{}, err
	}
	// A misspelt mode must not pass for static, which deletes the most.
	mode, hasMode := options["partitionoverwritemode"]
	if hasMode && !strings.EqualFold(mode, "static") && !strings.EqualFold(mode, "dynamic") {
		return Format{}, sqlerr.InvalidOptions.New("the option partitionOverwriteMode must be static or dynamic, not %q", mode)
	}
	maxRows, err := strconv.Atoi(cmp.Or(options[maxRowsOption], strconv.Itoa(defaults.MaxRows)))
	if err != nil {
		return Format{}, sqlerr.InvalidOptions.New("the option maxRecordsPerFile must be a whole number, not %q", options[maxRowsOption])
	}
	if maxRows <= 0 {
		maxRows = math.MaxInt
	}
	format, err := choose(name, options, fields, defaults)
	format.MaxRows = maxRows
	return format, err
}

func parquetFormat(_ string, options map[string]string, fields []types.Field, defaults Defaults) (Format, error) {
	c, err := codec.Parse(cmp.Or(options["compression"], defaults.ParquetCodec))
	return Format{
		Extension: codec.Extension(c) + ".parquet",
		NewWriter: func(out storage.Writer, room Room) (Writer, error) {
			return parquetwrite.NewWriter(out, fields, room.Account, parquetwrite.Options{
				Codec:       c,
				Timestamps:  defaults.ParquetTimestamps,
				BufferBytes: room.BufferBytes,
				Spill:       room.Spill,
			})
		},
	}, cmp.Or(err, parquetwrite.CheckFields(fields))
}
