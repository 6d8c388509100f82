// Package fileoption classes the options of readers, writers and functions such as from_csv, in one table.
//
// Whatever takes options passes them through Keep, and acts on all that is left. So none is ignored by oversight:
// an option is honoured, harmless, or refused unless it has its default, and one that is not in the table is refused.
package fileoption

import (
	"maps"
	"slices"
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

// An Option is one row of the table.
type Option struct {
	Name    string   // as Spark spells it
	Classes [3]Class // by Use
	Default string   // the value at which it is accepted where it is refused; "" if there is none
	Alias   string   // another name, over which Name wins
}

// Keep returns the honoured options among those given, by their main names in lower case, as the given keys are.
func Keep(format string, use Use, given map[string]string) (map[string]string, error) {
	known := Of(format)
	kept := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		at := slices.IndexFunc(known, func(o Option) bool { return o.IsNamed(key) })
		if at < 0 {
			return nil, unknown(format, key, known)
		}
		option := known[at]
		name := strings.ToLower(option.Name)
		if _, hasMain := given[name]; hasMain && key != name {
			continue
		}
		if err := option.check(format, use, key, given[key]); err != nil {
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

func (o Option) check(format string, use Use, key, value string) error {
	switch {
	case o.Classes[use] != Refused:
		return nil
	case o.Default == "":
		return sqlerr.Unsupported("the %s option %s", title(format), key)
	case !strings.EqualFold(value, o.Default):
		return sqlerr.Unsupported("the option %s with a value other than %s", key, o.Default)
	}
	return nil
}

func unknown(format, key string, known []Option) error {
	var names []string
	for _, o := range known {
		names = append(names, o.Name)
	}
	return sqlerr.Unsupported("the %s option %s%s", title(format), key, sqlerr.DidYouMean(key, names))
}

// title returns a format's name as a sentence has it.
func title(format string) string {
	switch format {
	case "csv", "json":
		return strings.ToUpper(format)
	case "parquet":
		return "Parquet"
	}
	return format
}
