package dovetail

import (
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/value/arrowout"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Result is the rows of a statement, not yet computed. It holds nothing that needs closing.
type Result struct{ query *engine.Query }

// Schema returns the columns. A command that gives no rows has none.
func (r *Result) Schema() *arrow.Schema { return arrowout.Schema(r.query.Fields()) }

// Text returns the same rows with every column cast to STRING, which spells values as Spark does.
func (r *Result) Text() *Result { return &Result{r.query.AsText()} }

// TextWithBase64Parts is Text, except that a BINARY inside an array, a map or a struct is spelt in Base64.
func (r *Result) TextWithBase64Parts() *Result { return &Result{r.query.AsTextWithBase64Parts()} }

// Batches runs the query and yields its rows in order. After an error it yields no more.
// Leaving the loop cancels the query, and returns once its memory and files are released.
//
// Batches live on the Go heap, outside the budget. The caller may keep them, and need not release them.
func (r *Result) Batches(ctx context.Context) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		// The engine emits from its workers, and the loop's body belongs on the caller's goroutine.
		batches := make(chan arrow.RecordBatch)
		done := make(chan struct{})
		var err error
		go func() {
			defer close(done)
			defer close(batches)
			err = r.send(ctx, batches)
		}()
		defer func() {
			cancel()
			<-done
		}()
		for batch := range batches {
			if !yield(batch, nil) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func (r *Result) send(ctx context.Context, batches chan<- arrow.RecordBatch) error {
	schema := r.Schema()
	return r.query.Run(ctx, func(b *vector.Batch) error {
		return arrowout.Copy(schema, b, func(batch arrow.RecordBatch) error {
			select {
			case batches <- batch:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
}

// WriteOptions says how a result is written. The codec is the setting spark.sql.parquet.compression.codec.
type WriteOptions struct {
	// Overwrite replaces an existing folder, unless it holds an input of the query or anything but data files.
	Overwrite bool
}

// Written is what a write produced.
type Written struct {
	Rows, Bytes int64
	Files       int
}

// WriteParquet runs the query and writes its rows as dir/*.parquet. The folder appears whole or not at all;
// docs/object-storage.md says how near an s3:// folder comes to that.
func (r *Result) WriteParquet(ctx context.Context, dir string, options WriteOptions) (Written, error) {
	written, err := r.query.Write(ctx, dir, options.Overwrite)
	return Written{Rows: written.Rows, Bytes: written.Bytes(), Files: len(written.Files)}, err
}

// Progress returns how far the running query is, in units that mean nothing apart from each other.
// The total is 0 while it is unknown. Any goroutine may call Progress.
func (r *Result) Progress() (done, total int64) { return r.query.Progress() }

// Warnings returns what the user should know about the query, such as a hint that could not be followed.
func (r *Result) Warnings() []string { return r.query.Warnings() }
