package eventlog

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
)

const (
	maxLineBytes = 64 << 20
	// maxLineObjects bounds what a line is decoded into, which can be far larger than its text.
	maxLineObjects = 500_000
	// A file may unpack to freeBytes and maxExpansion times its size. Real logs shrink 10 to 50 times.
	freeBytes    = 256 << 20
	maxExpansion = 1000
	// maxDamagedLines is where a file is given up.
	maxDamagedLines = 1000
	// readBytes is asked of a store at once, since in S3 each read is a request.
	readBytes = 4 << 20
)

// lines cuts files into lines. Its buffers serve one file after another.
type lines struct {
	stored, plain *bufio.Reader
	long          []byte
}

var errLongLine = errors.New("long line")

// next returns a line, which is valid until the next call. With an error, it is what came before that.
func (l *lines) next() ([]byte, error) {
	line, err := l.plain.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, err
	}
	l.long = l.long[:0]
	for len(l.long)+len(line) <= maxLineBytes {
		if need := len(l.long) + len(line); need > cap(l.long) { // Few steps leave little garbage.
			l.long = append(make([]byte, 0, min(4*need, maxLineBytes)), l.long...)
		}
		l.long = append(l.long, line...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return l.long, err
		}
		line, err = l.plain.ReadSlice('\n')
	}
	return nil, errLongLine
}

// A stickyReader keeps its first error, which a buffer's Peek would report only once.
type stickyReader struct {
	ctx  context.Context
	from io.Reader
	err  error
}

func (s *stickyReader) Read(dst []byte) (n int, _ error) {
	s.err = cmp.Or(s.err, s.ctx.Err())
	if s.err == nil {
		n, s.err = s.from.Read(dst)
	}
	return n, s.err
}

// readPart gives the events of one file to the recorder.
func (r *reader) readPart(ctx context.Context, part entry, rec *recorder) error {
	file, err := part.open()
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", part.path, err)
	}
	defer func() { _ = file.Close() }()
	l := &r.lines
	from := &stickyReader{ctx: ctx, from: file}
	if l.stored == nil {
		l.stored = bufio.NewReaderSize(nil, readBytes)
		l.plain = bufio.NewReaderSize(nil, 1<<20)
	}
	l.stored.Reset(from)
	plain, err := decompress(l.stored)
	if err != nil {
		err = fmt.Errorf("%s %w: %w", part.path, errUnreadable, err)
	} else {
		defer func() { _ = plain.Close() }()
		l.plain.Reset(&stickyReader{ctx: ctx, from: plain})
		err = l.feed(part, rec)
	}
	// A store that fails is no damage to the log. A zip that does is.
	if _, isStored := file.(storedFile); isStored && from.err != nil && !errors.Is(from.err, io.EOF) {
		return fmt.Errorf("cannot read %s: %w", part.path, from.err)
	}
	return cmp.Or(ctx.Err(), err)
}

// checkStart refuses what is not JSON without looking for the end of its first line.
func (l *lines) checkStart(part entry) error {
	const byteOrderMark = "\xef\xbb\xbf"
	if head, _ := l.plain.Peek(len(byteOrderMark)); string(head) == byteOrderMark {
		_, _ = l.plain.Discard(len(head))
	}
	head, err := l.plain.Peek(64)
	switch {
	case len(head) == 0 && errors.Is(err, io.EOF):
		return fmt.Errorf("%s is %w: it is empty", part.path, ErrNoLog)
	case len(head) == 0:
		return fmt.Errorf("%s %w: %w", part.path, errUnreadable, err)
	case bytes.IndexByte(head, 0) >= 0:
		return fmt.Errorf("%s is %w: it is not UTF-8 text", part.path, ErrNoLog)
	case !bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")):
		return fmt.Errorf("%s is %w: it does not start with a JSON object", part.path, ErrNoLog)
	}
	return nil
}

func (l *lines) feed(part entry, rec *recorder) error {
	if err := l.checkStart(part); err != nil {
		return err
	}
	var unpacked int64
	damaged := 0
	eventsBefore := rec.events
	for number := 1; ; number++ {
		line, err := l.next()
		at := location{part.name, number}
		unpacked += int64(len(line))
		if (unpacked-freeBytes)/maxExpansion > part.size {
			return fmt.Errorf("%s is %w: it unpacks to more than %d times its size", part.path, ErrLimit, maxExpansion)
		}
		if errors.Is(err, errLongLine) {
			return fmt.Errorf("%s is %w: line %d is longer than %d MiB; set spark.sql.maxPlanStringLength to shorten plans",
				part.path, ErrLimit, number, maxLineBytes>>20)
		}
		if len(line) > maxLineObjects && bytes.Count(line, []byte("{")) > maxLineObjects {
			return fmt.Errorf("%s is %w: line %d has more than %d JSON objects", part.path, ErrLimit, number, maxLineObjects)
		}
		line = bytes.TrimSpace(line)
		whole := len(line) == 0 || rec.record(line, at)
		switch {
		case !whole && rec.events == eventsBefore && eventName(line) == nil:
			return fmt.Errorf("%s is %w: its first line is not a JSON object with an Event", part.path, ErrNoLog)
		case err != nil && !errors.Is(err, io.EOF):
			rec.noteCut(fmt.Sprintf("the log cannot be unpacked beyond %s: %v", at, err))
			return nil
		case err != nil:
			if !whole {
				rec.noteCut(fmt.Sprintf("the log ends inside %s", at))
			}
			return nil
		case !whole:
			damaged++
			if damaged == maxDamagedLines {
				rec.noteCut(fmt.Sprintf("reading stopped at %s, after %d damaged lines", at, damaged))
				return nil
			}
			rec.noteDamage(fmt.Sprintf("%s is damaged, and was skipped", at))
		}
	}
}

// A location is a line of a file.
type location struct {
	file string
	line int
}

func (l location) String() string { return fmt.Sprintf("line %d of %s", l.line, l.file) }
