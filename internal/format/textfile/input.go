package textfile

import (
	"bytes"
	"context"
	"errors"
	"math"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	// Padding is how many bytes after a batch's text can be read, so that a block can be loaded at any place in it.
	Padding = 64
	// firstReadBytes is read where little may be wanted: at the start of a file, and past the end of a range.
	firstReadBytes = 64 << 10
	windowBytes    = vector.BatchBytes
	// maxWindowBytes keeps places in a window within 32 bits.
	maxWindowBytes = 1 << 31

	byteOrderMark = "\xef\xbb\xbf"
)

// A Batch is some records of a file.
type Batch struct {
	Arena *vector.Arena
	// Text starts where a record may. Unless the file is read without regard to lines, it ends with a line end.
	Text   string
	Padded []byte // Text and Padding bytes more
	Offset int64  // of Text in the file
	Stop   int    // a record that starts here or later belongs to the next range
	Last   bool   // the file ends with Text

	Len     int
	Damaged []bool // for each record that the batch has room for: whether it was rejected

	input *Input
}

// A Cutter finds the records of one format.
type Cutter interface {
	// Begin is called before each range. The first range of a file has its header.
	Begin(first bool)
	// Cut notes the records at the start of b.Text, sets b.Len, and returns how many bytes it has finished with.
	// If both are 0, it is called again with more text.
	Cut(b *Batch) (used int, err error)
}

// ErrEnough ends Input.Read early and without an error, if a Cutter or a visitor returns it.
var ErrEnough = errors.New("enough has been read")

// An Input reads ranges of files on one goroutine.
type Input struct {
	store     storage.Store
	options   *Options
	account   *memory.Account
	arena     *vector.Arena
	batchRows int
	tentative bool // the range may start inside a record, so its errors are not worth locating

	file       File
	stream     *stream
	buffer     []byte
	start, end int   // of the text in the buffer that has not been used
	offset     int64 // of start, in the file
	ended      bool
	batch      Batch
}

// NewInput returns an input that makes batches of up to batchRows records. It must be closed before the account.
func NewInput(store storage.Store, o *Options, account *memory.Account, batchRows int) *Input {
	return &Input{store: store, options: o, account: account, arena: vector.NewArena(account), batchRows: batchRows}
}

// Close returns the input's memory.
func (in *Input) Close() {
	in.arena.Close()
	in.account.Free(in.buffer)
	in.buffer = nil
}

// Read visits the records of a range in batches. It returns where the first of them starts and the last ends.
func (in *Input) Read(
	ctx context.Context, file File, r Range, cutter Cutter, visit func(*Batch) error,
) (read Range, err error) {
	in.file = file
	in.start = 0
	in.end = 0
	in.offset = max(r.From-1, 0)
	in.ended = false
	if in.stream, err = openStream(in.store, file, in.options, in.offset, in.account); err != nil {
		return read, storage.ReadError(file.Path, err)
	}
	defer in.stream.close()
	if err := in.seekRecord(r); err != nil {
		return read, err
	}
	read.From = in.offset
	cutter.Begin(r.From == 0)
	for err == nil && in.offset < r.To && (in.start < in.end || !in.ended) {
		if err = ctx.Err(); err == nil {
			err = in.next(r, cutter, visit)
		}
	}
	read.To = in.offset
	if errors.Is(err, ErrEnough) {
		return read, nil
	}
	return read, err
}

// seekRecord passes over a byte-order mark, or the line that belongs to the range before.
func (in *Input) seekRecord(r Range) error {
	for ends := in.options.LineEnds(); !in.ended && in.offset < r.To; {
		if err := in.readMore(r); err != nil {
			return err
		}
		text := in.buffer[in.start:in.end]
		if r.From == 0 {
			in.use(len(text) - len(bytes.TrimPrefix(text, []byte(byteOrderMark))))
			return nil
		}
		if in.options.Framing == EveryLine { // An empty line is a record, so a CRLF must not be parted.
			text = in.buffer[in.start:in.linesEnd()]
		}
		for i, c := range text {
			if in.options.Framing == EveryLine && ends[0] != ends[1] && bytes.HasPrefix(text[i:], []byte("\r\n")) {
				continue
			}
			if c == ends[0] || c == ends[1] {
				in.use(i + 1)
				return nil
			}
		}
		in.use(len(text))
	}
	return nil
}

func (in *Input) use(n int) {
	in.start += n
	in.offset += int64(n)
}

// next visits one batch, or else reads more text.
func (in *Input) next(r Range, cutter Cutter, visit func(*Batch) error) error {
	if err := in.arena.Reset(); err != nil {
		return err
	}
	end := in.linesEnd()
	b := &in.batch
	*b = Batch{
		Arena:   in.arena,
		Text:    vector.AsString(in.buffer[in.start:end]),
		Padded:  in.buffer[in.start : end+Padding],
		Offset:  in.offset,
		Stop:    int(min(int64(end-in.start), r.To-in.offset)),
		Last:    in.ended,
		Damaged: vector.Zeroed[bool](in.arena, in.batchRows),
		input:   in,
	}
	used, err := cutter.Cut(b)
	switch {
	case err != nil:
		return err
	case b.Len > 0:
		err = visit(b)
	case used == 0 && in.ended:
		return b.Malformed(0, "the file ends inside this record")
	case used == 0:
		return in.readMore(r)
	}
	in.use(used)
	return err
}

// hasLines reports whether every record ends at a line end.
func (o *Options) hasLines() bool { return o.Framing == Delimited || !o.MultiLine }

// linesEnd returns the end of the buffer's last whole line.
func (in *Input) linesEnd() int {
	end := in.end
	for ends := in.options.LineEnds(); in.options.hasLines() && end > in.start; end-- {
		// A CR that is last so far may be half of a CRLF.
		if c := in.buffer[end-1]; c == ends[0] || c == ends[1] && (end < in.end || in.ended) {
			break
		}
	}
	return end
}

// readMore moves the unused text to the front of the buffer, and adds to it.
// A line end is added to a file that lacks its last.
func (in *Input) readMore(r Range) error {
	const slack = Padding + 1
	kept := in.end - in.start
	wanted := firstReadBytes
	if in.end > 0 {
		wanted += int(min(max(r.To-in.offset, 0), windowBytes-firstReadBytes-slack))
	}
	wanted = max(wanted, 2*kept)
	in.end = copy(in.buffer, in.buffer[in.start:in.end])
	in.start = 0
	if err := in.grow(wanted + slack); err != nil {
		return err
	}
	n, ended, err := in.stream.fill(in.buffer[kept:wanted])
	if err != nil {
		return storage.ReadError(in.file.Path, err)
	}
	in.end = kept + n
	in.ended = ended
	lineEnd := in.options.LineEnds()[0]
	lacksEnd := in.options.Framing != EveryLine // An empty file must not gain a row.
	if in.end > 0 {
		lacksEnd = in.buffer[in.end-1] != lineEnd
	}
	if ended && lacksEnd {
		in.buffer[in.end] = lineEnd
		in.end++
	}
	return nil
}

func (in *Input) grow(size int) error {
	if size <= len(in.buffer) {
		return nil
	}
	var larger []byte
	var err error = sqlerr.ValueTooLarge.New("a record can have at most %d bytes", math.MaxInt32/2)
	if int64(size) <= maxWindowBytes {
		larger, err = in.account.Alloc(size)
	}
	if err != nil && in.end > windowBytes/2 && !in.tentative {
		return sqlerr.ConditionOf(err).New("%s: this record goes on for over %s, perhaps because a quote is not closed: %w",
			in.Locate(in.file, in.offset), memory.FormatSize(int64(in.end)), err)
	} else if err != nil {
		return err
	}
	copy(larger, in.buffer[:in.end])
	in.account.Free(in.buffer)
	in.buffer = larger[:cap(larger)]
	return nil
}
