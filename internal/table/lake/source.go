package lake

import (
	"bufio"
	"errors"
	"io"
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
)

// A Source is what a log is read with.
type Source struct {
	Store  storage.Store
	Budget *memory.Budget
	Zone   *time.Location // the session's

	// What a log says of its files goes to Disk once it is more than HeldBytes.
	Disk      spill.Disk
	HeldBytes int64
}

// SourceOf returns the source that a provider's environment amounts to.
func SourceOf(env table.Env) Source {
	return Source{
		Store:     env.Store,
		Budget:    env.Budget,
		Zone:      env.Settings.Location(),
		Disk:      env.Disk,
		HeldBytes: env.HeldBytes,
	}
}

// NewAccount opens an account for what is known of a table's files.
func (s Source) NewAccount(table string) *memory.Account {
	return s.Budget.NewAccount("the list of the files of " + table)
}

// NewBuffer returns room for a record of each file of a table.
func (s Source) NewBuffer(account *memory.Account) *spill.BufferWriter {
	return spill.NewSpace(s.Disk).NewBufferWriter(account, s.HeldBytes)
}

// readBytes takes in most files of a log at once, as each read of an object store is a request.
const readBytes = 256 << 10

// Pin holds a file of a log to its present version.
func (s Source) Pin(path string) (*storage.Pin, error) {
	info, err := s.Store.Stat(path)
	if err == nil && !info.Mode().IsRegular() { // Opening a pipe would wait for ever.
		err = errors.New("it is not a regular file")
	}
	if err != nil {
		return nil, storage.ReadError(path, err)
	}
	return storage.NewPin(storage.Object{Path: path, Size: info.Size(), Version: storage.VersionOf(info)}), nil
}

// Read calls use with the contents of a file of a log. An error of either names the file.
func (s Source) Read(path string, use func(*bufio.Reader) error) error {
	pin, err := s.Pin(path)
	if err != nil {
		return err
	}
	return s.ReadPinned(pin, use)
}

// ReadPinned is Read for a file that is pinned already.
func (s Source) ReadPinned(pin *storage.Pin, use func(*bufio.Reader) error) error {
	object := pin.Object()
	file, err := pin.Open(s.Store)
	if err != nil {
		return storage.ReadError(object.Path, err)
	}
	defer func() { _ = file.Close() }() // It was only read.
	contents := bufio.NewReaderSize(io.NewSectionReader(file, 0, object.Size), int(min(object.Size, readBytes)))
	if err := use(contents); err != nil {
		return storage.ReadError(object.Path, err)
	}
	return nil
}

// ReadAll returns the contents of a small file of a log.
func (s Source) ReadAll(path string) (contents []byte, err error) {
	err = s.Read(path, func(r *bufio.Reader) (err error) {
		contents, err = io.ReadAll(r)
		return err
	})
	return contents, err
}
