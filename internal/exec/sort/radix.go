package sort

import (
	"context"
	"iter"
	"math/bits"
)

const (
	// insertionEntries is the most entries that insertion sorts faster than counting does.
	insertionEntries = 32
	// maxDigitBits keeps a pass's counters, and the lines that it writes to, in cache.
	maxDigitBits = 11
	// spareBits is how many more bits are sorted at once than could number the entries, so that few of them tie.
	spareBits = 5
	// cachedEntries is the most that take two passes at once. More are first split by one.
	cachedEntries = 1 << 20
	// entriesPerCheck is how much work is done between looks at the context.
	entriesPerCheck = 1 << 16
)

// A cancelCheck stops long work soon after a cancel. Work that it stopped leaves garbage, so err must be checked.
type cancelCheck struct {
	ctx  context.Context
	work int // entries since it last looked
	err  error
}

// proceed counts n more entries of work, and reports whether to go on.
func (c *cancelCheck) proceed(n int) bool {
	c.work += n
	if c.work >= entriesPerCheck {
		c.work = 0
		c.err = c.ctx.Err()
	}
	return c.err == nil
}

// steps cuts [0, n) into ranges, and yields them until a cancel.
func (c *cancelCheck) steps(n int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from := 0; from < n; from += entriesPerCheck {
			to := min(n, from+entriesPerCheck)
			if !c.proceed(to-from) || !yield(from, to) {
				return
			}
		}
	}
}

const digitMask = 1<<maxDigitBits - 1

// counters has, for each value of a digit, first how many entries have it and then where the next of them goes.
type counters [digitMask + 1]uint32

// A radix sorts distinct integers. Those that differ only in their lowest orderedBits come already in order.
type radix struct {
	cancelCheck
	orderedBits int
	low, high   counters
}

func (r *radix) sort(entries, scratch []uint64) {
	if len(entries) <= insertionEntries {
		insertionSort(entries)
		return
	}
	var varying uint64
	for from, to := range r.steps(len(entries)) {
		varying |= varyingBits(entries[from:to], entries[0])
	}
	r.sortVarying(entries, scratch, varying)
}

// sortVarying sorts entries that differ only in the given bits: by as many of the leading ones as
// tell most entries apart, and then each group that those leave.
func (r *radix) sortVarying(entries, scratch []uint64, varying uint64) {
	if len(entries) <= insertionEntries {
		insertionSort(entries)
		return
	}
	if r.isSorted(entries) || r.err != nil {
		return
	}
	// The bits [low, high) are to be sorted by, and this call takes the top width of them.
	low := r.orderedBits + bits.TrailingZeros64(varying>>r.orderedBits)
	high := bits.Len64(varying)
	width := min(high-low, bits.Len(uint(len(entries)))+spareBits, 2*maxDigitBits)
	if len(entries) > cachedEntries {
		width = min(width, maxDigitBits)
	}
	if width <= maxDigitBits {
		r.onePass(entries, scratch, high-width, width)
	} else {
		r.twoPasses(entries, scratch, high-width, width)
	}
	if high-width > low {
		r.sortGroups(entries, scratch, high-width)
	}
}

func (r *radix) isSorted(entries []uint64) bool {
	for from, to := range r.steps(len(entries)) {
		if step := entries[max(from-1, 0):to]; firstDescent(step) < len(step) {
			return false
		}
	}
	return true
}

func (r *radix) onePass(entries, scratch []uint64, shift, width int) {
	d := newDigit(&r.low, shift, width)
	for from, to := range r.steps(len(entries)) {
		d.count(entries[from:to])
		copy(scratch[from:to], entries[from:to])
	}
	r.distribute(entries, scratch[:len(entries)], d)
}

// twoPasses sorts by two digits, the lower first, into scratch and back. One read counts both.
func (r *radix) twoPasses(entries, scratch []uint64, shift, width int) {
	low := newDigit(&r.low, shift, width/2)
	high := newDigit(&r.high, shift+width/2, width-width/2)
	for from, to := range r.steps(len(entries)) {
		countBoth(entries[from:to], &low, &high)
	}
	r.distribute(scratch, entries, low)
	r.distribute(entries, scratch[:len(entries)], high)
}

// distribute copies the entries to out in the order of a digit that has been counted.
func (r *radix) distribute(out, entries []uint64, d digit) {
	var start uint32
	for i, count := range d.counters[:d.mask+1] {
		d.counters[i] = start
		start += count
	}
	for from, to := range r.steps(len(entries)) {
		d.scatter(out, entries[from:to])
	}
}

// sortGroups finishes entries that are in order but for their bits below shift.
func (r *radix) sortGroups(entries, scratch []uint64, shift int) {
	for len(entries) > 1 {
		step := entries[:min(len(entries), entriesPerCheck)]
		i := firstDescent(step)
		if !r.proceed(i) {
			return
		}
		// The group that the step ends in is taken whole, since it may descend further on.
		i = min(i, len(step)-1)
		end := i + groupLen(entries[i:], shift)
		start := i
		for start > 0 && (entries[start-1]^entries[i])>>(shift&63) == 0 {
			start--
		}
		r.sort(entries[start:end], scratch)
		entries = entries[end:]
	}
}

// A digit is some adjacent bits of the entries.
//
// Its loops mask its shift with 63 and its mask with digitMask. That changes
// neither, but shows the compiler that it need check no shift and no index.
type digit struct {
	counters *counters
	shift    uint
	mask     uint64
}

func newDigit(c *counters, shift, width int) digit {
	clear(c[:1<<width])
	return digit{counters: c, shift: uint(shift), mask: 1<<width - 1}
}

//go:noinline
func (d digit) count(entries []uint64) {
	counts := d.counters
	shift := d.shift & 63
	mask := d.mask & digitMask
	for _, e := range entries {
		counts[e>>shift&mask]++
	}
}

//go:noinline
func countBoth(entries []uint64, low, high *digit) {
	lows := low.counters
	lowShift := low.shift & 63
	lowMask := low.mask & digitMask
	highs := high.counters
	highShift := high.shift & 63
	highMask := high.mask & digitMask
	for _, e := range entries {
		lows[e>>lowShift&lowMask]++
		highs[e>>highShift&highMask]++
	}
}

//go:noinline
func (d digit) scatter(out, entries []uint64) {
	next := d.counters
	shift := d.shift & 63
	mask := d.mask & digitMask
	for _, e := range entries {
		slot := &next[e>>shift&mask]
		at := *slot
		out[at] = e
		*slot = at + 1
	}
}

// firstDescent returns the index of the first entry that is less than the one before it, or else their number.
func firstDescent(entries []uint64) int {
	var previous uint64
	for i, e := range entries {
		if e < previous {
			return i
		}
		previous = e
	}
	return len(entries)
}

func varyingBits(entries []uint64, first uint64) (varying uint64) {
	for _, e := range entries {
		varying |= e ^ first
	}
	return varying
}

// groupLen returns how many entries start as the first does, above shift. It gallops, so a long group is cheap.
func groupLen(entries []uint64, shift int) int {
	last := entries[0] | (1<<(shift&63) - 1)
	inside := 0
	outside := 1
	for outside < len(entries) && entries[outside] <= last {
		inside = outside
		outside *= 2
	}
	outside = min(outside, len(entries))
	for outside-inside > 1 {
		middle := (inside + outside) / 2
		if entries[middle] <= last {
			inside = middle
		} else {
			outside = middle
		}
	}
	return outside
}

func insertionSort(entries []uint64) {
	for i := 1; i < len(entries); i++ {
		e := entries[i]
		j := i
		for ; j > 0 && entries[j-1] > e; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}
