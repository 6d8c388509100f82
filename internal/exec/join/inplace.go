package join

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// inPlace is the rows of a table that stay where a store has them. Past the cache, a row then costs
// a miss or two however many columns it has, and the table takes no second copy of them.
type inPlace struct {
	store    *shuffle.Store
	addrs    []rows.Addr // by the table's row
	usualRow int         // bytes
}

const (
	// Below cachedTableBytes, copied columns are as quick to read, and can leave the join as codes.
	cachedTableBytes = 16 << 20
	// Below wideRowBytes, a row's address is a large part of what it spares, unless that is a string's header.
	wideRowBytes = 32
	// maxCopiedRow bounds the copy of a batch's rows.
	maxCopiedRow = 512
)

// MayLeaveInPlace reports whether a table would leave rows of the layout in their store, if there were many.
func MayLeaveInPlace(l *rows.Layout) bool { return l.Width() >= wideRowBytes || l.HasText() }

func isWorthLeaving(store *shuffle.Store) bool {
	return store.Total().Bytes > cachedTableBytes && MayLeaveInPlace(store.Layout())
}

// leaveIn makes an empty table copy only what its index reads as whole columns, and no text, from a store that is held.
func (t *table) leaveIn(store *shuffle.Store, spec *Spec) error {
	layout, size := store.Layout(), store.Total()
	addrs, err := memory.Make[rows.Addr](t.account, int(size.Rows)+1)
	if err != nil {
		return err
	}
	blank, err := memory.Make[byte](t.account, layout.Width())
	if err != nil {
		return err
	}
	addrs[0] = layout.Blank(blank)
	t.inPlace = &inPlace{store: store, addrs: addrs, usualRow: int(size.Bytes/max(size.Rows, 1)) + 1}
	t.longestText = store.LargestRow() - layout.Width()
	for i := range t.inputs {
		isHashed := t.columns[i].typ.Layout() == types.BytesLayout && len(spec.Inequalities) == 0 && !spec.NullAware
		t.columns[i].left = isHashed || !slices.Contains(t.compared, i)
	}
	return nil
}

// locate returns the addresses of some rows. Short ones are first copied side by side: a batch's rows lie in more
// pages than the processor keeps translations for, so each column that was read from them would miss again.
func (p *inPlace) locate(a *vector.Arena, picks []uint32) []rows.Addr {
	addrs := vector.Gather(vector.Alloc[rows.Addr](a, len(picks)), p.addrs, picks)
	if largest := p.store.LargestRow(); largest <= maxCopiedRow && len(addrs) <= vector.BatchRows {
		// Addresses keep nothing alive, so the copies must be in a block. Without one, the rows are read where they are.
		if room, err := a.Bytes(largest * len(addrs)); err == nil {
			p.store.Layout().Collect(room, addrs, p.usualRow)
		}
	}
	return addrs
}

// sighted is the table row whose key was compared with each probe row's, and where locate put it.
// It lasts as long as the probe batch.
type sighted struct {
	picks []uint32
	addrs []rows.Addr
}

// relocate is locate for the table rows of pairs. It fetches none again if nearly all were sighted.
// Nil probe rows are all of them.
func (p *inPlace) relocate(a *vector.Arena, s *sighted, probe, picks []uint32) []rows.Addr {
	const sightedPerMiss = 8
	if s == nil || s.addrs == nil {
		return p.locate(a, picks)
	}
	seen, addrs := s.picks, vector.Alloc[rows.Addr](a, len(picks))
	if probe == nil {
		copy(addrs, s.addrs)
	} else {
		seen = vector.Gather(vector.Alloc[uint32](a, len(picks)), s.picks, probe)
		vector.Gather(addrs, s.addrs, probe)
	}
	misses := 0
	for i, row := range picks {
		if row == seen[i] {
			continue
		}
		if misses++; misses*sightedPerMiss > len(picks) {
			return p.locate(a, picks)
		}
		addrs[i] = p.addrs[row]
	}
	return addrs
}

// column returns a column of the rows. Missing flags those that are the table's row 0.
func (p *inPlace) column(a *vector.Arena, column int, addrs []rows.Addr, missing []bool) *vector.Vector {
	v := p.store.Layout().Column(a, column, addrs, p.store.HasNulls()[column])
	if v.Nulls == nil {
		v.Nulls = missing
	}
	return v
}

// addTextLengths adds the text in each of the rows to its length.
func (p *inPlace) addTextLengths(lengths []int, picks []uint32) {
	layout := p.store.Layout()
	for i, row := range picks {
		lengths[i] += layout.Size(p.addrs[row]) - layout.Width()
	}
}
