package eventlog

import (
	"slices"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/run/profile"
)

// A meaning is what a metric measures, whatever an engine calls it.
type meaning uint8

const (
	ignored meaning = iota
	rowsOut
	rowsWritten
	rowsRead
	dataBytes
	spilledBytes
	peakBytes
	ownTime
	pipelineTime
	skewedPartitions
	skewSplits
)

type metric struct {
	id      int64
	meaning meaning
	unit    time.Duration // if it is a time
}

func meaningOf(name string) meaning {
	if strings.HasSuffix(name, ")") { // Spark 2 puts the unit in the name.
		for _, unit := range [...]string{" total (min, med, max)", " (bytes)", " (ms)"} {
			name = strings.TrimSuffix(name, unit)
		}
	}
	switch name {
	case "number of output rows", "output rows", "Number of rows produced":
		return rowsOut
	case "shuffle records written":
		return rowsWritten
	case "records read":
		return rowsRead
	case "data size", "size of files read", "num uncompressed bytes written":
		return dataBytes
	case "spill size", "num bytes spilled to disk due to memory pressure", "total spilled bytes",
		"Total spilled bytes", "bytes spilled to disk":
		return spilledBytes
	case "peak memory", "peak memory usage", "data size of build side", "build side size":
		return peakBytes
	case "sort time", "scan time", "aggregate time", "time in aggregation build", "time to build hash map",
		"shuffle write time", "time to build", "time to broadcast", "exclusive time", "op time":
		return ownTime
	case "duration":
		return pipelineTime
	case "number of skewed partitions":
		return skewedPartitions
	case "number of skewed partition splits":
		return skewSplits
	}
	return ignored
}

// measure links the stages to the plan's nodes, by the accumulators that their tasks updated, and gives the nodes
// their metrics.
func (d *describedPlan) measure(stages []*stage, driver map[int64]int64) {
	updaters := map[int64][]*stage{}
	for _, s := range stages {
		for id := range s.sums {
			updaters[id] = append(updaters[id], s)
		}
	}
	for _, r := range d.regions {
		for _, id := range r.witnesses {
			for _, s := range updaters[id] {
				if !slices.Contains(r.stages, s) {
					r.stages = append(r.stages, s)
				}
			}
		}
	}
	d.linkSilentStage(stages)
	for _, r := range d.regions {
		for _, n := range r.nodes {
			for _, s := range r.stages {
				s.closed.Nodes = append(s.closed.Nodes, n.ID)
			}
			n.measure(r, updaters, driver)
		}
	}
}

// linkSilentStage links a stage of which no task succeeded, and which so updated nothing. It can only be
// in a region that has no stage and whose shuffles have all been written.
func (d *describedPlan) linkSilentStage(stages []*stage) {
	silent := slices.DeleteFunc(slices.Clone(stages), func(s *stage) bool { return s.Count() > 0 || s.Missing == 0 })
	if len(silent) != 1 {
		return
	}
	waiting := map[*region]bool{}
	for _, r := range d.regions {
		if len(r.stages) == 0 || r.stages[0].Missing > 0 {
			waiting[r.parent] = true
		}
	}
	ready := slices.DeleteFunc(slices.Clone(d.regions), func(r *region) bool { return len(r.stages) > 0 || waiting[r] })
	if len(ready) == 1 {
		ready[0].stages = silent
	}
}

func (n *measuredNode) measure(r *region, updaters map[int64][]*stage, driver map[int64]int64) {
	m := &profile.Metrics{Rows: -1, Bytes: -1}
	measured := false
	written := int64(-1)
	for _, metric := range n.metrics {
		value, known := driver[metric.id]
		if s := updaters[metric.id]; len(s) > 0 {
			value = n.total(s, metric)
			known = true
		}
		if !known && !n.absenceMeansZero(r, metric) {
			continue
		}
		measured = true
		switch metric.meaning {
		case rowsOut:
			m.Rows = value
		case rowsWritten:
			written = value
		case dataBytes:
			m.Bytes = value
		case spilledBytes:
			m.Spilled += value
		case peakBytes:
			m.PeakMemory = max(m.PeakMemory, value)
		case ownTime:
			m.Time += time.Duration(value) * metric.unit
		case skewedPartitions:
			addEvent(m, profile.SkewedPartitions, value)
		case skewSplits:
			addEvent(m, profile.SkewPieces, value)
		case ignored, rowsRead, pipelineTime:
			// None is a total of the node. The rows read are kept by task, and a pipeline's time only links stages.
		}
	}
	if !measured {
		return
	}
	if written > 0 || m.Rows < 0 { // On a GPU the records of a shuffle are batches, and its output rows are rows.
		m.Rows = max(m.Rows, written)
	}
	if n.Name == profile.Reused { // Its work is counted where it is shown in full.
		m.Time = 0
		m.Spilled = 0
		m.PeakMemory = 0
	}
	m.PartitionRows = n.reads()
	n.Metrics = m
}

// absenceMeansZero reports whether a metric that nothing updated is 0 rather than unknown. A task leaves out the
// metrics that stayed at 0, but those of a broadcast come from the driver when it is built.
func (n *measuredNode) absenceMeansZero(r *region, m metric) bool {
	if len(r.stages) == 0 || r.stages[0].Count() == 0 {
		return false
	}
	if n.Role == profile.Broadcasting || n.Role == profile.Subquerying || n.Name == profile.Reused {
		return false
	}
	return m.meaning != dataBytes || n.Role == profile.Shuffling
}

func addEvent(m *profile.Metrics, phrase string, count int64) {
	if m.Events == nil {
		m.Events = map[string]int64{}
	}
	m.Events[phrase] = count
}

// total returns a metric over the stages that updated it. Spark runs operators twice when it samples
// them for a sort, so the rows of a second run are not added to those of the first.
func (n *measuredNode) total(stages []*stage, m metric) (total int64) {
	for _, s := range stages {
		value := s.sums[m.id]
		if n.productSide > 0 && m.meaning == rowsOut {
			value /= max(s.rereads[n.productSide-1], 1)
		}
		if m.meaning == ownTime || s.continues && m.meaning != peakBytes {
			total += value
		} else {
			total = max(total, value)
		}
	}
	return total
}

// reads returns the rows that each task read from an exchange, in the fullest run of its reader.
func (n *measuredNode) reads() (rows []int64) {
	at := slices.IndexFunc(n.metrics, func(m metric) bool { return m.meaning == rowsRead })
	if at < 0 || n.reader == nil {
		return nil
	}
	id := n.metrics[at].id
	for _, s := range n.reader.stages {
		if len(s.reads[id]) > len(rows) {
			rows = s.reads[id]
		}
	}
	rows = slices.Clone(rows)
	for i := range rows { // Both sides of a self-join count in one accumulator.
		rows[i] /= n.reader.readers[id]
	}
	return rows
}
