package doctor

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/dovetail/dovetail/internal/doctor/plantext"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Names in a fix are always quoted, since which words are reserved depends on the version and the settings.

// isUnsafe reports whether a character must stay out of pasted code. Spark replaces ${name} even within quotes.
func isUnsafe(r rune) bool { return !unicode.IsPrint(r) || r == '{' || r == unicode.ReplacementChar }

// nameParts cuts a table's name at the dots outside backticks, and unquotes the parts.
func nameParts(name string) []string {
	parts := []string{""}
	quoted := false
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
	return regexp.MustCompile(`^(?:[()]|, |NOT | (?:AND|OR|[-+*/%=<>]|<=|>=|<=>) ` +
		`| as (?:(?:tiny|small|big)?int|float|double|string|date|timestamp|boolean|decimal\(\d+,\d+\))` +
		`|(?:cast|isnull|isnotnull|coalesce|abs|lower|upper|length|substring|year|month` +
		`|floor|FLOOR|ceil|CEIL|date_add|date_sub|datediff)\(` +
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
	for _, a := range plantext.Attributes(text) {
		c, known := columns[a.ID]
		before, isNamed := strings.CutSuffix(text[done:a.Start+len(a.Name)], c.name)
		if !known || !isNamed || c.name == "" || !isPlain(before) || strings.ContainsFunc(c.name, isUnsafe) {
			return "", false
		}
		sql.WriteString(before + aliases[c.side] + "." + types.Quote(c.name))
		done = a.End
	}
	sql.WriteString(text[done:])
	isBalanced := plantext.ArgumentOf("("+text+")", "") == text
	hasEmptyString := strings.Contains(text, " )") || strings.Contains(text, "( ") || strings.Contains(text, "(,")
	return sql.String(), done > 0 && isPlain(text[done:]) && !hasEmptyString && isBalanced
}

// sideOf returns the side that all of an expression's columns come from, or -1.
func sideOf(text string, columns map[string]column) int {
	side := -1
	for _, a := range plantext.Attributes(text) {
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
	name, id := plantext.CutAttribute(text)
	c, known := columns[id]
	return c, known && c.name == name
}
