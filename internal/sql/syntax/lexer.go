package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	quotedToken // a name in backticks
	stringToken
	numberToken
	symbolToken
	unclosedToken // a quote or comment that runs to the end of the text
)

type token struct {
	kind       tokenKind
	start, end int
	key        string // a word in upper case, or a symbol; "" for any other kind
	closer     int    // for "(", the index of its ")", or of the end
}

// A lexer finds tokens. It never fails, so that a script can be split whatever its statements hold.
type lexer struct {
	text   string
	pos    int
	inHint bool
}

func newLexer(span sqlerr.Span) *lexer { return &lexer{text: span.Text[:span.End], pos: span.Start} }

func (l *lexer) next() token {
	closed := l.skipBlank()
	start := l.pos
	if !closed {
		l.pos = len(l.text)
		return token{kind: unclosedToken, start: start, end: l.pos}
	}
	kind, length := l.scan(l.text[start:])
	l.pos += length
	t := token{kind: kind, start: start, end: l.pos}
	if kind == wordToken || kind == symbolToken {
		t.key = strings.ToUpper(l.text[start:l.pos])
	}
	return t
}

// skipBlank passes spaces and comments. It stops at a comment that has no end, and returns false.
func (l *lexer) skipBlank() bool {
	for l.pos < len(l.text) {
		rest := l.text[l.pos:]
		r, length := utf8.DecodeRuneInString(rest)
		switch {
		case unicode.IsSpace(r) || r == '\uFEFF':
		case strings.HasPrefix(rest, "--"):
			length = lineCommentLength(rest)
		case strings.HasPrefix(rest, "/*") && !strings.HasPrefix(rest, "/*+"):
			length = blockCommentLength(rest)
			if length == 0 {
				return false
			}
		default:
			return true
		}
		l.pos += length
	}
	return true
}

func (l *lexer) scan(rest string) (tokenKind, int) {
	switch {
	case rest == "":
		return endToken, 0
	case rest[0] == '`':
		return scanQuoted(quotedToken, rest, 0)
	case isQuote(rest[0]):
		return scanQuoted(stringToken, rest, 0)
	case len(rest) > 1 && rest[0]|0x20 == 'r' && isQuote(rest[1]):
		return scanQuoted(stringToken, rest, 1)
	case strings.HasPrefix(rest, "/*+"):
		l.inHint = true
		return symbolToken, 3
	case l.inHint && strings.HasPrefix(rest, "*/"):
		l.inHint = false
		return symbolToken, 2
	}
	if n := numberLength(rest); n > 0 {
		return numberToken, n
	}
	if n := wordLength(rest); n > 0 {
		return wordToken, n
	}
	return symbolToken, symbolLength(rest)
}

func isQuote(c byte) bool { return c == '\'' || c == '"' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// scanQuoted measures a string or name whose quote is at text[open]. Only a raw string has a prefix.
func scanQuoted(kind tokenKind, text string, open int) (tokenKind, int) {
	quote := text[open]
	raw := open > 0
	for i := open + 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && kind == stringToken && !raw:
			i++
		case text[i] != quote:
		case !raw && i+1 < len(text) && text[i+1] == quote:
			i++
		default:
			return kind, i + 1
		}
	}
	return unclosedToken, len(text)
}

// lineCommentLength measures up to the first line end that no backslash continues.
func lineCommentLength(text string) int {
	for i := 2; i < len(text); i++ {
		if text[i] == '\r' || text[i] == '\n' && text[i-1] != '\\' {
			return i
		}
	}
	return len(text)
}

// blockCommentLength measures a comment with those nested in it, or returns 0 if it has no end.
func blockCommentLength(text string) int {
	depth := 0
	for i := 0; i+1 < len(text); i++ {
		switch {
		case text[i:i+2] == "/*" && !strings.HasPrefix(text[i:], "/*+"):
			depth++
			i++
		case text[i:i+2] == "*/":
			i++
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// numberLength measures a number with its suffix. It returns 0 for a name such as 1st.
func numberLength(text string) int {
	n := skipDigits(text, 0)
	whole := true
	if n < len(text) && text[n] == '.' {
		n = skipDigits(text, n+1)
		whole = false
	}
	if n == 0 || text[:n] == "." {
		return 0
	}
	if n+1 < len(text) && text[n]|0x20 == 'e' {
		digits := n + 1
		if text[digits] == '+' || text[digits] == '-' {
			digits++
		}
		if end := skipDigits(text, digits); end > digits {
			n = end
			whole = false
		}
	}
	end := n + wordLength(text[n:])
	switch strings.ToUpper(text[n:end]) {
	case "", "D", "F", "BD":
		return end
	case "L", "S", "Y":
		if whole {
			return end
		}
	}
	return 0
}

func skipDigits(text string, i int) int {
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return i
}

func wordLength(text string) int {
	for i, r := range text {
		if r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return i
		}
	}
	return len(text)
}

func symbolLength(text string) int {
	for n := min(3, len(text)); n > 1; n-- {
		switch text[:n] {
		case "<=>", ">>>", "<=", ">=", "<>", "!=", "==", "!<", "!>", "<<", ">>", "||", "|>", "::", "->", "=>":
			return n
		}
	}
	_, n := utf8.DecodeRuneInString(text)
	return n
}

// tokenize returns the tokens of a statement, the last of which is an endToken.
func tokenize(span sqlerr.Span) ([]token, error) {
	var tokens []token
	var open []int
	for l := newLexer(span); ; {
		t := l.next()
		at := sqlerr.Span{Text: span.Text, Start: t.start, End: t.end}
		switch {
		case t.kind == unclosedToken && span.Text[t.start] == '/':
			return nil, sqlerr.UnclosedBracketedComment.New("this comment has no closing */").At(at)
		case t.kind == unclosedToken:
			return nil, syntaxError(at, "this quote is never closed")
		case t.kind == endToken:
			for _, i := range open {
				tokens[i].closer = len(tokens)
			}
			return append(tokens, t), nil
		case t.key == "(":
			open = append(open, len(tokens))
			if len(open) > MaxDepth {
				return nil, tooDeep(at)
			}
		case t.key == ")" && len(open) > 0:
			tokens[open[len(open)-1]].closer = len(tokens)
			open = open[:len(open)-1]
		}
		tokens = append(tokens, t)
	}
}
