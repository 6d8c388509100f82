// Package settings holds what the user set with SET or --conf, and resolves it to typed values.
//
// A key is one of four kinds:
//   - in the table: dovetail acts on it, and its value is checked when it is set;
//   - pinned: a setting of Spark's that changes answers, accepted only at the value implemented;
//   - any other dovetail.* key: an error, since it can only be a misspelling;
//   - anything else: kept and listed, with no effect. Jobs carry many such settings.
//
// Keys are case-sensitive, as in Spark. To add a setting, add a field to Values and a row to the
// table, and run the tests with -update to regenerate docs/settings.md.
package settings

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/secret"
	"github.com/dovetail/dovetail/internal/sqlerr"
)

// Settings holds what the user set. The zero value has nothing set.
// A copy is cheap, and is unaffected by later changes to the original.
type Settings struct {
	given map[string]given // replaced, never modified
}

type given struct {
	text  string
	store func(*Values) // nil for a key outside the table
}

// An Entry is one line of a listing.
type Entry struct {
	Key, Value string
}

// Set gives the key a value. After an error nothing has changed.
func (s *Settings) Set(key, value string) error {
	store, err := check(key, value)
	if err != nil {
		return err
	}
	next := map[string]given{}
	maps.Copy(next, s.given)
	next[key] = given{value, store}
	s.given = next
	return nil
}

func check(key, value string) (func(*Values), error) {
	if row, ok := lookup(key); ok {
		store, err := row.parse(value)
		if err != nil {
			return nil, sqlerr.New(err.Condition, "cannot set %s to %q: %s", key, value, err.Message)
		}
		return store, nil
	}
	switch only, isPinned := pinned(key); {
	case key == "":
		return nil, sqlerr.New("INVALID_SET_SYNTAX", "a setting needs a name: write KEY=VALUE")
	case isPinned && only == unset:
		return nil, sqlerr.Unsupported("setting %s, which changes answers", key)
	case isPinned && !strings.EqualFold(strings.TrimSpace(value), only):
		return nil, sqlerr.Unsupported("%s=%s, which changes answers; only %s is implemented", key, value, only)
	case strings.HasPrefix(strings.ToLower(key), "dovetail."):
		return nil, sqlerr.New("SQL_CONF_NOT_FOUND", "there is no setting `%s`%s", key, sqlerr.DidYouMean(key, Names()))
	}
	return nil, nil
}

// Reset returns the key to its default. To reset every key, assign the zero Settings.
func (s *Settings) Reset(key string) {
	s.given = maps.Clone(s.given)
	delete(s.given, key)
}

// Get returns the key's value, or its default if it has a known one.
func (s Settings) Get(key string) (string, bool) {
	if g, ok := s.given[key]; ok {
		return g.text, true
	}
	if row, ok := lookup(key); ok {
		return row.defaultFor(s.planner()), true
	}
	only, ok := pinned(key)
	return only, ok && only != unset
}

// Literal is Get for a program, which parses the value. For one that the planner derives it returns Spark's default, if there is one.
func (s Settings) Literal(key string) (string, bool) {
	value, ok := s.Get(key)
	if row, isOurs := lookup(key); isOurs && value == derived {
		return row.spark, row.spark != derived
	}
	return value, ok
}

// Show returns the row that `SET key` prints. A secret is hidden.
func (s Settings) Show(key string) Entry {
	value, ok := s.Get(key)
	if !ok {
		return Entry{key, "<undefined>"}
	}
	return Entry{key, Redact(key, value)}
}

// Redact returns the value of a setting or an option, unless it may be a secret.
func Redact(key, value string) string {
	if secret.Likely(key) || secret.Likely(value) {
		return "*********(redacted)"
	}
	return value
}

// List returns the rows that `SET` prints: what the user set, by key. Secrets are hidden.
func (s Settings) List() []Entry {
	var entries []Entry
	for _, key := range slices.Sorted(maps.Keys(s.given)) {
		entries = append(entries, s.Show(key))
	}
	return entries
}

// All yields what the user set, secrets included, in any order.
func (s Settings) All() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for key, g := range s.given {
			if !yield(key, g.text) {
				return
			}
		}
	}
}

// Names returns the settings that dovetail acts on.
func Names() []string {
	names := make([]string, len(table))
	for i, row := range table {
		names[i] = row.name
	}
	return names
}

// Resolve returns the typed values, with the chosen planner's defaults for what is not set.
func (s Settings) Resolve() Values {
	var values Values
	planner := s.planner()
	for _, row := range table {
		if g, ok := s.given[row.name]; ok {
			g.store(&values)
		} else if text := row.defaultFor(planner); text != derived {
			store, _ := row.parse(text) // A test parses every default.
			store(&values)
		}
	}
	return values
}

func (s Settings) planner() Planner {
	values := Values{Planner: PlannerAuto}
	if g, ok := s.given[plannerKey]; ok {
		g.store(&values)
	}
	return values.Planner
}
