package settings

import (
	"iter"
	"strings"
	"unicode"
)

// The settings that hold the options of Spark's JVM.
const (
	DefaultJavaOptionsKey = "spark.driver.defaultJavaOptions"
	extraJavaOptionsKey   = "spark.driver.extraJavaOptions"
)

// javaProperties yields the -Dkey=value among a JVM's options that bear on Spark's settings:
// the machine's time zone, and those that Spark takes as settings.
func javaProperties(options string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for _, word := range splitWords(options) {
			property, isProperty := strings.CutPrefix(word, "-D")
			key, value, _ := strings.Cut(property, "=")
			if key == "user.timezone" {
				key = ZoneKey
			}
			if isProperty && strings.HasPrefix(key, "spark.") && value != "" && !yield(key, value) {
				return
			}
		}
	}
}

// KeepSparkOptions returns a JVM's options without those that have no bearing on settings, and may hold secrets.
func KeepSparkOptions(options string) string {
	var kept []string
	for key, value := range javaProperties(options) {
		kept = append(kept, `"-D`+key+"="+value+`"`)
	}
	return strings.Join(kept, " ")
}

// splitWords cuts a command line at the spaces that are outside quotes, and drops the quotes.
func splitWords(line string) []string {
	var words []string
	var word strings.Builder
	var quote rune
	for _, c := range line {
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && unicode.IsSpace(c):
			words = append(words, word.String())
			word.Reset()
		default:
			word.WriteRune(c)
		}
	}
	return append(words, word.String())
}
