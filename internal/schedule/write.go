package schedule

import (
	"context"
	"sync"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/format/parquetwrite"
	"github.com/dovetail/dovetail/internal/output"
	"github.com/dovetail/dovetail/internal/physical"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

// A Destination is a folder of Parquet files to be written.
type Destination struct {
	// Begin starts the folder. It is called again if the first attempt is given up.
	Begin   func() (*output.Folder, error)
	Fields  []types.Field
	Options parquetwrite.Options
}

// Written is what a write produced.
type Written struct {
	Rows, Bytes int64
	Files       int
}

// Write runs the plan and commits its rows to the destination. The files are in the order of the rows.
func (e *Execution) Write(ctx context.Context, to Destination) (Written, error) {
	s := &fileSink{Destination: to}
	defer s.abort()
	err := e.run(ctx, func(root *physical.Node) error {
		return e.runJob(ctx, job{root: root, owner: root, tasks: e.filesFor(root), sink: s})
	})
	if err != nil {
		return Written{}, err
	}
	if s.written.Files == 0 { // A reader finds the columns in a file of no rows.
		r := e.newResources(s.purpose(), 0)
		defer r.Account.Close()
		file := &partFile{sink: s, resources: r}
		if err := file.open(); err != nil {
			return Written{}, err
		}
		if err := file.close(); err != nil {
			return Written{}, err
		}
	}
	if err := ctx.Err(); err != nil {
		return Written{}, err
	}
	return s.written, s.folder.Commit()
}

// filesFor returns how many files a result gets: as many as the user asked for partitions, or else
// enough to keep the workers busy to the end, and each file at about a gibibyte or less.
func (e *Execution) filesFor(root *physical.Node) int {
	const filesPerThread, fileBytes = 8, 1 << 30
	partitions := root.Partitioning.Count
	if root.HasExactPartitions() {
		return partitions
	}
	return int(min(float64(partitions), max(float64(filesPerThread*e.planner.Config().Threads), root.Estimate.Bytes/fileBytes)))
}

// A fileSink gives each task a run of partitions, and a file if those have any rows.
type fileSink struct {
	Destination
	folder *output.Folder

	mu      sync.Mutex
	written Written
}

func (*fileSink) purpose() string { return "writing Parquet" }

func (s *fileSink) begin() (err error) {
	s.abort()
	s.folder, err = s.Begin()
	return err
}

func (s *fileSink) abort() {
	if s.folder != nil {
		s.folder.Abort()
	}
	s.written = Written{}
}

func (s *fileSink) drain(ctx context.Context, w *worker, r exec.Resources) error {
	runs := exec.Coalesce{Input: w.operator, From: w.root.Partitioning.Count, To: w.tasks}
	return w.eachTask(ctx, func(task int) error {
		file := &partFile{sink: s, resources: r, part: task}
		if err := runs.Run(ctx, task, file.write); err != nil || file.writer == nil {
			return err
		}
		return file.close()
	})
}

// A partFile is one file of a result, made when it gets its first row.
type partFile struct {
	sink      *fileSink
	resources exec.Resources
	part      int
	out       storage.Writer
	writer    *parquetwrite.Writer
}

// maxRowGroupBytes is Spark's size of a row group.
const maxRowGroupBytes = 128 << 20

func (f *partFile) open() (err error) {
	options := f.sink.Options
	options.BufferBytes = min(f.resources.Share+1, maxRowGroupBytes)
	if f.out, err = f.sink.folder.Create(f.part, options.Codec); err != nil {
		return err
	}
	f.writer, err = parquetwrite.NewWriter(f.out, f.sink.Fields, f.resources.Account, options)
	return err
}

func (f *partFile) write(b *vector.Batch) error {
	if f.writer == nil {
		if err := f.open(); err != nil {
			return err
		}
	}
	return f.writer.Write(b)
}

func (f *partFile) close() error {
	if err := f.writer.Close(); err != nil {
		return err
	}
	stats, s := f.writer.Stats(), f.sink
	f.resources.Events["column chunks copied"] += stats.ChunksCopied
	f.resources.Events["column chunks encoded"] += stats.ChunksEncoded
	s.mu.Lock()
	s.written = Written{Rows: s.written.Rows + stats.Rows, Bytes: s.written.Bytes + stats.Bytes, Files: s.written.Files + 1}
	s.mu.Unlock()
	return f.out.Close()
}
