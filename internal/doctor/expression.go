package doctor

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A plan prints expressions almost as SQL, but its columns have numbers and its strings have no quotes.

// quoteName always quotes, since which words are reserved depends on the version and the settings.
func quoteName(name string) string { return types.Quote(name) }

// isUnsafe reports whether a character has no place in pasted code. Spark replaces ${name} even within quotes.
func isUnsafe(r rune) bool { return !unicode.IsPrint(r) || r == '{' || r == unicode.ReplacementChar }

// nameParts cuts a table's name at the dots outside backticks, and unquotes the parts.
func nameParts(name string) []string {
	parts, quoted := []string{""}, false
	for i := 0; i < len(name); i++ {
		switch {
		case quoted && strings.HasPrefix(name[i:], "``"):
			parts[len(parts)-1] += "`"
			i++
		case name[i] == '`' && (quoted || parts[len(parts)-1] == ""):
			quoted = !quoted
		case name[i] == '.' && !quoted:
			parts = append(parts, "")
		default:
			parts[len(parts)-1] += name[i : i+1]
		}
	}
	return parts
}

// plainToken matches what may stand between columns: a bracket, an operator between spaces, a number, a
// cast's type, or one of a few functions. A date such as 2020-01-01 or a word is none of those.
var plainToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[()]|, |NOT | (?:AND|OR|[-+*/%=<>]|<=|>=|<=>) | as (?:(?:tiny|small|big)?int|float|double|string|date|timestamp|boolean|decimal\(\d+,\d+\))` +
		`|(?:cast|isnull|isnotnull|coalesce|abs|lower|upper|length|substring|year|month|floor|FLOOR|ceil|CEIL|date_add|date_sub|datediff)\(` +
		`|(?:0|[1-9]\d*)(?:\.\d+)?(?:\)|, | (?:AND|OR|[-+*/%=<>]|<=|>=|<=>) |$))`)
})

func isPlain(text string) bool {
	for text != "" {
		if len(text) > 1 && text[0] == '-' && text[1]-'0' <= 9 {
			text = text[1:]
		}
		n := len(plainToken().FindString(text))
		if n == 0 {
			return false
		}
		text = text[n:]
	}
	return true
}

// toSQL writes an expression over the aliases l and r, if all of it is understood.
func toSQL(text string, columns map[string]column) (string, bool) {
	var sql strings.Builder
	done := 0
	for _, a := range profile.Attributes(text) {
		c, known := columns[a.ID]
		before, isNamed := strings.CutSuffix(text[done:a.Start+len(a.Name)], c.name)
		if !known || !isNamed || c.name == "" || !isPlain(before) || strings.ContainsFunc(c.name, isUnsafe) {
			return "", false
		}
		sql.WriteString(before + aliases[c.side] + "." + quoteName(c.name))
		done = a.End
	}
	sql.WriteString(text[done:])
	hasEmptyString := strings.Contains(text, " )") || strings.Contains(text, "( ") || strings.Contains(text, "(,")
	return sql.String(), done > 0 && isPlain(text[done:]) && !hasEmptyString && closer("("+text+")", 0) == len(text)+1
}

// closer returns where the bracket that opens at a place is closed, or -1.
func closer(text string, open int) int {
	depth := 0
	for i := open; i < len(text); i++ {
		switch text[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

// argumentOf returns what is in the brackets if the whole text is one call of the function, or "".
func argumentOf(text, function string) string {
	if strings.HasPrefix(text, function+"(") && closer(text, len(function)) == len(text)-1 {
		return text[len(function)+1 : len(text)-1]
	}
	return ""
}

// unnormalized takes from a key the calls that make all NaNs and zeros equal.
func unnormalized(key string) string {
	for _, function := range []string{"knownfloatingpointnormalized", "normalizenanandzero"} {
		if inner := argumentOf(key, function); inner != "" {
			key = inner
		}
	}
	return key
}

// cutOperator cuts an expression, which may be in brackets, at an operator outside all others.
func cutOperator(text, operator string) (left, right string, found bool) {
	if inner := argumentOf(text, ""); inner != "" {
		text = inner
	}
	for i := 0; i < len(text); i++ {
		if strings.HasPrefix(text[i:], operator) {
			return text[:i], text[i+len(operator):], true
		}
		if text[i] == '(' {
			if i = closer(text, i); i < 0 {
				break
			}
		}
	}
	return "", "", false
}

// operands returns the terms that a chain of one operator joins.
func operands(text, operator string) []string {
	if left, right, found := cutOperator(text, operator); found {
		return slices.Concat(operands(left, operator), operands(right, operator))
	}
	return []string{text}
}

// sideOf returns the side that all of an expression's columns come from, or -1.
func sideOf(text string, columns map[string]column) int {
	side := -1
	for _, a := range profile.Attributes(text) {
		c, known := columns[a.ID]
		if !known || side >= 0 && c.side != side {
			return -1
		}
		side = c.side
	}
	return side
}

// columnOf returns the column that an expression consists of.
func columnOf(text string, columns map[string]column) (column, bool) {
	name, id := splitColumn(text)
	c, known := columns[id]
	return c, known && c.name == name
}
