// Package frame makes a DataFrame go on meaning what it meant when it was made.
//
// Classic Spark resolves a DataFrame once, on the line that makes it. Here a DataFrame is a syntax tree that is bound
// again for each action. So each call of the DataFrame API has a [Step], which the tree carries in a syntax.Pinned.
// The first binding records in the step what it finds, and later ones find that again:
//
//   - the session's settings and current database ([State]);
//   - the view that each name stood for, and the checkpoints which that view reads;
//   - the files under each path ([FileListing]) and of each table ([TableListing]);
//   - the columns of what it reads;
//   - the seeds of its random functions;
//   - the results of queries that decide its columns ([Answer]).
//
// A table that has snapshots of its own is not recorded: a DataFrame sees its present rows, as in Spark.
//
// A session's [Steps] finds steps by the ids that the client gave them, and bounds the memory that they keep. Its
// [Refreshes] tell the listings of a table that the session has written it.
//
// Everything here is safe for concurrent use. Where two bindings record at once, the first wins and both use its
// record. Locks are taken in this order: the Steps', a Step's, a listing's.
package frame

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/value/types"
)

// State is what gives a query its meaning in a session, apart from the views.
type State struct {
	Settings settings.Settings
	Values   settings.Values // of the settings
	Env      expr.Env
	Database string // that a bare name is in
}

// A Step is what one call of the DataFrame API meant when it was made.
type Step struct {
	state  *State
	seed   uint64
	growth *growth

	// mu guards the fields below. Most steps record nothing, so the maps are made on first use.
	mu sync.Mutex
	// views has nil for a name that was no temporary view. The name of a session's own view has no database.
	views       map[catalog.Name]*bind.View
	storedViews map[catalog.Name]*StoredView
	files       map[string]*FileListing // by ReaderKey
	tables      map[catalog.Name]*TableListing
	answers     map[string]Answer
	texts       map[string]bool // of SQL that had variables, with their values
	columns     []types.Field   // of a step that reads tables
	holds       []Hold          // on the rows that the views read
	takesHolds  bool            // it has an id, so it will be released
	isRandom    bool
	identity    string // once it has been asked for
}

// A Hold keeps the rows of a checkpoint or a local relation on disk.
type Hold interface {
	Release()
	// Holders returns how many holds there are on the same rows.
	Holders() int
	// Bytes returns the size of their files.
	Bytes() int64
}

// A StoredView is a view of the catalog as a step first found it.
type StoredView struct {
	View *bind.View
	// Definition is equal for views that mean the same.
	Definition string
}

// An Answer is the result of a query that decides a step's columns, as that for the values of a pivot does.
type Answer struct {
	Fields []types.Field
	Rows   [][]types.Value
}

// State returns that of the session when the step was made. It must not be changed.
func (s *Step) State() *State { return s.state }

// View returns the temporary view that is recorded for a name. That is nil if the name stood for a table.
func (s *Step) View(name catalog.Name) (view *bind.View, isRecorded bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	view, isRecorded = s.views[name]
	return view, isRecorded
}

// Views returns a copy of all that View would.
func (s *Step) Views() map[catalog.Name]*bind.View {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.views)
}

// RecordView returns the temporary view that a name means from now on.
func (s *Step) RecordView(name catalog.Name, present *bind.View) *bind.View {
	s.mu.Lock()
	defer s.mu.Unlock()
	return recordOnce(&s.views, name, present)
}

// TakeHold takes over a hold on rows that a recorded view reads. A step that nothing will release gives the hold up at
// once: the view or the cache that has such a step in it holds the rows itself.
func (s *Step) TakeHold(hold Hold) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.takesHolds {
		hold.Release()
		return
	}
	s.holds = append(s.holds, hold)
}

// release gives up the step's holds, and any that it is offered later.
func (s *Step) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, hold := range s.holds {
		hold.Release()
	}
	s.holds = nil
	s.takesHolds = false
}

// StoredView returns the catalog's view that is recorded for a name, or nil.
func (s *Step) StoredView(name catalog.Name) *StoredView {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.storedViews[name]
}

// RecordStoredView returns the catalog's view that a name means from now on.
func (s *Step) RecordStoredView(name catalog.Name, present *StoredView) *StoredView {
	s.mu.Lock()
	defer s.mu.Unlock()
	return recordOnce(&s.storedViews, name, present)
}

// RecordColumns returns the columns that the step was first bound with, which may be the present ones.
func (s *Step) RecordColumns(present []types.Field) []types.Field {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.columns == nil {
		s.columns = present
		s.growth.add(len(present) * bytesPerValue)
	}
	return s.columns
}

// RecordText notes what a text of the step became when its variables were substituted.
func (s *Step) RecordText(substituted string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	recordOnce(&s.texts, substituted, true)
}

// Answer returns what ask returned the first time that it succeeded for the question.
func (s *Step) Answer(question string, ask func() (Answer, error)) (Answer, error) {
	s.mu.Lock()
	answer, isKnown := s.answers[question]
	s.mu.Unlock()
	if isKnown {
		return answer, nil
	}
	answer, err := ask() // Without the lock, since the query may bind this step.
	if err != nil {
		return Answer{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return recordOnce(&s.answers, question, answer), nil
}

// Seed returns that of the nth random function that is bound at a position of the step's text.
func (s *Step) Seed(position, nth int) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isRandom = true
	digest := sha256.Sum256(fmt.Append(nil, s.seed, position, nth))
	return int64(rand.NewChaCha8(digest).Uint64())
}

// Identity is equal for steps that gave the same call the same meaning. The step must have been bound.
// As in Spark, two listings of one path count as the same if their columns are, and what their globs matched.
func (s *Step) Identity() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.identity == "" {
		s.identity = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", s.facts())))
	}
	return s.identity
}

// HasIdentity reports whether Identity has been called, and so needs no binding.
func (s *Step) HasIdentity() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.identity != ""
}

// facts spells out what the step means, in a fixed order. The caller has the lock.
func (s *Step) facts() []string {
	values := s.state.Values
	facts := []string{fmt.Sprint(values.ANSI, values.SizeOfNull, values.Zone)}
	if s.isRandom {
		facts = append(facts, fmt.Sprint("seed ", s.seed))
	}
	for name, view := range s.views {
		if view == nil {
			facts = append(facts, fmt.Sprintf("%v in %s", name, s.state.Database))
		} else {
			// Whoever keeps the identity keeps the step, so no other view gets this address.
			facts = append(facts, fmt.Sprintf("%v is %p", name, view))
		}
	}
	for name, stored := range s.storedViews {
		facts = append(facts, fmt.Sprintf("%v is %s", name, stored.Definition))
	}
	facts = slices.AppendSeq(facts, maps.Keys(s.texts))
	for _, listing := range s.files {
		facts = append(facts, fmt.Sprintf("%q", listing.Roots()))
	}
	facts = append(facts, types.StructOf(s.columns...).String())
	slices.Sort(facts)
	return facts
}

// recordOnce returns the value of a key, which is the one offered unless it has one. It makes the map if that is nil.
func recordOnce[K comparable, V any](records *map[K]V, key K, offered V) V {
	if earlier, ok := (*records)[key]; ok {
		return earlier
	}
	if *records == nil {
		*records = map[K]V{}
	}
	(*records)[key] = offered
	return offered
}
