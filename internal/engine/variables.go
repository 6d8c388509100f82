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
	e := expansion{statement: s, reference: regexp.MustCompile(`\$\{(?:(\w+?):)?(\S+?)\}`)}
	text = e.expand(text, 0)
	if e.isTooLarge {
		return span, sqlerr.InvalidVariableReference.New(
			"a ${variable} refers to itself, or the variables are used more than %d times or add more than %d MiB",
			maxReferences, maxAddedBytes>>20).At(span)
	}
	return sqlerr.Span{Text: span.Text[:span.Start] + text, Start: span.Start, End: span.Start + len(text)}, nil
}

// substituteAsMade is substitute with the variables of the statement's step, if it has one.
func (s *statement) substituteAsMade(text sqlerr.Span) (sqlerr.Span, error) {
	step := s.params.Step
	if step == nil {
		return s.substitute(text)
	}
	substituted, err := s.asOfStep(step).substitute(text)
	if err == nil && substituted.Text != text.Text {
		step.RecordText(substituted.Text)
	}
	return substituted, err
}

// An expansion is the state of one call of substitute.
type expansion struct {
	statement  *statement
	reference  *regexp.Regexp // matches ${prefix:name}
	references int
	addedBytes int
	isTooLarge bool // it has passed a limit, and replaces nothing more
}

func (e *expansion) expand(text string, depth int) string {
	return e.reference.ReplaceAllStringFunc(text, func(whole string) string {
		parts := e.reference.FindStringSubmatch(whole)
		prefix := parts[1]
		name := parts[2]
		value, isKnown := e.statement.variable(prefix, name)
		e.references++
		e.addedBytes += len(value)
		if depth == maxVariableDepth || e.references > maxReferences || e.addedBytes > maxAddedBytes {
			e.isTooLarge = true
		}
		if !isKnown || e.isTooLarge {
			return whole
		}
		e.statement.session.noteSecret(name, value)
		return e.expand(value, depth+1)
	})
}

// variable returns what ${prefix:name} stands for. A setting that is not set is empty.
func (s *statement) variable(prefix, name string) (string, bool) {
	switch prefix {
	case "", "spark", "sparkconf", "hivevar", "hiveconf":
		value, _ := s.settings.Get(name)
		return value, true
	case "env":
		return os.LookupEnv(name)
	default:
		return "", false
	}
}
