package syntax

import (
	"iter"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// Split returns the statements of a script, without their semicolons or the comments around them.
// It does not check them. A quote that is never closed makes the rest of the script one statement.
func Split(script string) []sqlerr.Span {
	statements, _ := split(script)
	return statements
}

// Complete reports whether the text ends in a semicolon that is outside quotes and comments.
func Complete(text string) bool {
	_, terminated := split(text)
	return terminated
}

func split(script string) (statements []sqlerr.Span, terminated bool) {
	l := &lexer{text: script}
	for t := l.next(); t.kind != endToken; t = l.next() {
		if t.key != ";" {
			statement := sqlerr.Span{Text: script, Start: t.start}
			statement.End, t = l.finishStatement(t)
			statements = append(statements, statement)
		}
		terminated = t.key == ";"
	}
	return statements, terminated
}

// finishStatement reads on from a statement's first token to the token after it, and returns where it ends.
func (l *lexer) finishStatement(first token) (end int, after token) {
	l.inHint = false
	end = first.end
	raw := first.key == "SET"
	for after = l.next(); after.kind != endToken && after.key != ";"; after = l.next() {
		end = after.end
		if raw && strings.HasPrefix(after.key, "=") {
			l.pos += rawValueLength(l.text[l.pos:])
			end = l.pos
			raw = false
		}
	}
	return end, after
}

// rawValueLength measures the value of a SET on its first line, where /* may be part of a path and
// an apostrophe part of a word. Only a value that begins with a quote can hold a semicolon.
func rawValueLength(text string) int {
	if value := strings.TrimLeft(text, " \t"); value == "" || isQuote(value[0]) || value[0] == '`' {
		return 0
	}
	if end := strings.IndexAny(text, ";\n"); end >= 0 {
		text = text[:end]
	}
	text, _, _ = strings.Cut(text, " -- ")
	return len(strings.TrimRight(text, " \t\r"))
}

// Tokens yields the text of each token of a script's statements, which need not be valid. It leaves comments out.
func Tokens(script string) iter.Seq[string] {
	return func(yield func(string) bool) {
		// The value of a SET is not made of tokens, so a comment that seems to start there must end with it.
		for _, statement := range Split(script) {
			l := newLexer(statement)
			for t := l.next(); t.kind != endToken; t = l.next() {
				if !yield(script[t.start:t.end]) {
					return
				}
			}
		}
	}
}
