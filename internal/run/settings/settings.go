// Package settings holds what the user set with SET, --conf or spark-defaults.conf, and resolves it to typed values.
//
// A key is one of four kinds:
//   - in table.go: dovetail acts on it, and its value is checked when it is set;
//   - refused in spark.txt or libraries.go: it changes Spark's answers, and is accepted only at the value implemented;
//   - any other dovetail.* key: an error, since it can only be a misspelling;
//   - anything else: kept and listed, with no effect. Jobs carry many such settings.
//
// Keys are case-sensitive, as in Spark. To add a setting, add a field to Values and a row to table.go, class it as
// honoured in spark.txt if it is Spark's, and run the tests with -update to regenerate docs/settings.md.
package settings

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/secret"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// Settings holds what the user set. The zero value has nothing set.
// A copy is cheap, and is unaffected by later changes to the original.
type Settings struct {
	// Warehouse is the one in use, and so the value of WarehouseKey whatever was asked for.
	Warehouse string

	given   layer
	initial layer // what was given when the session started, to which RESET goes back
	implied layer // by the options of the JVM; it shows where nothing is given
}

// A layer is some settings by key. It is replaced, never modified.
type layer map[string]given

type given struct {
	text  string
	store func(*Values) // nil for a key outside the table
}

func (l layer) with(key string, g given) layer {
	next := layer{}
	maps.Copy(next, l)
	next[key] = g
	return next
}

// An Entry is one line of a listing.
type Entry struct {
	Key, Value string
}

// Start gives the key the value that a session starts with. Unlike Set, it takes static settings.
// After an error nothing has changed.
func (s *Settings) Start(key, value string) error {
	g, err := check(key, value)
	if err != nil {
		return err
	}
	if key == DefaultJavaOptionsKey || key == extraJavaOptionsKey {
		if err := s.imply(value); err != nil {
			return err
		}
	}
	s.given = s.given.with(key, g)
	s.initial = s.initial.with(key, g)
	return nil
}

// imply takes the settings among the options of a JVM.
func (s *Settings) imply(javaOptions string) error {
	implied := s.implied
	for key, value := range javaProperties(javaOptions) {
		g, err := check(key, value)
		if err != nil {
			return err
		}
		implied = implied.with(key, g)
	}
	s.implied = implied
	return nil
}

// Set changes a setting of a session that has started. After an error nothing has changed.
func (s *Settings) Set(key, value string) error {
	g, err := check(key, value)
	if err != nil {
		return err
	}
	if present, ok := s.find(key); ok && present.text == value && isStatic(key) {
		return nil // A builder gives its settings again each time that it is asked for the session.
	}
	if err := requireModifiable(key); err != nil {
		return err
	}
	s.given = s.given.with(key, g)
	return nil
}

func requireModifiable(key string) error {
	if !isStatic(key) {
		return nil
	}
	return sqlerr.CannotModifyStaticConfig.New(
		"%s is fixed when a session starts; give it with --conf, or to the session's builder", key)
}

func check(key, value string) (given, error) {
	g := given{text: value}
	if row, ok := lookup(key); ok {
		store, err := row.parse(value)
		if err != nil {
			return g, sqlerr.ConditionOf(err).New("cannot set %s to %q: %s", key, secret.MaskURLs(value), err.Message)
		}
		g.store = store
		return g, nil
	}
	if spark, ok := FindSpark(key); ok {
		return g, spark.check(key, value)
	}
	if library, ok := findLibrary(key); ok {
		return g, library.check(key, value)
	}
	switch {
	case key == "":
		return g, sqlerr.InvalidSetSyntax.New("a setting needs a name: write KEY=VALUE")
	case strings.HasPrefix(strings.ToLower(key), "dovetail."):
		return g, sqlerr.SQLConfNotFound.New("there is no setting `%s`%s", key, sqlerr.DidYouMean(key, Names()))
	}
	return g, nil
}

// Unset returns the key to its default, as spark.conf.unset does.
func (s *Settings) Unset(key string) error {
	if err := requireModifiable(key); err != nil {
		return err
	}
	s.given = maps.Clone(s.given)
	delete(s.given, key)
	return nil
}

// Reset returns the key to the value that the session started with, as RESET does. An empty key stands for all.
func (s *Settings) Reset(key string) error {
	if key == "" {
		s.given = s.initial
		return nil
	}
	if err := s.Unset(key); err != nil {
		return err
	}
	if g, ok := s.initial[key]; ok {
		s.given = s.given.with(key, g)
	}
	return nil
}

func (s Settings) find(key string) (given, bool) {
	if g, ok := s.given[key]; ok {
		return g, true
	}
	g, ok := s.implied[key]
	return g, ok
}

// Get returns the key's value, or its default if it has a known one.
func (s Settings) Get(key string) (string, bool) {
	if key == WarehouseKey {
		return s.Warehouse, s.Warehouse != ""
	}
	if g, ok := s.find(key); ok {
		return g.text, true
	}
	if row, ok := lookup(key); ok && row.auto != Undefined {
		return row.defaultFor(s.planner()), true
	}
	spark, ok := FindSpark(key)
	if !ok || spark.Default == Undefined || spark.Default == System {
		return "", false
	}
	return spark.Default, true
}

// AskedWarehouse returns the folder that the settings name as the warehouse, or "".
func (s Settings) AskedWarehouse() string {
	// Spark takes Hive's setting where it has none of its own.
	for _, key := range []string{WarehouseKey, hadoopPrefix + "hive.metastore.warehouse.dir"} {
		if g, ok := s.find(key); ok {
			return strings.TrimSpace(g.text)
		}
	}
	return ""
}

// Literal is Get for a program, which parses the value.
// For one that the planner derives it returns Spark's default, if there is one.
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
		return Entry{key, Undefined}
	}
	return Entry{key, s.Redact(key, value)}
}

// Redact returns the value of a setting or an option, unless it may be a secret.
func (s Settings) Redact(key, value string) string {
	if s.IsSecret(key) || s.IsSecret(value) {
		return "*********(redacted)"
	}
	return value
}

// IsSecret reports whether a key or a value suggests a secret, by the usual words or by the user's own patterns.
func (s Settings) IsSecret(text string) bool {
	for _, key := range []string{redactionKey, optionRedactionKey} {
		// The pattern was compiled when it was set.
		if g, ok := s.find(key); ok && regexp.MustCompile(strings.TrimSpace(g.text)).MatchString(text) {
			return true
		}
	}
	return secret.Likely(text)
}

// List returns the rows that `SET` prints: what the user set, by key. Secrets are hidden.
func (s Settings) List() []Entry {
	var entries []Entry
	for _, key := range slices.Sorted(maps.Keys(s.all())) {
		entries = append(entries, s.Show(key))
	}
	return entries
}

// All yields what the user set, secrets included, in any order.
func (s Settings) All() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for key, g := range s.all() {
			if !yield(key, g.text) {
				return
			}
		}
	}
}

func (s Settings) all() layer {
	if len(s.implied) == 0 {
		return s.given
	}
	all := maps.Clone(s.implied)
	maps.Copy(all, s.given)
	return all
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
		if g, ok := s.find(row.name); ok {
			g.store(&values)
		} else if text := row.defaultFor(planner); text != derived && text != Undefined {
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
