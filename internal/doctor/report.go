// Package doctor names the causes of slow joins, and their fixes. It reads nothing but profiles, so
// the same rules serve Spark's runs and dovetail's.
//
// A rule is a function from a join to a finding or nil, in a file named for its cause. [Diagnose] lists the rules.
// Most fixes are SQL and PySpark written around a sketch of the join, in which the sides are called l and r.
// A count of rows or bytes is -1 where it was not measured.
package doctor

import (
	"fmt"
	"time"

	"github.com/dovetail/dovetail/internal/doctor/plantext"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// A Report is the diagnosis of one application.
type Report struct {
	Application *profile.Application
	Queries     []*Query
}

// A Query is the diagnosis of one query.
type Query struct {
	Profile    *profile.Profile
	Joins      []*Join
	Findings   []*Finding // the costliest first
	NotChecked []string   // what its record cannot show
}

// A Join is a join of the final plan, and what its sides turned out to be.
type Join struct {
	Node  *profile.Node
	Sides [2]Side
	Rows  int64 // that it gave, or -1 if unknown
	Data  *Data // nil unless the tables were looked at
}

// Terms returns the parts of the join's condition: each pair of keys, less the calls that Spark wraps them in, and
// then the rest.
func (j *Join) Terms() (terms []string) {
	described := j.Node.Join
	for i := range min(len(described.Keys[0]), len(described.Keys[1])) {
		terms = append(terms, plantext.Unnormalized(described.Keys[0][i])+" = "+plantext.Unnormalized(described.Keys[1][i]))
	}
	if described.Condition != "" {
		terms = append(terms, described.Condition)
	}
	return terms
}

// A Side is one input of a join.
type Side struct {
	Tables      []string
	Source      string   // what reads the last of the Tables by its path, as in USING; "" if unknown
	Generated   []string // its sources that are no table, such as range(0, 100)
	Rows, Bytes int64    // -1 if unknown
}

// A Cause is a kind of finding.
type Cause string

// The causes. SkewHandled is information, not a fault.
const (
	MissedBroadcast    Cause = "missed-broadcast"
	NoEquiKey          Cause = "no-equi-key"
	Skew               Cause = "skew"
	SkewHandled        Cause = "skew-handled"
	Spill              Cause = "spill"
	RowExplosion       Cause = "row-explosion"
	RepeatedShuffle    Cause = "repeated-shuffle"
	HintIgnored        Cause = "hint-ignored"
	KeyCast            Cause = "key-cast"
	OversizedBroadcast Cause = "oversized-broadcast"
)

// Causes returns all the causes.
func Causes() []Cause {
	return []Cause{
		MissedBroadcast, NoEquiKey, Skew, SkewHandled, Spill, RowExplosion, RepeatedShuffle, HintIgnored, KeyCast,
		OversizedBroadcast,
	}
}

// A Finding is one cause at one join.
type Finding struct {
	Cause    Cause
	Join     *Join
	Summary  string        // one sentence
	Cost     time.Duration // about what a fix could save
	Evidence []string      // sentences, each with its numbers
	Fixes    []*Fix        // the best first
}

func (f *Finding) addEvidence(format string, args ...any) {
	f.Evidence = append(f.Evidence, fmt.Sprintf(format, args...))
}

// A Fix is something to paste.
type Fix struct {
	Title        string
	SQL, PySpark string
	ChangesRows  bool   // so it is never applied for the user
	Action       Action // the same as data, for a proof
	ForNullKey   bool   // it helps only if the hot key is NULL
	Proof        *Proof // nil unless it was tried
}

// An Action is a fix in a form that can be applied to a query. The zero Action cannot be.
type Action struct {
	Settings map[string]string
	Hint     string // for the side
	Analyze  bool   // collect the statistics of the side's tables
	Salt     int    // spread the side's hot keys over this many values
	Side     int    // 0 is the join's left, and 1 its right
}
