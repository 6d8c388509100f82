package syntax

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// parseSetting parses SET and RESET, whose keys and values are not made of tokens.
// It returns false for any other statement.
func parseSetting(span sqlerr.Span) (Statement, bool, error) {
	l := newLexer(span)
	verb := l.next()
	if verb.key != "SET" && verb.key != "RESET" {
		return nil, false, nil
	}
	second := l.next()
	third := l.next()
	if verb.key == "SET" && third.isName() && slices.Contains([]string{"TIME", "VAR", "VARIABLE", "CATALOG"}, second.key) {
		return nil, false, nil
	}
	origin := Origin{Span: span}
	rest := strings.TrimRight(span.Text[second.start:span.End], "; \t\r\n")
	key, rest := cutKey(rest)
	value, assigns := strings.CutPrefix(rest, "=")
	switch {
	case verb.key == "RESET" && rest == "":
		return &Reset{Origin: origin, Key: key}, true, nil
	case verb.key == "RESET":
		return nil, true, sqlerr.InvalidResetCommandFormat.New("expected RESET or RESET key").At(span)
	case rest == "" || key == "" && rest == "-v":
		return &ShowSettings{Origin: origin, Key: key, Verbose: rest != ""}, true, nil
	case assigns && key != "":
		value = strings.TrimSpace(value)
		if name, after, ok := cutQuotedName(value); ok && after == "" {
			value = name
		}
		return &Set{Origin: origin, Key: key, Value: value}, true, nil
	}
	return nil, true, sqlerr.InvalidSetSyntax.New(
		"expected SET, SET key or SET key=value; put a key with special characters in backticks").At(span)
}

func cutKey(text string) (key, rest string) {
	key, rest, ok := cutQuotedName(text)
	if !ok {
		n := 0
		for n < len(text) && (text[n] == '.' || text[n] == ':' || wordLength(text[n:n+1]) > 0) {
			n++
		}
		key = text[:n]
		rest = text[n:]
	}
	return key, strings.TrimSpace(rest)
}

func cutQuotedName(text string) (name, rest string, ok bool) {
	if !strings.HasPrefix(text, "`") {
		return "", text, false
	}
	kind, n := scanQuoted(quotedToken, text, 0)
	if kind != quotedToken {
		return "", text, false
	}
	return unquoteName(text[:n]), text[n:], true
}

// maxZoneOffset is the largest offset from UTC that Java allows.
const maxZoneOffset = 18 * time.Hour

// timeZone parses what follows SET TIME ZONE.
func (p *parser) timeZone() string {
	start := p.pos
	if p.accept("LOCAL") {
		return ""
	}
	if !p.accept("INTERVAL") {
		zone := p.stringValue()
		if zone == "" {
			p.fail(sqlerr.InvalidConfValueTimeZone.New("the time zone is empty").At(p.since(start)))
		}
		return zone
	}
	offset, ok := zoneOffset(p.interval(start))
	if !ok || offset.Abs() > maxZoneOffset || offset%time.Second != 0 {
		p.fail(sqlerr.InvalidIntervalFormatTimezoneIntervalOutOfRange.New(
			"a time zone's offset must be whole seconds, and at most 18 hours either way").At(p.since(start)))
	}
	sign := "+"
	seconds := int(offset.Abs() / time.Second)
	if offset < 0 {
		sign = "-"
	}
	return strings.TrimSuffix(fmt.Sprintf("%s%02d:%02d:%02d", sign, seconds/3600, seconds/60%60, seconds%60), ":00")
}

func zoneOffset(interval Expr) (time.Duration, bool) {
	switch e := interval.(type) {
	case *Literal:
		offset := time.Duration(e.Value.Int) * time.Microsecond
		return offset, e.Type.Kind == types.DayTimeInterval && offset.Microseconds() == e.Value.Int
	case *TypedLiteral:
		text := strings.Replace(e.Text, ":", "h", 1)
		unit := "m"
		if e.Type.To == types.Second {
			text = strings.Replace(text, ":", "m", 1)
			unit = "s"
		}
		offset, err := time.ParseDuration(text + unit)
		return offset, err == nil && e.Type.From == types.Hour
	}
	return 0, false
}
