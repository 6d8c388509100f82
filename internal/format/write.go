package format

import (
	"math"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An Output is a way to write files of some fields.
type Output struct {
	Extension string // with its dots: ".snappy.parquet"
	// NewWriter starts a file. It is safe for concurrent use.
	NewWriter func(out storage.Writer, resources Resources) (Writer, error)
	MaxRows   int // of one file; NewOutput sets it
}

// Resources are what a writer may use. It gives back what it took in a Close that succeeds.
type Resources struct {
	Account     *memory.Account
	BufferBytes int64 // about the most that it holds
	Spill       *spill.Space
}

// A Writer writes one file, on one goroutine.
type Writer interface {
	// Write copies what it needs: b is valid only during the call.
	Write(b *vector.Batch) error
	// Close finishes the file's contents. The caller closes the file.
	Close() error
	Stats() WriteStats
}

// WriteStats say what has gone to a file so far.
type WriteStats struct {
	Rows, Bytes int64
	// A columnar format counts the chunks that it passed through still compressed, and those that it encoded.
	ChunksCopied, ChunksEncoded int64
}

// NewOutput returns how to write files of the fields. It acts on the options that all formats have.
func NewOutput(f Format, given map[string]string, fields []types.Field, settings Settings) (Output, error) {
	options, err := f.Options().Keep(fileoption.Writing, given)
	if err != nil {
		return Output{}, err
	}
	// A misspelt mode must not pass for static, which deletes the most.
	mode, hasMode := options["partitionoverwritemode"]
	if hasMode && !strings.EqualFold(mode, "static") && !strings.EqualFold(mode, "dynamic") {
		return Output{}, sqlerr.InvalidOptions.New(
			"the option partitionOverwriteMode must be static or dynamic, not %q", mode)
	}
	maxRows, err := maxRowsOf(options, settings)
	if err != nil {
		return Output{}, err
	}
	output, err := f.Writing(options, fields, settings)
	if err != nil {
		return Output{}, err
	}
	output.MaxRows = maxRows
	return output, nil
}

func maxRowsOf(options map[string]string, settings Settings) (int, error) {
	maxRows := settings.MaxRows
	if text := options["maxrecordsperfile"]; text != "" {
		var err error
		maxRows, err = strconv.Atoi(text)
		if err != nil {
			return 0, sqlerr.InvalidOptions.New("the option maxRecordsPerFile must be a whole number, not %q", text)
		}
	}
	if maxRows <= 0 {
		return math.MaxInt, nil
	}
	return maxRows, nil
}
