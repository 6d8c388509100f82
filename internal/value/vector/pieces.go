package vector

// MaxCopiedText is the most text that an operator copies from a batch in one step. The rows of a batch can
// share one long value, such as an entry of a dictionary, and so stand for far more text than the batch holds.
const MaxCopiedText = 4 * BatchBytes

// TextBound loads every column, and returns the sum of the TextBound of those that are text.
func (b *Batch) TextBound() (int, error) {
	total := 0
	for _, column := range b.Columns {
		v, err := column.Load()
		if err != nil {
			return 0, err
		}
		if v.Type.IsVariableWidth() {
			total += v.TextBound()
		}
	}
	return total, nil
}

// EachToCopy emits the batch in pieces that each have one row, or at most MaxCopiedText.
// It resets the arena before each piece.
func (b *Batch) EachToCopy(a *Arena, emit Emit) error { return b.eachToCopy(a, 0, b.Len, emit) }

func (b *Batch) eachToCopy(a *Arena, from, to int, emit Emit) error {
	if err := a.Reset(); err != nil {
		return err
	}
	piece := b.Range(a, from, to)
	text, err := piece.TextBound()
	if err != nil {
		return err
	}
	if text <= MaxCopiedText || piece.Len == 1 {
		return emit(piece)
	}
	middle := (from + to) / 2
	if err := b.eachToCopy(a, from, middle, emit); err != nil {
		return err
	}
	return b.eachToCopy(a, middle, to, emit)
}
