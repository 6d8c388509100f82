package schedule

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
)

// A sink takes the rows of a job. It is the state that all workers share; each has a localSink of its own.
type sink interface {
	// purpose says what its memory is for.
	purpose() string

	// begin comes before each attempt at the job in this process, and drops the rows of any attempt before it.
	begin() error
	// open returns one worker's end of the sink, on that worker's goroutine. The resources stay the worker's.
	open(w *worker, r exec.Resources) (localSink, error)

	// beginOnCluster is begin for a job that runs on a cluster. It says in the dispatch what the parts are
	// to do with their rows.
	beginOnCluster(dispatch *Dispatch) error
	// absorb takes what one of those parts made. It is called in their order.
	absorb(ctx context.Context, result *Result) error
}

// A localSink is one worker's end of a sink. Only that worker calls it.
type localSink interface {
	// runTask runs the worker's operators for a task. It copies what it needs of each batch.
	runTask(ctx context.Context, task int) error
	// finish follows the worker's last task, if all of its tasks succeeded.
	finish(ctx context.Context) error
	// Close releases what it holds outside its resources. It is called exactly once, after finish or after
	// any error or panic, and before the worker's operators are closed.
	Close() error
}

// A SinkSpec is the plain data of a sink, from which a [Part] makes its own.
type SinkSpec interface {
	// runPart implements [Part.Run].
	runPart(ctx context.Context, p *Part, folder Folder) (*Store, error)
}

// SinkSpecs returns a SinkSpec of each type, for what carries them between processes.
func SinkSpecs() []any {
	return []any{routing{}, delivery{}, FileLayout{}, counting{}}
}
