package doctor

// KeysNotChecked is what a log cannot show unless its tables are given.
const KeysNotChecked = "Which keys are hot, NULL or repeated: a log holds no values. Give its tables with --table."

// Data is what the tables themselves say of a join.
type Data struct {
	Relationship string // one-to-one, one-to-many, many-to-one or many-to-many; "" if no keys match
	Rows         int64  // that the join will give
	// Bound says why Rows is only a bound, as a sentence. It is "" if Rows is exact.
	Bound       string
	Sides       [2]KeyCounts
	HotKeys     []Key    // those with far more rows than others, the largest first
	Multipliers []Key    // those that repeat on both sides, by the rows that they give
	NearMisses  []string // sentences on keys that differ only by case, spaces or leading zeros
	Notes       []string // sentences on how the counts were made, such as a filter that was left out
}

// KeyCounts describes the keys of one side. Nulls and Placeholders count rows.
type KeyCounts struct {
	Rows, Distinct, Nulls, Placeholders int64
}

// A Key is one value of a join's keys, and its rows on each side.
type Key struct {
	Value       string // as SQL literals
	Rows        [2]int64
	Placeholder bool // it looks like a stand-in for no value
}
