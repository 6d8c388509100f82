package doctor

import "time"

// A Proof is a query before and after a fix.
type Proof struct {
	Before, After Run
	Failure       string // why the fix could not be tried
}

// A Run is what one run of a query did.
type Run struct {
	Elapsed       time.Duration
	Strategy      string // of the join
	LargestTask   int64  // the rows of the join's largest task
	Spilled, Rows int64
	Checksum      string // of the rows, in any order
}
