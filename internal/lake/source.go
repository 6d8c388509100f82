package lake

import (
	"bufio"
	"errors"
	"io"
	"time"

	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/memory"
	"github.com/dovetail/dovetail/internal/storage"
)

// A Source is what a log is read with.
type Source struct {
	Store  storage.Store
	Budget *memory.Budget
	Zone   *time.Location // the session's
}

// AsOf chooses a snapshot. At most one of its fields is set, and the zero value is the current one.
type AsOf struct {
	Version string
	Time    *time.Time
}

// readBytes takes in most files of a log at once, as each read of an object store is a request.
const readBytes = 1 << 20

// Read calls use with the contents of a file of a log. An error of either names the file.
func (s Source) Read(path string, use func(*bufio.Reader) error) error {
	if err := s.read(path, use); err != nil {
		return parquet.ReadError(path, err)
	}
	return nil
}

func (s Source) read(path string, use func(*bufio.Reader) error) error {
	info, err := s.Store.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() { // Opening a pipe would wait for ever.
		return errors.New("it is not a regular file")
	}
	file, err := s.Store.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // It was only read.
	return use(bufio.NewReaderSize(io.NewSectionReader(file, 0, info.Size()), int(min(info.Size(), readBytes))))
}
