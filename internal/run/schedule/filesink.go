package schedule

import (
	"context"
	"sync"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/table/output"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A fileSink gives each task a run of partitions, and files if those have any rows.
type fileSink struct {
	to     Destination
	output format.Output
	counts countSink
	folder Folder // nil until it begins

	mu    sync.Mutex
	files []DataFile
}

func newFileSink(to Destination) (*fileSink, error) {
	files, err := to.Output()
	if err != nil {
		return nil, err
	}
	s := &fileSink{to: to, output: files}
	if to.Counted {
		s.counts.fields = to.Fields
	}
	return s, nil
}

func (*fileSink) purpose() string { return "writing files" }

func (s *fileSink) begin() error {
	s.abort()
	folder, err := s.to.Begin()
	if err != nil {
		return err
	}
	s.folder = folder
	s.files = nil
	return s.counts.begin()
}

// abort removes the files of the present attempt, if there is one, and closes those that are open.
func (s *fileSink) abort() {
	if s.folder != nil {
		s.folder.Abort()
	}
}

func (s *fileSink) addFiles(files ...DataFile) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = append(s.files, files...)
}

func (s *fileSink) written() Written { return Written{Counts: s.counts.total, Files: s.files} }

func (s *fileSink) open(w *worker, r exec.Resources) (localSink, error) {
	counter, err := s.counts.newCounter(w, r)
	if err != nil {
		return nil, err
	}
	job := w.stage.job
	return &fileWriter{
		sink:      s,
		input:     exec.Coalesce{Input: w.root, From: job.Root.Partitioning.Count, To: job.Tasks},
		counter:   counter,
		resources: r,
		arena:     r.NewArena(),
	}, nil
}

// A fileWriter is one worker's end of a fileSink. It has nothing to close: a file that an error leaves unfinished
// belongs to the folder, which is then aborted, and its buffers to the resources.
type fileWriter struct {
	exec.NopCloser
	sink      *fileSink
	input     exec.Coalesce
	counter   *counter
	resources exec.Resources
	arena     *vector.Arena
}

func (f *fileWriter) runTask(ctx context.Context, task int) error {
	files := &taskFiles{sink: f.sink, resources: f.resources, arena: f.arena, part: output.Part{Task: task}}
	err := f.input.Run(ctx, task, func(b *vector.Batch) error {
		if err := f.counter.count(b); err != nil {
			return err
		}
		return files.write(b)
	})
	if err != nil {
		return err
	}
	return files.finishFile()
}

func (f *fileWriter) finish(context.Context) error {
	f.sink.counts.add(f.counter.counts)
	return nil
}

func (s *fileSink) beginOnCluster(dispatch *Dispatch) error {
	if err := s.begin(); err != nil {
		return err
	}
	dispatch.Work.Sink = s.to.FileLayout
	dispatch.Folder = s.folder
	return nil
}

// runPart makes a FileLayout the SinkSpec of a fileSink.
func (l FileLayout) runPart(ctx context.Context, p *Part, folder Folder) (*Store, error) {
	begin := func() (Folder, error) { return folder, nil }
	sink, err := newFileSink(Destination{Begin: begin, FileLayout: l})
	if err != nil {
		return nil, err
	}
	if err := p.runInto(ctx, sink); err != nil {
		return nil, err
	}
	p.report.Written = sink.written()
	return nil, nil
}

func (s *fileSink) absorb(ctx context.Context, result *Result) error {
	s.addFiles(result.Written.Files...)
	return s.counts.absorb(ctx, result)
}
