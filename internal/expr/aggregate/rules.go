package aggregate

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A rule chooses the row that a picker keeps.
type rule interface {
	storage
	// winners returns, in order, the rows that displace what their group had until then. None is of NoGroup.
	winners(a *vector.Arena, by *vector.Vector, groups []uint32) []uint32
	// choose is the rule's part of Combine. It sets which of each two groups has the row to keep.
	choose(chosen, into, first, second []uint32)
}

func (f arriving) accumulator(c Call, q *Quota) Accumulator {
	p := newPicker(f.states(c), q)
	p.rule = &byArrival{perGroup[bool]{quota: q}, f}
	return p
}

type byArrival struct {
	perGroup[bool]
	arriving
}

func (r *byArrival) winners(a *vector.Arena, _ *vector.Vector, groups []uint32) []uint32 {
	won := vector.Alloc[uint32](a, len(groups))[:0]
	seen := r.all
	last := r.last
	for i, group := range groups {
		if (last || !seen[group]) && group != NoGroup {
			won = append(won, uint32(i))
			seen[group] = true
		}
	}
	return won
}

func (f ranking) accumulator(c Call, q *Quota) Accumulator {
	p := newPicker(f.states(c), q)
	switch by := p.columns[len(p.columns)-1].(type) {
	case *textCells:
		p.rule = &byText{perGroup[uint64]{quota: q}, f, by.cells, nested.NeedsNormalizing(by.typ)}
	case *cells[decimal.Int128]:
		p.rule = &byWide{perGroup[cell[decimal.Int128]]{quota: q}, f}
	default:
		p.rule = &byWord{perGroup[cell[int64]]{quota: q}, f}
	}
	return p
}

// flip returns the mask that makes the wanted end of the order the greatest.
func (f ranking) flip() int64 { return -int64(vector.Bit(f.least)) }

// displaces reports whether a row wins, given how it compares with the holder. As in Spark, a tie
// goes to the later row for min_by and max_by, and to the earlier for min and max.
func (f ranking) displaces(comparison int) bool {
	if comparison == 0 {
		return f.by
	}
	return comparison < 0 == f.least
}

// byWord ranks the types whose order one word gives.
type byWord struct {
	perGroup[cell[int64]]
	ranking
}

func (r *byWord) winners(a *vector.Arena, by *vector.Vector, groups []uint32) []uint32 {
	won := vector.Alloc[uint32](a, len(groups))[:0]
	all := r.all
	flip := r.flip()
	tiesWin := r.by
	all[NoGroup] = cell[int64]{value: math.MaxInt64, valid: true}
	for i, word := range keys.Word(a, by, 0)[:len(groups)] {
		best := &all[groups[i]]
		rank := word ^ flip
		if rank > best.value || !best.valid || tiesWin && rank == best.value && groups[i] != NoGroup {
			best.value = rank
			best.valid = true
			won = append(won, uint32(i))
		}
	}
	return won
}

type byWide struct {
	perGroup[cell[decimal.Int128]]
	ranking
}

func (r *byWide) winners(a *vector.Arena, by *vector.Vector, groups []uint32) []uint32 {
	won := vector.Alloc[uint32](a, len(groups))[:0]
	for i, value := range flat[decimal.Int128](a, by) {
		if best := &r.all[groups[i]]; groups[i] != NoGroup && (!best.valid || r.displaces(value.Compare(best.value))) {
			best.value = value
			best.valid = true
			won = append(won, uint32(i))
		}
	}
	return won
}

// byText holds the first eight bytes of each group's string, which turn most rows away without a call.
type byText struct {
	perGroup[uint64]
	ranking
	holders   *cells[string]
	hasFloats bool // the strings are nested values, in which -0.0 must rank as 0.0
}

// rank returns the bytes that order a value.
func (r *byText) rank(value string) string {
	if r.hasFloats {
		return nested.NormalValue(&r.holders.typ, value)
	}
	return value
}

// beats reports whether a value of the given rank displaces the holder.
func (r *byText) beats(rank string, holder cell[string]) bool {
	return !holder.valid || r.displaces(strings.Compare(rank, r.rank(holder.value)))
}

func (r *byText) winners(a *vector.Arena, by *vector.Vector, groups []uint32) []uint32 {
	won := vector.Alloc[uint32](a, len(groups))[:0]
	prefixes := r.all
	flip := uint64(r.flip())
	prefixes[NoGroup] = math.MaxUint64
	texts := flat[string](a, by)
	ranks := texts
	if r.hasFloats {
		ranks = make([]string, len(texts))
		for i, text := range texts {
			if groups[i] != NoGroup {
				ranks[i] = r.rank(text)
			}
		}
	}
	for i := 0; ; i++ {
		i += nextContender(ranks[i:], groups[i:], prefixes, flip)
		if i == len(texts) {
			return won
		}
		group := groups[i]
		if holder := &r.holders.all[group]; group != NoGroup && r.beats(ranks[i], *holder) {
			holder.value = texts[i]
			holder.valid = true
			prefixes[group] = prefix(ranks[i]) ^ flip
			won = append(won, uint32(i))
		}
	}
}

// nextContender returns how many rows lose on their prefix before one does not.
//
//go:noinline
func nextContender(texts []string, groups []uint32, prefixes []uint64, flip uint64) int {
	groups = groups[:len(texts)]
	for i, text := range texts {
		if prefix(text)^flip >= prefixes[groups[i]] {
			return i
		}
	}
	return len(texts)
}

func prefix(text string) (word uint64) {
	if len(text) >= 8 {
		return binary.BigEndian.Uint64(vector.AsBytes(text))
	}
	for i := range len(text) {
		word |= uint64(text[i]) << ((56 - 8*i) & 63)
	}
	return word
}
