package schedule

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// runExchange runs the stage under an exchange into a store of the exchange's ID, and tells the planner its sizes.
func (e *Execution) runExchange(ctx context.Context, n *physical.Node) error {
	if err := e.fillStore(ctx, n); err != nil {
		return err
	}
	store := e.stores[n.ID]
	if e.isStandalone() { // A sealed store takes less memory, but cannot be exported.
		if err := store.Seal(); err != nil {
			return err
		}
	}
	written := &physical.Output{Store: n.ID, Sizes: store.Sizes(), HasNulls: store.HasNulls()}
	e.sizesBytes += int64(cap(written.Sizes.Packed))
	e.recordExchange(store, written)
	e.planner.Finish(n, written)
	return nil
}

func (e *Execution) fillStore(ctx context.Context, n *physical.Node) error {
	op := n.Op.(*physical.Exchange)
	job := e.newJob(n.Inputs[0], n)
	switch {
	case op.Kind == physical.ByRange:
		return e.exchangeByRange(ctx, job, op)
	case op.Enough > 0:
		store := e.newStore(n.ID, n.ID, n.Columns, 1)
		return e.fillInOrder(store, n.ID, func(write vector.Emit) error {
			return e.deliver(ctx, job, exec.Span{Take: op.Enough}, write)
		})
	default:
		return e.runJob(ctx, job, e.newStoreSink(n.ID, n, routing{Exchange: op}))
	}
}

// fillInOrder fills a store of one partition with what produce writes, from one goroutine at a time.
// The writer's memory counts for the node with the owner's ID.
func (e *Execution) fillInOrder(store *Store, owner int, produce func(write vector.Emit) error) error {
	r := e.newResources("an exchange", vector.BatchBytes)
	defer e.closeResources(owner, r)
	writer, err := store.NewWriter(r)
	if err != nil {
		return err
	}
	defer writer.Close()
	return produce(func(b *vector.Batch) error { return writer.Write(b, nil) })
}

func (e *Execution) recordExchange(store *Store, written *physical.Output) {
	partitionRows := profile.NewPartitionSampler(store.Partitions(), e.recordedPartitions())
	for partition, size := range written.Sizes.All() {
		partitionRows.Add(partition, size.Rows)
	}
	partitionRows.AddTo(store.metrics)
	store.metrics.Rows = written.Total().Rows
	store.metrics.Bytes = written.Total().Bytes
}
