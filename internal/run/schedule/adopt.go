package schedule

import (
	"context"
	"fmt"
	"sync"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/run/scratch"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/output"
)

// On a cluster, each attempt writes its files of a result to scratch storage. The driver copies those
// of the attempts that count into the result's folder, so that only it ever writes there.

// A madeFile is a part of a result that waits in scratch storage.
type madeFile struct {
	Part output.Part
	scratch.File
}

func (s *fileSink) delegate(*assignment) (order, error) { return s.FileLayout, s.begin() }

func (l FileLayout) fulfil(ctx context.Context, a *attempt) error {
	folder := &attemptFolder{attempt: a}
	defer folder.Abort()
	s, err := newFileSink(Destination{Begin: func() (Folder, error) { return folder, nil }, FileLayout: l})
	if err != nil {
		return err
	}
	if err := a.runInto(ctx, s); err != nil {
		return err
	}
	for _, file := range folder.files {
		a.report.Files = append(a.report.Files, file.madeFile)
	}
	a.report.Written, a.report.Written.Counts = s.written, s.total
	return nil
}

// An attemptFolder takes the files of one attempt.
type attemptFolder struct {
	attempt *attempt
	mu      sync.Mutex
	files   []*attemptFile
	created int
}

func (f *attemptFolder) Create(part output.Part) (storage.Writer, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.created++
	name := fmt.Sprint(f.attempt.prefix, "file", f.created)
	out, err := f.attempt.folder.Create(name)
	if err != nil {
		return nil, err
	}
	f.files = append(f.files, &attemptFile{out, madeFile{part, scratch.File{Name: name}}})
	return f.files[len(f.files)-1], nil
}

func (f *attemptFolder) Abort() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, file := range f.files {
		file.Abort()
	}
	f.files = nil
}

// An attemptFile counts its bytes.
type attemptFile struct {
	scratch.Writer
	madeFile
}

func (f *attemptFile) Write(p []byte) (int, error) {
	f.Size += int64(len(p))
	return f.Writer.Write(p)
}

func (f *attemptFile) CopyFrom(src storage.Reader, offset, n int64) error {
	f.Size += n
	return f.Writer.CopyFrom(src, offset, n)
}

func (s *fileSink) absorb(_ context.Context, _ int, r *report) error {
	s.add(r.Written.Counts)
	s.written.Files = append(s.written.Files, r.Written.Files...)
	s.made = append(s.made, r.Files...)
	return nil
}

// adopt copies the files that a cluster made. Within one file system or object store, their bytes need not pass through the driver.
func (e *Execution) adopt(ctx context.Context, s *fileSink) error {
	return parallel.For(ctx, e.transfers(storage.ConcurrentRequests), len(s.made), func(_ context.Context, _, i int) error {
		made := s.made[i]
		in, err := e.remote.run.Open(made.Name, made.Size)
		if err != nil {
			return err
		}
		defer func() { _ = in.Close() }()
		out, err := s.folder.Create(made.Part)
		if err != nil {
			return err
		}
		if err := out.CopyFrom(in, 0, made.Size); err != nil {
			return err
		}
		return out.Close()
	})
}
