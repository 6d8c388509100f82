package engine

import (
	"os"
	"regexp"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// Limits of substitution. Variables that refer to each other could otherwise grow without end.
const (
	maxVariableDepth = 32
	maxReferences    = 100_000
	maxAddedBytes    = 16 << 20
)

// substitute replaces each ${name} in a statement by the setting's value, as Spark does before it parses.
func (s *statement) substitute(span sqlerr.Span) (sqlerr.Span, error) {
	text := span.Text[span.Start:span.End]
	if !s.values.SubstituteVariables || !strings.Contains(text, "${") {
		return span, nil
	}
	reference, room, references := regexp.MustCompile(`\$\{(?:(\w+?):)?(\S+?)\}`), maxAddedBytes, 0
	var expand func(text string, depth int) string
	expand = func(text string, depth int) string {
		return reference.ReplaceAllStringFunc(text, func(whole string) string {
			parts := reference.FindStringSubmatch(whole)
			value, ok := s.variable(parts[1], parts[2])
			if room, references = room-len(value), references+1; depth == maxVariableDepth || references > maxReferences {
				room = -1
			}
			if !ok || room < 0 {
				return whole
			}
			s.session.noteSecret(parts[2], value)
			return expand(value, depth+1)
		})
	}
	if text = expand(text, 0); room < 0 {
		return span, sqlerr.InvalidVariableReference.New(
			"a ${variable} refers to itself, or the variables are used more than %d times or add more than %d MiB", maxReferences, maxAddedBytes>>20).At(span)
	}
	return sqlerr.Span{Text: span.Text[:span.Start] + text, Start: span.Start, End: span.Start + len(text)}, nil
}

// variable returns what ${prefix:name} stands for. A setting that is not set is empty.
func (s *statement) variable(prefix, name string) (string, bool) {
	switch prefix {
	case "", "spark", "sparkconf", "hivevar", "hiveconf":
		value, _ := s.settings.Get(name)
		return value, true
	case "env":
		return os.LookupEnv(name)
	}
	return "", false
}
