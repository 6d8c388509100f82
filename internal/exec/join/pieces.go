package join

import (
	"slices"

	"github.com/dovetail/dovetail/internal/value/vector"
)

// maxPieceText bounds the text that a batch of pairs refers to. A few wide rows, each in many
// pairs, would otherwise make the first operator that copies text run out of memory.
const maxPieceText = 2 * vector.BatchBytes

// eachPiece cuts pairs into pieces with few enough rows, and little enough text, to be batches. It resets the arena
// before each. With a nil probe it cuts build rows alone, which are aligned with the probe batch if there is one.
func (o *output) eachPiece(probe, build []uint32, visit func(probe, build []uint32) error) error {
	lengths, err := o.textLengths(probe, build)
	if err != nil {
		return err
	}
	for from := 0; from < len(build); {
		to := min(from+o.batchRows, len(build))
		if lengths != nil {
			to = from + fittingText(lengths[from:to])
		}
		if err := o.arena.Reset(); err != nil {
			return err
		}
		var probePiece []uint32
		if probe != nil {
			probePiece = probe[from:to]
		} else if to-from < len(build) {
			// Part of an aligned run is aligned no longer.
			probePiece = vector.Sequence(vector.Alloc[uint32](o.arena, to-from), uint32(from))
		}
		if err := visit(probePiece, build[from:to]); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// fittingText returns how many pairs with the lengths fit in a piece, which is at least one.
func fittingText(lengths []int) int {
	total := 0
	for i, length := range lengths {
		total += length
		if total > maxPieceText {
			return max(i, 1)
		}
	}
	return len(lengths)
}

// textLengths returns the text in each pair, or nil if all of it is sure to fit in one batch.
func (o *output) textLengths(probe, build []uint32) ([]int, error) {
	longest := o.table.longestText
	// Unless some probe row is repeated, the probe batch's own bound on its text still holds.
	repeatsText := len(o.probeText) > 0 && hasRepeats(probe)
	if repeatsText {
		if err := o.measureProbe(); err != nil {
			return nil, err
		}
		longest += slices.Max(o.probeLengths[probe[0] : probe[len(probe)-1]+1])
	}
	if longest*len(build) <= maxPieceText {
		return nil, nil
	}
	lengths := make([]int, len(build))
	if repeatsText {
		vector.Gather(lengths, o.probeLengths, probe)
	}
	o.table.addTextLengths(lengths, build)
	return lengths, nil
}

// addTextLengths adds the text in each of the selected rows to its length.
func (t *buildTable) addTextLengths(lengths []int, selection []uint32) {
	if t.inPlace != nil {
		t.inPlace.addTextLengths(lengths, selection)
		return
	}
	for column := range t.inputs {
		v := t.vector(column)
		if !v.Type.IsVariableWidth() {
			continue
		}
		texts := vector.Values[string](v)
		for i, row := range selection {
			lengths[i] += len(texts[row])
		}
	}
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
