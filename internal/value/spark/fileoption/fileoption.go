// Package fileoption classes the options of readers, writers and functions such as from_csv.
//
// Each format has a [Table] of its options. Whatever takes options passes them through [Table.Keep], and acts on all
// that is left. So none is ignored by oversight: an option is honoured, harmless, or refused unless it has its
// default, and one that is not in the table is refused.
package fileoption

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// A Use is what options are given to.
type Use int

// The uses.
const (
	Reading Use = iota
	Writing
	Function // from_csv, to_json, schema_of_csv and their like
)

// A Class says what becomes of an option.
type Class int

// The classes.
const (
	Refused  Class = iota // unless it has its default
	Harmless              // Spark passes over it in that use, or it only tunes Spark's own work
	Honoured
)

// Classes are those of an option in reading, in writing and in a function.
type Classes [3]Class

// A Table is all the options of one format.
type Table struct {
	Title   string // the format's name as a sentence has it
	Options []Option
}

// An Option is one row of a table.
type Option struct {
	Name    string  // as Spark spells it
	Classes Classes // by Use
	Default string  // the value at which it is accepted where it is refused; "" if there is none
	Alias   string  // another name, over which Name wins
}

// Keep returns the honoured options among those given, by their main names in lower case, as the given keys are.
func (t Table) Keep(use Use, given map[string]string) (map[string]string, error) {
	kept := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		at := slices.IndexFunc(t.Options, func(o Option) bool { return o.IsNamed(key) })
		if at < 0 {
			return nil, t.unknown(key)
		}
		option := t.Options[at]
		name := strings.ToLower(option.Name)
		if _, hasMain := given[name]; hasMain && key != name {
			continue
		}
		if err := option.check(t.Title, use, key, given[key]); err != nil {
			return nil, err
		}
		if option.Classes[use] == Honoured {
			kept[name] = given[key]
		}
	}
	return kept, nil
}

// IsNamed reports whether a key is one of the option's names, in any case.
func (o Option) IsNamed(key string) bool {
	return strings.EqualFold(o.Name, key) || o.Alias != "" && strings.EqualFold(o.Alias, key)
}

func (o Option) check(title string, use Use, key, value string) error {
	switch {
	case o.Classes[use] != Refused:
		return nil
	case o.Default == "":
		return sqlerr.Unsupported("the %s option %s", title, key)
	case !strings.EqualFold(value, o.Default):
		return sqlerr.Unsupported("the option %s with a value other than %s", key, o.Default)
	}
	return nil
}

func (t Table) unknown(key string) error {
	var names []string
	for _, o := range t.Options {
		names = append(names, o.Name)
	}
	return sqlerr.Unsupported("the %s option %s%s", t.Title, key, sqlerr.DidYouMean(key, names))
}

// SetFlag gives a flag the value of an option among those that Keep returned, if it is there.
func SetFlag(flag *bool, kept map[string]string, name string) error {
	text, ok := kept[strings.ToLower(name)]
	if !ok {
		return nil
	}
	value, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		return sqlerr.InvalidOptions.New("the option %s must be true or false, not %q", name, text)
	}
	*flag = value
	return nil
}
