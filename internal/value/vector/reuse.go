package vector

// A Reuse tells a consumer when to work once for each entry of a dictionary instead of once for
// each row: as soon as it has seen as many rows as the dictionary has entries. That at most
// doubles the work on a dictionary that turns out to be little used.
type Reuse struct {
	dict     *Dictionary
	rows     int
	prepared bool
}

// maxReusedEntries keeps what consumers hold for each entry small and in cache.
const maxReusedEntries = 1 << 16

// Observe reports whether to work on v by its codes, and if so whether its entries are
// fresh: new to the consumer, who must now work out its result for each of them.
func (r *Reuse) Observe(v *Vector) (byCode, fresh bool) {
	if v.Dict == nil || v.Dict.Values.Len > maxReusedEntries {
		return false, false
	}
	if v.Dict != r.dict {
		*r = Reuse{dict: v.Dict}
	}
	r.rows += v.Len
	if r.rows < v.Dict.Values.Len {
		return false, false
	}
	fresh = !r.prepared
	r.prepared = true
	return true, fresh
}
