package join

import (
	"slices"

	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// maxPieceText bounds the text that a batch of pairs refers to. A few wide rows, each in many
// pairs, would otherwise make the first operator that copies text run out of memory.
const maxPieceText = 2 * vector.BatchBytes

// eachPiece cuts pairs into pieces that are fit to be batches, and resets the arena before each.
// Without probe rows it cuts table rows alone, which are then aligned with the probe batch if there is one.
func (o *output) eachPiece(probe, table []uint32, visit func(probe, table []uint32) error) error {
	lengths, err := o.textLengths(probe, table)
	if err != nil {
		return err
	}
	for from := 0; from < len(table); {
		to := min(from+o.batchRows, len(table))
		if lengths != nil {
			to = from + fittingText(lengths[from:to])
		}
		if err := o.arena.Reset(); err != nil {
			return err
		}
		var piece []uint32
		if probe != nil {
			piece = probe[from:to]
		} else if to-from < len(table) {
			piece = vector.Sequence(vector.Alloc[uint32](o.arena, to-from), uint32(from))
		}
		if err := visit(piece, table[from:to]); err != nil {
			return err
		}
		from = to
	}
	return nil
}

func fittingText(lengths []int) int {
	total := 0
	for i, n := range lengths {
		if total += n; total > maxPieceText {
			return max(i, 1)
		}
	}
	return len(lengths)
}

// textLengths returns the text in each pair, or nil if all of it is sure to fit in one batch.
func (o *output) textLengths(probe, table []uint32) ([]int, error) {
	longest := o.table.longestText
	repeats := len(o.probeText) > 0 && hasRepeats(probe) // Without any, the probe batch's own bound holds.
	if repeats {
		if err := o.measureProbe(); err != nil {
			return nil, err
		}
		longest += slices.Max(o.probeLengths[probe[0] : probe[len(probe)-1]+1])
	}
	if longest*len(table) <= maxPieceText {
		return nil, nil
	}
	lengths := make([]int, len(table))
	if repeats {
		vector.Gather(lengths, o.probeLengths, probe)
	}
	if o.table.inPlace != nil {
		o.table.inPlace.addTextLengths(lengths, table)
		return lengths, nil
	}
	for column := range o.table.inputs {
		if v := o.table.vector(column); v.Type.Layout() == types.BytesLayout {
			texts := vector.Values[string](v)
			for i, row := range table {
				lengths[i] += len(texts[row])
			}
		}
	}
	return lengths, nil
}

func (o *output) measureProbe() error {
	if o.probeLengths != nil {
		return nil
	}
	for _, column := range o.probeText {
		v, err := o.probe.Columns[column].Load()
		if err != nil {
			return err
		}
		o.probeLengths = addTextLengths(o.probeArena, o.probeLengths, v)
	}
	return nil
}

func hasRepeats(ascending []uint32) bool {
	for i := 1; i < len(ascending); i++ {
		if ascending[i] == ascending[i-1] {
			return true
		}
	}
	return false
}
