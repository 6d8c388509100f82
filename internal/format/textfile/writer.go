package textfile

import (
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/transform"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	flushBytes = 64 << 10
	// What the libraries' encoders hold on the Go heap.
	gzipBytes, zstdBytes = 5 << 18, 4 << 20
	zstdWindow           = 512 << 10
)

// An Encoder spells the records of one format, without their line ends. Only EveryLine has empty ones.
type Encoder interface {
	AppendHeader(dst []byte) []byte
	// AppendRecord may use the arena until it returns.
	AppendRecord(a *vector.Arena, dst []byte, row []types.Value) ([]byte, error)
}

// compressedEnding returns what the compression adds to a file's name.
func (o *Options) compressedEnding() (string, error) {
	endings := map[string]string{"": "", "none": "", "uncompressed": "", "gzip": ".gz", "zstd": ".zst"}
	ending, ok := endings[strings.ToLower(o.Compression)]
	if !ok {
		return "", sqlerr.Unsupported("writing text with the compression %s; there are none, gzip and zstd", o.Compression)
	}
	return ending, nil
}

// A Writer writes one file. It is for one goroutine.
type Writer struct {
	encoder    Encoder
	lineEnd    string
	keepsEmpty bool // an empty record is a line
	file       countingWriter
	out        io.Writer
	layers     []io.Closer // between out and the file, innermost first

	account      *memory.Account
	reserved     int64
	textReserved int
	batch, row   *vector.Arena
	text         []byte
	columns      []*vector.Vector
	values       []types.Value
	rows         int64
}

// NewWriter starts a file with options from WriteOptions.
func NewWriter(out io.Writer, o *Options, encoder Encoder, account *memory.Account) (*Writer, error) {
	w := &Writer{
		encoder: encoder, lineEnd: "\n", file: countingWriter{out: out}, account: account,
		batch: vector.NewArena(account), row: vector.NewArena(account),
	}
	w.out = &w.file
	if o.LineEnd != "" {
		w.lineEnd = o.LineEnd
	}
	if err := w.addLayers(o); err != nil {
		return nil, err
	}
	err := w.endLine(encoder.AppendHeader(nil))
	w.keepsEmpty = o.Framing == EveryLine
	return w, err
}

func (w *Writer) addLayers(o *Options) error {
	add := func(layer io.WriteCloser) {
		w.out = layer
		w.layers = append(w.layers, layer)
	}
	switch ending, _ := o.compressedEnding(); ending {
	case ".gz":
		if err := w.reserve(gzipBytes); err != nil {
			return err
		}
		add(gzip.NewWriter(w.out))
	case ".zst":
		if err := w.reserve(zstdBytes); err != nil {
			return err
		}
		layer, err := zstd.NewWriter(w.out,
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(zstdWindow), zstd.WithLowerEncoderMem(true))
		if err != nil {
			return err
		}
		add(layer)
	}
	charset, err := o.charset()
	if charset != nil {
		add(transform.NewWriter(w.out, charset.NewEncoder()))
	}
	return err
}

func (w *Writer) reserve(n int) error {
	err := w.account.Reserve(int64(n))
	if err == nil {
		w.reserved += int64(n)
	}
	return err
}

// Write appends the batch's rows.
func (w *Writer) Write(b *vector.Batch) (err error) {
	if err := w.batch.Reset(); err != nil {
		return err
	}
	if w.columns, err = b.LoadAll(w.columns); err != nil {
		return err
	}
	for i, column := range w.columns {
		w.columns[i] = vector.Flatten(w.batch, column)
	}
	for row := range b.Len {
		w.values = w.values[:0]
		for _, column := range w.columns {
			w.values = append(w.values, borrowValue(column, row))
		}
		if err := w.writeRecord(); err != nil {
			return err
		}
	}
	w.rows += int64(b.Len)
	return nil
}

func (w *Writer) writeRecord() error {
	if w.row.TextBytes() > 0 {
		if err := w.row.Reset(); err != nil {
			return err
		}
	}
	text, err := w.encoder.AppendRecord(w.row, w.text, w.values)
	if err != nil {
		return err
	}
	return w.endLine(text)
}

// endLine takes the text that has not been written, with one more line in it.
func (w *Writer) endLine(text []byte) error {
	if len(text) > len(w.text) || w.keepsEmpty {
		w.text = append(text, w.lineEnd...)
	}
	if more := cap(w.text) - w.textReserved; more > 0 {
		if err := w.reserve(more); err != nil {
			return err
		}
		w.textReserved += more
	}
	if len(w.text) < flushBytes {
		return nil
	}
	return w.flush()
}

func (w *Writer) flush() error {
	_, err := w.out.Write(w.text)
	w.text = w.text[:0]
	return err
}

// Close finishes the file, which it does not close, and returns the writer's memory.
func (w *Writer) Close() error {
	err := w.flush()
	for i := len(w.layers) - 1; i >= 0 && err == nil; i-- {
		err = w.layers[i].Close()
	}
	w.batch.Close()
	w.row.Close()
	w.account.Release(w.reserved)
	w.reserved = 0
	return err
}

// Stats returns what has gone to the file so far.
func (w *Writer) Stats() format.WriteStats {
	return format.WriteStats{Rows: w.rows, Bytes: w.file.bytes}
}

// borrowValue is Vector.Value for a flat vector, without a copy of the text.
func borrowValue(v *vector.Vector, row int) types.Value {
	if v.Type.IsVariableWidth() && !v.IsNull(row) {
		return types.Value{Str: vector.Values[string](v)[row]}
	}
	return v.Value(row)
}

type countingWriter struct {
	out   io.Writer
	bytes int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.out.Write(p)
	c.bytes += int64(n)
	return n, err
}
