// Package plantext takes apart the expressions in a printed plan, Spark's or ours:
//
//	((cast(id#1 as bigint) = order_id#12L) AND (city#3 = Oslo))
//
// They are almost SQL, but a column has a number and a string has no quotes. So a string can hold any bracket
// or operator, and no grammar describes the text. These functions cut it at what is outside all brackets, and a
// caller that would act on a piece must first check that it understands all of it.
package plantext

import (
	"slices"
	"strings"
)

// nesting is how a character changes the depth in brackets.
func nesting(c byte) int {
	switch c {
	case '(', '[':
		return 1
	case ')', ']':
		return -1
	}
	return 0
}

// Cut is strings.Cut for the first separator that is outside all brackets.
func Cut(text, separator string) (before, after string, found bool) {
	depth := 0
	for i := range len(text) {
		if depth == 0 && strings.HasPrefix(text[i:], separator) {
			return text[:i], text[i+len(separator):], true
		}
		depth = max(depth+nesting(text[i]), 0) // A string may close what nothing opened.
	}
	return text, "", false
}

// Split is strings.Split for the separators that are outside all brackets.
func Split(text, separator string) (parts []string) {
	for found := true; found; {
		var part string
		part, text, found = Cut(text, separator)
		parts = append(parts, part)
	}
	return parts
}

// List returns the items between commas, without the spaces around them.
func List(text string) []string {
	items := Split(text, ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	if last := len(items) - 1; items[last] == "" {
		return items[:last]
	}
	return items
}

// Enclosed returns what is within the bracket that a text starts with, and what follows it.
func Enclosed(text string) (inside, rest string, ok bool) {
	if text == "" || nesting(text[0]) <= 0 {
		return "", "", false
	}
	depth := 0
	for i := range len(text) {
		depth += nesting(text[i])
		if depth == 0 {
			return text[1:i], text[i+1:], true
		}
	}
	return "", "", false
}

// ArgumentOf returns what is in the brackets if the whole text is one call of the function, or "".
func ArgumentOf(text, function string) string {
	if !strings.HasPrefix(text, function+"(") {
		return ""
	}
	inside, rest, _ := Enclosed(text[len(function):])
	if rest != "" {
		return ""
	}
	return inside
}

// CutOperator is Cut for an expression that may itself be in brackets.
func CutOperator(text, operator string) (left, right string, found bool) {
	if inside := ArgumentOf(text, ""); inside != "" {
		text = inside
	}
	left, right, found = Cut(text, operator)
	if !found {
		return "", "", false
	}
	return left, right, true
}

// Operands returns the terms that a chain of one operator joins.
func Operands(text, operator string) []string {
	if left, right, found := CutOperator(text, operator); found {
		return slices.Concat(Operands(left, operator), Operands(right, operator))
	}
	return []string{text}
}

// CutCast returns the operand and the type of a cast. Any other expression is its own operand.
func CutCast(text string) (operand, typeName string) {
	inside := ArgumentOf(text, "cast") + ArgumentOf(text, "ansi_cast")
	at := strings.LastIndex(inside, " as ")
	if at < 0 {
		return text, ""
	}
	return inside[:at], strings.ToLower(inside[at+len(" as "):])
}

// Unnormalized takes from a key the calls that make all NaNs and zeros equal.
func Unnormalized(key string) string {
	for _, function := range []string{"knownfloatingpointnormalized", "normalizenanandzero"} {
		if inside := ArgumentOf(key, function); inside != "" {
			key = inside
		}
	}
	return key
}
