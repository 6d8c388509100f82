// Package stats counts what the planner wants to know of a table's columns, in one pass and in little memory.
package stats

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	// Registers is the size of the HyperLogLog sketch of distinct values, whose usual error is then 3%.
	Registers    = 1 << registerBits
	registerBits = 10
	// seed is that of the hash in stored sketches, which would count a value twice if it or the hash changed.
	seed = 0x73746174

	// After exactRows, one row in sampleStride is looked at for frequent values.
	exactRows    = 1 << 14
	sampleStride = 31
	// Candidates for frequent values are pruned to half when they reach a limit within these bounds.
	minCandidates  = 16
	maxCandidates  = 256
	candidateBytes = 384
	maxFrequent    = 8
	// A value is frequent from this share of the rows on. Longer strings than maxValueBytes never are.
	frequentShare = 0.01
	maxValueBytes = 256
)

// A Column is what has been counted of one column. Counts of different rows can be merged.
type Column struct {
	Type      types.Type
	Rows      int64
	Nulls     int64
	TextBytes int64
	Min, Max  types.Value // NULL for text, or if every row is
	Sketch    []byte      // Registers long
	Frequent  []table.Frequent

	candidates map[uint64]table.Frequent `wire:"-"` // Merge settles them
	limit      int                       `wire:"-"` // of candidates; 0 is the most
}

// NewColumn returns the counts of no rows.
func NewColumn(t types.Type) *Column {
	return &Column{Type: t, Min: types.Value{Null: true}, Max: types.Value{Null: true}, Sketch: make([]byte, Registers)}
}

// KeepWithin makes a new column take about so many bytes, and returns what it will take.
// With fewer, it finds only the values that are more frequent.
func (c *Column) KeepWithin(bytes int64) int64 {
	c.limit = int(min(max(bytes/candidateBytes, minCandidates), maxCandidates))
	return int64(c.limit) * candidateBytes
}

// Add counts the rows of a vector.
func (c *Column) Add(a *vector.Arena, v *vector.Vector) {
	stride := 1
	if c.Rows >= exactRows {
		stride = sampleStride
	}
	c.Rows += int64(v.Len)
	if v.Nulls != nil {
		c.Nulls += int64(vector.Count(v.Nulls))
		v = vector.Take(a, v, vector.Where(a, v.Nulls, false))
	}
	if v.Len == 0 {
		return
	}
	hashes := keys.Hash(a, []*vector.Vector{v}, v.Len, seed)
	sketch := (*[Registers]byte)(c.Sketch)
	for _, hash := range hashes {
		sketch[hash%Registers] = max(sketch[hash%Registers], byte(bits.LeadingZeros64(hash|(Registers-1))+1))
	}
	if c.Type.IsVariableWidth() {
		c.TextBytes += v.TextBytes()
	} else {
		least, greatest := extremeRows(a, v)
		c.widen(v.Value(least), v.Value(greatest))
	}
	for row := int(c.Rows) % stride; row < v.Len && !c.Type.IsNested(); row += stride {
		c.note(hashes[row], v, row, int64(stride))
	}
}

func extremeRows(a *vector.Arena, v *vector.Vector) (least, greatest int) {
	high := keys.Word(a, v, 0)
	low := keys.Word(a, v, keys.WordCount(v.Type)-1)
	for row, word := range high {
		if word < high[least] || word == high[least] && low[row] < low[least] {
			least = row
		}
		if word > high[greatest] || word == high[greatest] && low[row] > low[greatest] {
			greatest = row
		}
	}
	return least, greatest
}

func (c *Column) widen(least, greatest types.Value) {
	if !least.Null && (c.Min.Null || types.Compare(c.Type, least, c.Min) < 0) {
		c.Min = least
	}
	if !greatest.Null && (c.Max.Null || types.Compare(c.Type, greatest, c.Max) > 0) {
		c.Max = greatest
	}
}

func (c *Column) note(hash uint64, v *vector.Vector, row int, weight int64) {
	candidate, ok := c.candidates[hash]
	if !ok {
		candidate.Value = v.Value(row)
		if len(candidate.Value.Str) > maxValueBytes {
			return
		}
		if c.candidates == nil {
			c.candidates = map[uint64]table.Frequent{}
		}
		if len(c.candidates) == cmp.Or(c.limit, maxCandidates) {
			median := commonestFirst(slices.Collect(maps.Values(c.candidates)))[len(c.candidates)/2].Rows
			maps.DeleteFunc(c.candidates, func(_ uint64, f table.Frequent) bool { return f.Rows <= median })
		}
	}
	candidate.Rows += weight
	c.candidates[hash] = candidate
}

func commonestFirst(all []table.Frequent) []table.Frequent {
	slices.SortStableFunc(all, func(a, b table.Frequent) int { return cmp.Compare(b.Rows, a.Rows) })
	return all
}

// Merge adds the counts of other rows, and settles Frequent.
func (c *Column) Merge(other *Column) {
	c.Rows += other.Rows
	c.Nulls += other.Nulls
	c.TextBytes += other.TextBytes
	c.widen(other.Min, other.Max)
	for i, register := range other.Sketch {
		c.Sketch[i] = max(c.Sketch[i], register)
	}
	all := slices.AppendSeq(slices.Concat(c.Frequent, other.Frequent), maps.Values(other.candidates))
	slices.SortFunc(all, func(a, b table.Frequent) int { return types.Compare(c.Type, a.Value, b.Value) })
	c.Frequent = nil
	for _, f := range all {
		if last := len(c.Frequent) - 1; last >= 0 && types.Compare(c.Type, c.Frequent[last].Value, f.Value) == 0 {
			c.Frequent[last].Rows += f.Rows
		} else {
			c.Frequent = append(c.Frequent, f)
		}
	}
	c.Frequent = commonestFirst(c.Frequent)[:min(len(c.Frequent), 2*maxFrequent)]
}

// Distinct estimates the number of different values that are not NULL.
func (c *Column) Distinct() int64 {
	var sum, empty float64
	for _, register := range c.Sketch {
		sum += math.Ldexp(1, -int(register))
		if register == 0 {
			empty++
		}
	}
	estimate := 0.7213 / (1 + 1.079/Registers) * Registers * Registers / sum
	if estimate <= 2.5*Registers && empty > 0 { // For few values, the empty registers are the better measure.
		estimate = Registers * math.Log(Registers/empty)
	}
	return min(int64(math.Round(estimate)), c.Rows-c.Nulls)
}

// Summary returns the counts as the planner takes them, for a field of a table.
func (c *Column) Summary(field int) table.ColumnStatistics {
	frequent := slices.DeleteFunc(slices.Clone(c.Frequent), func(f table.Frequent) bool {
		return f.Rows < 2 || float64(f.Rows) < frequentShare*float64(c.Rows)
	})
	return table.ColumnStatistics{
		Field: field, Min: c.Min, Max: c.Max, Nulls: c.Nulls, Distinct: c.Distinct(),
		TextBytes: float64(c.TextBytes) / float64(max(c.Rows-c.Nulls, 1)),
		Frequent:  frequent[:min(len(frequent), maxFrequent)],
	}
}
