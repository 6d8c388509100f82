package worker

import (
	"fmt"
	"sync"

	"github.com/dovetail/dovetail/internal/run/cluster"
	"github.com/dovetail/dovetail/internal/run/cluster/scratch"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/output"
)

// dataFiles is the schedule.Folder of an attempt: it keeps the files of a write in scratch storage.
type dataFiles struct {
	folder scratch.Folder
	prefix string

	mu      sync.Mutex
	files   []*countingFile
	created int // Abort does not reset it, so that no name is used twice.
}

// Create implements schedule.Folder.
func (d *dataFiles) Create(part output.Part) (storage.Writer, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.created++
	name := fmt.Sprint(d.prefix, "file", d.created)
	out, err := d.folder.Create(name)
	if err != nil {
		return nil, err
	}
	file := &countingFile{Writer: out, made: cluster.DataFile{Part: part, File: scratch.File{Name: name}}}
	d.files = append(d.files, file)
	return file, nil
}

// Abort implements schedule.Folder. Files that were closed stay until the driver removes the job's.
func (d *dataFiles) Abort() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, file := range d.files {
		file.Abort()
	}
	d.files = nil
}

// list returns the files made since the last Abort.
func (d *dataFiles) list() (files []cluster.DataFile) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, file := range d.files {
		files = append(files, file.made)
	}
	return files
}

// A countingFile keeps its size, which the driver needs in order to open it.
type countingFile struct {
	scratch.Writer
	made cluster.DataFile
}

func (f *countingFile) Write(p []byte) (int, error) {
	f.made.Size += int64(len(p))
	return f.Writer.Write(p)
}

func (f *countingFile) CopyFrom(src storage.Reader, offset, n int64) error {
	f.made.Size += n
	return f.Writer.CopyFrom(src, offset, n)
}
