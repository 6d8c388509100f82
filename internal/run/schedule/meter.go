package schedule

import (
	"context"
	"time"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A clock gives each moment of a worker's time to the operator that is running.
type clock struct {
	origin  time.Time
	since   time.Duration
	running *meter
}

func (c *clock) start(m *meter) {
	c.origin = time.Now()
	c.running = m
}

// switchTo makes m, or nobody, the one that is running, and returns who was.
func (c *clock) switchTo(m *meter) (previous *meter) {
	now := time.Since(c.origin)
	previous = c.running
	if previous != nil {
		previous.time += now - c.since
	}
	c.running = m
	c.since = now
	return previous
}

// A meter stands between one worker's operator for a node and the operator above, and measures what passes.
// It outlives the operator, which a union may close and build again.
type meter struct {
	operator  exec.Operator // nil for a sink, and once closed
	node      *physical.Node
	resources exec.Resources
	host      *Host
	clock     *clock

	time          time.Duration
	rows          int64
	batches       int64
	partitionRows profile.PartitionSampler
	peakInUse     int64 // of the whole budget

	sampledRows int64
	sampledText int64 // the bytes of text in those rows
}

// closeOperator closes the operator, if there is one, and then frees its memory and spill files.
// Those are freed even if Close panics, or if the operator's constructor failed.
func (m *meter) closeOperator() error {
	defer freeResources(m.resources)
	operator := m.operator
	if operator == nil {
		return nil
	}
	m.operator = nil
	return parallel.Guard(operator.Close)
}

// Run implements exec.Source.
func (m *meter) Run(ctx context.Context, partition int, emit vector.Emit) error {
	before := m.rows
	caller := m.clock.switchTo(m)
	m.resources.Env.Task.Start(partition)
	err := m.operator.Run(ctx, partition, m.counting(caller, emit))
	m.clock.switchTo(caller)
	m.partitionRows.Add(partition, m.rows-before)
	return err
}

// Flush implements exec.Flusher.
func (m *meter) Flush(ctx context.Context, emit vector.Emit) error {
	flusher, ok := m.operator.(exec.Flusher)
	if !ok {
		return nil
	}
	caller := m.clock.switchTo(m)
	defer m.clock.switchTo(caller)
	m.partitionRows.Clear() // Its rows belong to no one partition.
	return flusher.Flush(ctx, m.counting(caller, emit))
}

// Size implements join.Sized.
func (m *meter) Size(partition int) (size shuffle.Size, known bool) {
	if sized, ok := m.operator.(join.Sized); ok {
		return sized.Size(partition)
	}
	return size, false
}

// counting returns an emit that counts each batch, and gives the time that it spends above to the caller.
func (m *meter) counting(caller *meter, emit vector.Emit) vector.Emit {
	const batchesPerSample = 16
	return func(b *vector.Batch) error {
		if m.batches%batchesPerSample == 0 {
			if err := m.sample(b); err != nil {
				return err
			}
		}
		m.rows += int64(b.Len)
		m.batches++
		m.clock.switchTo(caller)
		err := emit(b)
		m.clock.switchTo(m)
		return err
	}
}

// sample takes the measures that cost too much for every batch.
func (m *meter) sample(b *vector.Batch) error {
	m.peakInUse = max(m.peakInUse, m.host.Budget.Used())
	if !m.host.MeasureText {
		return nil
	}
	m.sampledRows += int64(b.Len)
	for i, c := range m.node.Columns {
		if !c.Type.IsVariableWidth() {
			continue
		}
		v, err := b.Columns[i].Load()
		if err != nil {
			return err
		}
		m.sampledText += v.TextBytes()
	}
	return nil
}

func (m *meter) addTo(metrics *profile.Metrics) {
	metrics.Time += m.time
	if m.node.IsExchange() { // Its rows are counted as they are written.
		return
	}
	width := float64(m.sampledText) / float64(max(m.sampledRows, 1))
	for _, c := range m.node.Columns {
		if !c.Type.IsVariableWidth() {
			width += float64(c.Type.Layout().Width())
		}
	}
	metrics.Rows += m.rows
	metrics.Bytes += int64(width * float64(m.rows))
	m.partitionRows.AddTo(metrics)
}
