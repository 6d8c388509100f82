package examine

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/value/types"
)

const (
	// A key with a fiftieth of a side's rows gives one of Spark's 200 partitions five times the rows of the others,
	// which is Spark's own measure of skew. So a side has at most 50 hot keys.
	maxHotKeys = 50
	skewFactor = 5
	// minHotRows keeps the accidents of a tiny table from counting.
	minHotRows = 100
	// spikeFactor is how far above every other key a value must stand to be taken for a placeholder, whatever
	// it looks like.
	spikeFactor = 1000

	maxListed     = 10
	maxShownBytes = 200 // of a string
)

// placeholderTest returns the condition that a key is a usual stand-in for no value.
func placeholderTest(key string, t types.Type) string {
	switch {
	case t.Kind == types.String:
		return "lower(trim(" + key + ")) IN ('', '-', '?', '0', '-1', 'null', '(null)', '\\\\n', 'nil', 'none', " +
			"'nan', 'na', 'n/a', 'unknown', 'undefined', 'missing', 'default', '00000000-0000-0000-0000-000000000000')"
	case t.IsNumeric():
		return key + " IN (0, -1, -99, -999, -9999, 99999, 999999, 9999999, 99999999, 999999999, 2147483647, -2147483648)"
	case t.IsDatetime():
		return "CAST(" + key + " AS DATE) IN (DATE '0001-01-01', DATE '1900-01-01', DATE '1970-01-01', DATE '9999-12-31')"
	}
	return "false"
}

// hot returns the side's hot keys, the largest first.
func (s *sideTally) hot() (hot []group) {
	for _, g := range s.largest.groups {
		others := float64(s.rows-g.rank) / float64(max(s.groups-1, 1))
		if g.rank >= minHotRows && g.rank*maxHotKeys >= s.rows && float64(g.rank) >= skewFactor*others {
			hot = append(hot, g)
		}
	}
	return hot
}

// spike returns the one key that dwarfs all the others of the side, if there is such a key.
func (s *sideTally) spike() (group, bool) {
	known := slices.DeleteFunc(slices.Clone(s.largest.groups), group.hasNull)
	if len(known) < 2 || known[0].rank < spikeFactor*known[1].rank {
		return group{}, false
	}
	return known[0], true
}

func (g group) hasNull() bool {
	return slices.ContainsFunc(g.values, func(v types.Value) bool { return v.Null })
}

// suspectsPlaceholders is false if the side has numbers such as 0 no more often than any other: they are then
// ordinary ids.
func (t *tally) suspectsPlaceholders(side int) bool {
	if !slices.ContainsFunc(t.types, types.Type.IsNumeric) {
		return true
	}
	s := t.sides[side]
	others := float64(s.rows-s.placeholderRows-s.nullRows) / float64(max(s.groups-s.placeholderGroups-s.nullGroups, 1))
	return float64(s.placeholderRows) > skewFactor*max(others, 1)*float64(s.placeholderGroups)
}

func (t *tally) isPlaceholder(g group) bool {
	for side := range t.sides {
		spike, ok := t.sides[side].spike()
		if ok && t.same(spike, g) || g.placeholder && g.rows[side] > 0 && t.suspectsPlaceholders(side) {
			return true
		}
	}
	return false
}

func (t *tally) same(a, b group) bool { return slices.Equal(t.literals(a), t.literals(b)) }

func (t *tally) literals(g group) []string {
	literals := make([]string, len(g.values))
	for i, v := range g.values {
		literals[i] = literal(t.types[i], v)
	}
	return literals
}

// show spells a value of the keys for people.
func show(keyTypes []types.Type, values []types.Value) string {
	literals := make([]string, len(values))
	for i, v := range values {
		literals[i] = literal(keyTypes[i], v)
		if len(literals[i]) > maxShownBytes {
			literals[i] = strings.ToValidUTF8(literals[i][:maxShownBytes], "") + "..."
		}
	}
	return tuple(literals)
}

func tuple(items []string) string {
	if len(items) == 1 {
		return items[0]
	}
	return "(" + strings.Join(items, ", ") + ")"
}

// listed returns the first groups by a measure of them, each once.
func (t *tally) listed(groups []group, measure func(rows [2]int64) int64) []doctor.Key {
	keys := mapEach(groups, func(g group) doctor.Key {
		return doctor.Key{Value: show(t.types, g.values), Rows: g.rows, Placeholder: t.isPlaceholder(g)}
	})
	slices.SortFunc(keys, func(a, b doctor.Key) int {
		return cmp.Or(cmp.Compare(measure(b.Rows), measure(a.Rows)), strings.Compare(a.Value, b.Value))
	})
	keys = slices.Compact(keys)
	return keys[:min(len(keys), maxListed)]
}

// describe puts the tally in the doctor's terms.
func (j *examined) describe() *doctor.Data {
	t := &j.tally
	data := &doctor.Data{Relationship: t.relationship(), Notes: j.notes}
	var exact bool
	data.Rows, exact = t.rows(j.plan, len(j.condition) > 0)
	switch {
	case j.loose:
		data.Bound = "The rows are counted without a filter that could not be read, " +
			"so the join itself may give another number."
	case data.Rows == math.MaxInt64:
		data.Bound = "The join gives at least this many rows."
	case !exact:
		data.Bound = "The join gives at most this many rows, since it has a condition that is no equality of keys."
	}
	for side, s := range t.sides {
		counts := doctor.KeyCounts{Rows: s.rows, Distinct: s.groups - s.nullGroups, Nulls: s.nullRows}
		suspects := t.suspectsPlaceholders(side)
		if suspects {
			counts.Placeholders = s.placeholderRows
		}
		if spike, ok := s.spike(); ok && (!suspects || !spike.placeholder) {
			counts.Placeholders += spike.rank
		}
		data.Sides[side] = counts
		if len(j.keys) == 0 {
			data.Sides[side].Distinct = 0
		}
	}
	if len(j.keys) == 0 {
		data.Notes = append(data.Notes, "The join has no equal keys, so every row is counted as matching every other.")
	} else {
		hot := slices.Concat(t.sides[0].hot(), t.sides[1].hot())
		data.HotKeys = t.listed(hot, func(rows [2]int64) int64 { return max(rows[0], rows[1]) })
	}
	if len(j.keys) > 0 && j.plan.Type.ReturnsPairs() {
		data.Multipliers = t.listed(t.multipliers.groups, func(rows [2]int64) int64 { return times(rows[0], rows[1]) })
	}
	return data
}
