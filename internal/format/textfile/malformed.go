package textfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

var errTentative = errors.New("the range may not start at a record")

// Reject marks a record as malformed, because of what is at a place in b.Text. It is an error if the mode says so.
func (b *Batch) Reject(row, at int, format string, args ...any) error {
	if b.input.options.Mode != FailFast {
		b.Damaged[row] = true
		return nil
	}
	const advice = "; to read on past such records, set the option mode to PERMISSIVE or DROPMALFORMED"
	return b.Malformed(at, format+advice, args...)
}

// Malformed returns an error about a place in b.Text, whatever the mode.
func (b *Batch) Malformed(at int, format string, args ...any) error {
	if b.input.tentative {
		return errTentative
	}
	return sqlerr.FailedReadFileMalformedRecord.New("%s: %s", b.Locate(at), fmt.Sprintf(format, args...))
}

// File returns the file that the batch is from.
func (b *Batch) File() File { return b.input.file }

// Locate is Input.Locate for an offset in b.Text.
func (b *Batch) Locate(at int) string { return b.input.Locate(b.input.file, b.Offset+int64(at)) }

// CheckEncoding fails unless the first n bytes of b.Text are UTF-8.
func (b *Batch) CheckEncoding(n int) error {
	if utf8.ValidString(b.Text[:n]) {
		return nil
	}
	for at := 0; ; {
		r, size := utf8.DecodeRuneInString(b.Text[at:])
		if r == utf8.RuneError && size == 1 {
			return b.Malformed(at,
				"the byte 0x%02X is not UTF-8; set the option encoding, as in encoding 'windows-1252'", b.Text[at])
		}
		at += size
	}
}

// Locate names the file, and the line and the column in characters of an offset in its text.
func (in *Input) Locate(file File, offset int64) string {
	line, column, err := in.position(file, offset)
	if err != nil {
		return fmt.Sprintf("%s, byte %d", file.Path, offset)
	}
	return fmt.Sprintf("%s, line %d, column %d", file.Path, line, column)
}

func (in *Input) position(file File, offset int64) (line, column int64, err error) {
	s, err := openStream(in.store, file, in.options, 0, in.account)
	if err != nil {
		return 0, 0, err
	}
	defer s.close()
	text := bufio.NewReaderSize(io.LimitReader(s, offset), storedBufferBytes)
	ends := in.options.LineEnds()
	line = 1
	column = 1
	if start, _ := text.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		column = 0
	}
	for previous := byte(0); ; {
		c, err := text.ReadByte()
		switch {
		case errors.Is(err, io.EOF):
			return line, column, nil
		case err != nil:
			return 0, 0, err
		case c == '\n' && previous == '\r' && ends[0] != ends[1]:
		case c == ends[0] || c == ends[1]:
			line++
			column = 1
		case utf8.RuneStart(c):
			column++
		}
		previous = c
	}
}
