package profile

import (
	"cmp"
	"slices"
)

// sampled reports whether a sample of about the given size takes the i-th smallest of n. It has the
// two largest, and keeps the median and the other quantiles in their places.
func sampled(i, n, size int) bool { return i >= n-2 || i == 0 || i*size/n != (i-1)*size/n }

// SampleTasks omits all but about size of the stage's tasks. It leaves the others in order of their rows.
func (s *Stage) SampleTasks(size int) {
	n := len(s.Tasks)
	if n <= size+3 {
		return
	}
	slices.SortFunc(s.Tasks, func(a, b Task) int { return cmp.Compare(a.Rows, b.Rows) })
	slowest := slices.MaxFunc(s.Tasks, func(a, b Task) int { return cmp.Compare(a.Time, b.Time) })
	sample := make([]Task, 0, size+3)
	for i, task := range s.Tasks {
		if sampled(i, n, size) || task == slowest {
			sample = append(sample, task)
		} else {
			s.Omitted++
			s.OmittedSum.Add(task)
		}
	}
	s.Tasks = sample
}

// AddTasks adds those of another record of the stage, the omitted ones too.
func (s *Stage) AddTasks(other *Stage) {
	s.Tasks = append(s.Tasks, other.Tasks...)
	s.Omitted += other.Omitted
	s.OmittedSum.Add(other.OmittedSum)
}

// SampleRows returns about size of the counts, chosen as SampleTasks chooses.
func SampleRows(rows []int64, size int) []int64 {
	if len(rows) <= size+2 {
		return rows
	}
	sample := make([]int64, 0, size+2)
	for i, count := range slices.Sorted(slices.Values(rows)) {
		if sampled(i, len(rows), size) {
			sample = append(sample, count)
		}
	}
	return sample
}

// A PartitionSampler gathers Metrics.PartitionRows as partitions come, in bounded memory. It keeps those
// whose number is a multiple of a stride, so that the samples of a join's sides line up, and the largest of the rest.
type PartitionSampler struct {
	stride  int
	rows    []int64
	skipped int
	largest int64 // of those that were skipped
}

// NewPartitionSampler returns a sampler that keeps about size of so many partitions.
func NewPartitionSampler(partitions, size int) PartitionSampler {
	return PartitionSampler{stride: max((partitions+size-1)/size, 1)}
}

// Add notes the rows of a partition.
func (s *PartitionSampler) Add(partition int, rows int64) {
	if partition%s.stride == 0 {
		s.rows = append(s.rows, rows)
		return
	}
	s.skipped++
	s.largest = max(s.largest, rows)
}

// Clear forgets the partitions so far.
func (s *PartitionSampler) Clear() { *s = PartitionSampler{stride: s.stride} }

// AddTo adds the sample to the metrics.
func (s *PartitionSampler) AddTo(m *Metrics) {
	m.PartitionRows = append(m.PartitionRows, s.rows...)
	if s.skipped > 0 {
		m.PartitionRows = append(m.PartitionRows, s.largest)
		m.OmittedPartitions += s.skipped - 1
	}
}
