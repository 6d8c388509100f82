package engine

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
	"github.com/dovetail/dovetail/internal/table/warehouse"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Step is what one call of the DataFrame API meant when it was made. Spark resolves a DataFrame once, and here it is
// bound for each action. So the first binding of a syntax.Pinned records what it finds, and later ones find that again.
//
// Tables of Delta Lake and Iceberg are not recorded: a DataFrame sees their present rows, as in Spark.
type Step struct {
	moment *moment
	seed   uint64

	mu       sync.Mutex
	views    map[tableKey]*bind.View // nil for a name that was no temporary view
	stored   map[warehouse.Name]*definedView
	listings map[string]*fileListing // by format, paths and options
	tables   map[warehouse.Name]*tableListing
	answers  map[string]Answer
	texts    map[string]bool // of SQL that had variables, with their values
	columns  []types.Field   // of a step that reads tables
	holds    []*keptRows     // that the views read
	isRandom bool
	released bool
	identity string // once it has been asked for
}

// A tableKey is the name of a table or a view. A session's temporary view has no database.
type tableKey = warehouse.Name

// A definedView is a view of the catalog as a step first found it.
type definedView struct {
	view       *bind.View
	definition string
}

// storedView returns what the step has recorded for a name, or nil. A nil step has nothing.
func (step *Step) storedView(name warehouse.Name) *definedView {
	if step == nil {
		return nil
	}
	step.mu.Lock()
	defer step.mu.Unlock()
	return step.stored[name]
}

// recordStoredView returns the view that a name means from now on. A nil step records nothing.
func (step *Step) recordStoredView(name warehouse.Name, present *definedView) *definedView {
	if step == nil {
		return present
	}
	step.mu.Lock()
	defer step.mu.Unlock()
	return recordOnce(&step.stored, name, present)
}

// A moment is the state of a session that gives a query its meaning, apart from its views.
type moment struct {
	settings settings.Settings
	values   settings.Values
	env      expr.Env
	database string
}

// NewStep returns a step that has no id, and so keeps no checkpoint from being released.
// It has the settings of another step or, if that is nil, the session's present ones.
func (s *Session) NewStep(like *Step) *Step {
	step := &Step{seed: rand.Uint64(), released: true}
	if like != nil {
		step.moment = like.moment
		return step
	}
	now := s.newStatement(Params{})
	step.moment = &moment{settings: now.settings, values: now.values, env: now.env, database: now.database}
	return step
}

// asOfStep returns a copy of the statement that has the step's settings.
func (s *statement) asOfStep(step *Step) *statement {
	then := *s
	then.settings = step.moment.settings
	then.values = step.moment.values
	then.database = step.moment.database
	then.env = step.moment.env
	then.env.Now = s.env.Now // The current time is that of each action.
	return &then
}

// FirstColumns implements bind.Sources.
func (s *statement) FirstColumns(pinned any, present []types.Field) []types.Field {
	step := pinned.(*Step)
	step.mu.Lock()
	defer step.mu.Unlock()
	if step.columns == nil {
		step.columns = present
		s.session.frames.steps.growth.Add(int64(len(present) * bytesPerValue))
	}
	return step.columns
}

// An Answer is the result of a query that decides a step's columns, as that for the values of a pivot does.
type Answer struct {
	Fields []types.Field
	Rows   [][]types.Value
}

// Answer returns what ask returned the first time that it succeeded for the question.
func (step *Step) Answer(question string, ask func() (Answer, error)) (Answer, error) {
	step.mu.Lock()
	answer, known := step.answers[question]
	step.mu.Unlock()
	if known {
		return answer, nil
	}
	answer, err := ask()
	if err != nil {
		return Answer{}, err
	}
	step.mu.Lock()
	defer step.mu.Unlock()
	return recordOnce(&step.answers, question, answer), nil
}

// recordOnce returns the value of a key, which is the one offered unless it has one. Most steps record
// nothing, so their maps are made here.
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

func (step *Step) recordSubstituted(text string) {
	step.mu.Lock()
	defer step.mu.Unlock()
	recordOnce(&step.texts, text, true)
}

// seedAt returns the seed of the nth random function that is bound at a position of the step's text.
func (step *Step) seedAt(position, nth int) int64 {
	step.mu.Lock()
	defer step.mu.Unlock()
	step.isRandom = true
	digest := sha256.Sum256(fmt.Append(nil, step.seed, position, nth))
	return int64(rand.NewChaCha8(digest).Uint64())
}

func (step *Step) recordedViews() map[tableKey]*bind.View {
	step.mu.Lock()
	defer step.mu.Unlock()
	return maps.Clone(step.views)
}

// Identity is equal for steps that gave the same call the same meaning. The step must have been bound.
// As in Spark, two listings of one path count as the same if their columns are, and what their globs matched.
func (step *Step) Identity() string {
	step.mu.Lock()
	defer step.mu.Unlock()
	if step.identity != "" {
		return step.identity
	}
	values := step.moment.values
	facts := []string{fmt.Sprint(values.ANSI, values.SizeOfNull, values.Zone)}
	if step.isRandom {
		facts = append(facts, fmt.Sprint("seed ", step.seed))
	}
	for name, view := range step.views {
		if view == nil {
			facts = append(facts, fmt.Sprintf("%v in %s", name, step.moment.database))
		} else { // Whoever keeps the identity keeps the step, so no other view gets this address.
			facts = append(facts, fmt.Sprintf("%v is %p", name, view))
		}
	}
	for name, defined := range step.stored {
		facts = append(facts, fmt.Sprintf("%v is %s", name, defined.definition))
	}
	facts = slices.AppendSeq(facts, maps.Keys(step.texts))
	for _, l := range step.listings {
		facts = append(facts, fmt.Sprintf("%q", l.roots()))
	}
	facts = append(facts, types.StructOf(step.columns...).String())
	slices.Sort(facts)
	step.identity = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", facts)))
	return step.identity
}

// HasIdentity reports whether Identity has been called, and so needs no binding.
func (step *Step) HasIdentity() bool {
	step.mu.Lock()
	defer step.mu.Unlock()
	return step.identity != ""
}

// StillMeans reports whether a bound step that reads one name found what that name now stands for.
func (step *Step) StillMeans(table TableInfo, database string) bool {
	recorded := step.recordedViews()
	if table.view != nil {
		return recorded[table.key()] == table.view
	}
	return recorded[tableKey{Table: table.Name}] == nil && step.moment.database == database
}

// release lets go of the checkpoints that the step's views read. A view that has the step in it holds them itself.
func (step *Step) release(k *keeper) {
	step.mu.Lock()
	defer step.mu.Unlock()
	k.release(step.holds...)
	step.holds = nil
	step.released = true
}
