package profile

import "strings"

// The events of an operator that reads a shuffle whose skewed partitions Spark has split.
const (
	SkewedPartitions = "skewed partitions"
	SkewPieces       = "pieces that they were split into"
)

// SplitList cuts a plan's text at the commas outside all brackets.
func SplitList(text string) (items []string) {
	depth, start := 0, 0
	for i := range len(text) {
		switch text[i] {
		case '(', '[':
			depth++
		case ')', ']':
			depth = max(depth-1, 0)
		case ',':
			if depth == 0 {
				items, start = append(items, strings.TrimSpace(text[start:i])), i+1
			}
		}
	}
	if last := strings.TrimSpace(text[start:]); last != "" {
		items = append(items, last)
	}
	return items
}

// An Attribute is a column as a plan prints it, such as order_id#12L.
type Attribute struct {
	Name       string // the word before the #, which is only the end of a name that has spaces
	ID         string // the digits after it
	Start, End int    // in the text
}

// Attributes returns those in a plan's text, in order.
func Attributes(text string) (attributes []Attribute) {
	for hash, done := 0, 0; hash < len(text); hash++ {
		if text[hash] != '#' {
			continue
		}
		start, end := hash, hash+1
		for start > done && isWordByte(text[start-1]) {
			start--
		}
		for end < len(text) && text[end]-'0' <= 9 {
			end++
		}
		if end == hash+1 {
			continue
		}
		if done = end; end < len(text) && text[end] == 'L' {
			done++
		}
		attributes = append(attributes, Attribute{Name: text[start:hash], ID: text[hash+1 : end], Start: start, End: done})
	}
	return attributes
}

func isWordByte(c byte) bool { return c == '_' || c-'0' <= 9 || (c|0x20)-'a' < 26 || c >= 0x80 }
