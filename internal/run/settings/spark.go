package settings

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// sparkTable classes every SQL setting of Spark. It is searched as text, so that starting costs nothing.
//
//go:embed spark.txt
var sparkTable string

// A Class says what becomes of one of Spark's settings. The head of spark.txt defines each.
type Class string

// The classes.
const (
	Honoured Class = "honoured"
	Client   Class = "client"
	Harmless Class = "harmless"
	Refused  Class = "refused"
)

// Defaults that spark.txt cannot spell as they are.
const (
	Undefined = "<undefined>"
	empty     = "<empty>"
)

// A SparkSetting is one line of spark.txt.
type SparkSetting struct {
	Class   Class
	Scope   string // "session", "static", "alias" or "removed"
	Key     string
	Default string
	Others  []string // the values of a refused setting that are accepted beside its default
}

// SparkSettings returns all of Spark's SQL settings, by key.
func SparkSettings() []SparkSetting {
	var all []SparkSetting
	for line := range strings.Lines(sparkTable) {
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			all = append(all, parseSparkSetting(line))
		}
	}
	return all
}

func parseSparkSetting(line string) SparkSetting {
	words := strings.Fields(line)
	s := SparkSetting{Class: Class(words[0]), Scope: words[1], Key: words[2], Default: words[3], Others: words[4:]}
	if s.Default == empty {
		s.Default = ""
	}
	return s
}

// FindSpark returns Spark's setting with the key, if it has one.
func FindSpark(key string) (SparkSetting, bool) {
	if !strings.HasPrefix(key, "spark.") {
		return SparkSetting{}, false
	}
	at := strings.Index(sparkTable, " "+key+" ")
	if at < 0 {
		return SparkSetting{}, false
	}
	start := strings.LastIndexByte(sparkTable[:at], '\n') + 1
	line, _, _ := strings.Cut(sparkTable[start:], "\n")
	s := parseSparkSetting(line)
	return s, s.Key == key
}

func isStatic(key string) bool {
	s, ok := FindSpark(key)
	return ok && s.Scope == "static"
}

// IsModifiable reports whether the key is that of a setting which a running session can change.
func IsModifiable(key string) bool {
	if spark, ok := FindSpark(key); ok {
		return spark.Scope == "session"
	}
	_, ok := lookup(key)
	return ok
}

// check refuses a value of a refused setting that is not among those accepted.
func (s SparkSetting) check(key, value string) error {
	value = strings.TrimSpace(value)
	switch {
	case s.Class != Refused || s.accepts(value):
		return nil
	case s.Default == Undefined && len(s.Others) == 0:
		// The value is left out, as some of these hold encryption keys.
		return sqlerr.Unsupported("setting %s, which changes answers or files", key)
	}
	return sqlerr.Unsupported("%s=%s, which changes answers or files; only %s is implemented",
		key, Settings{}.Redact(key, value), strings.Join(s.accepted(), " or "))
}

func (s SparkSetting) accepted() []string {
	if s.Default == Undefined {
		return s.Others
	}
	return append([]string{s.Default}, s.Others...)
}

func (s SparkSetting) accepts(value string) bool {
	if value == "" && s.Default == Undefined { // This is how --conf takes back a line of spark-defaults.conf.
		return true
	}
	// spark.sql.extensions is a list.
	for item := range strings.SplitSeq(value, ",") {
		item = strings.TrimSpace(item)
		if !slices.ContainsFunc(s.accepted(), func(pattern string) bool { return matches(pattern, item) }) {
			return false
		}
	}
	return true
}

// matches compares without regard to case, unless the pattern is a beginning and a star.
func matches(pattern, text string) bool {
	if start, isOpen := strings.CutSuffix(pattern, "*"); isOpen {
		return strings.HasPrefix(text, start)
	}
	return strings.EqualFold(pattern, text)
}
