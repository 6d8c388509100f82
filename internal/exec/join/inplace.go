package join

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// inPlace is the rows of a build table that stay in the pages of a shuffle store. In a table past the cache, a row
// then costs a miss or two however many columns it has, and the table takes no second copy of them.
type inPlace struct {
	store        *shuffle.Store
	addrs        []rows.Addr // by build row
	meanRowBytes int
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

// leaveIn makes an empty table leave its rows in a store that is held. It will copy no text, and only those
// columns that its index reads whole.
func (t *buildTable) leaveIn(store *shuffle.Store, spec *Spec) error {
	layout := store.Layout()
	size := store.Total()
	addrs, err := memory.Make[rows.Addr](t.account, int(size.Rows)+1)
	if err != nil {
		return err
	}
	blank, err := memory.Make[byte](t.account, layout.Width())
	if err != nil {
		return err
	}
	addrs[0] = layout.Blank(blank)
	t.inPlace = &inPlace{store: store, addrs: addrs, meanRowBytes: int(size.Bytes/max(size.Rows, 1)) + 1}
	t.longestText = store.LargestRow() - layout.Width()

	// A hash index reads a string key only a batch at a time, so even that can stay.
	textIsOnlyHashed := len(spec.Inequalities) == 0 && !spec.NullAware
	for i := range t.inputs {
		isText := t.columns[i].typ.IsVariableWidth()
		t.columns[i].inStore = !slices.Contains(t.compared, i) || (isText && textIsOnlyHashed)
	}
	return nil
}

// fetch returns the addresses of the selected rows. Short ones are first copied side by side: a batch's rows lie in
// more pages than the TLB holds, so each column that was read from them would miss again.
func (p *inPlace) fetch(a *vector.Arena, selection []uint32) []rows.Addr {
	addrs := vector.Gather(vector.Alloc[rows.Addr](a, len(selection)), p.addrs, selection)
	largest := p.store.LargestRow()
	if largest > maxCopiedRow || len(addrs) > vector.BatchRows {
		return addrs
	}
	// An address keeps nothing alive on the Go heap, so the copies must be in a block of the arena.
	room, err := a.Bytes(largest * len(addrs))
	if err != nil {
		return addrs // The rows can still be read where they are.
	}
	p.store.Layout().Collect(room, addrs, p.meanRowBytes)
	return addrs
}

// fetchedRows is, for each row of a probe batch, the build row that was fetched to compare their keys, and where
// fetch put it. That row is usually its match, so the output need not fetch it again.
type fetchedRows struct {
	rows  []uint32
	addrs []rows.Addr
}

// fetchPaired is fetch for the build rows of pairs. If nearly all have been fetched, it uses those copies, and reads
// the rest where they are. A nil probe selects all rows.
func (p *inPlace) fetchPaired(a *vector.Arena, fetched *fetchedRows, probe, build []uint32) []rows.Addr {
	const minPairsPerMiss = 8
	if fetched == nil || fetched.addrs == nil {
		return p.fetch(a, build)
	}
	have := fetched.rows
	addrs := vector.Alloc[rows.Addr](a, len(build))
	if probe == nil {
		copy(addrs, fetched.addrs)
	} else {
		have = vector.Gather(vector.Alloc[uint32](a, len(build)), fetched.rows, probe)
		vector.Gather(addrs, fetched.addrs, probe)
	}
	misses := 0
	for i, row := range build {
		if row == have[i] {
			continue
		}
		misses++
		if misses*minPairsPerMiss > len(build) {
			return p.fetch(a, build)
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
func (p *inPlace) addTextLengths(lengths []int, selection []uint32) {
	layout := p.store.Layout()
	for i, row := range selection {
		lengths[i] += layout.Size(p.addrs[row]) - layout.Width()
	}
}
