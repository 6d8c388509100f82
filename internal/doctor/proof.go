package doctor

import "time"

// A Proof is a query before and after a fix.
type Proof struct {
	Before, After Run
	Failure       string // why the fix could not be tried
	// Verdict compares the rows. Show it rather than compare the checksums, which mean nothing for some queries.
	Verdict Verdict
	Reason  string // why the verdict is Undecided, as a clause
}

// A Verdict is what two runs say of a fix's rows.
type Verdict string

// The verdicts. A fix that could not be tried has none.
const (
	SameRows      Verdict = "same"
	DifferentRows Verdict = "different"
	Undecided     Verdict = "undecided" // the query itself can give other rows each time
)

// A Run is what one run of a query did.
type Run struct {
	Elapsed       time.Duration
	Strategy      string // of the join
	LargestTask   int64  // the rows of the join's largest task
	Spilled, Rows int64
	Checksum      string // of the rows, in any order
}
