package plantext

import "strings"

// An Attribute is a column as a plan prints it, such as order_id#12L.
type Attribute struct {
	Name       string // the word before the #, which is only the end of a name that has spaces
	ID         string // the digits after it
	Start, End int    // in the text
}

// Attributes returns those in a plan's text, in order.
func Attributes(text string) (attributes []Attribute) {
	done := 0 // where the last one ended
	for hash := range len(text) {
		if text[hash] != '#' {
			continue
		}
		start := hash
		end := hash + 1
		for start > done && isWordByte(text[start-1]) {
			start--
		}
		for end < len(text) && text[end]-'0' <= 9 {
			end++
		}
		if end == hash+1 {
			continue
		}
		done = end
		if end < len(text) && text[end] == 'L' { // Spark marks a BIGINT so.
			done++
		}
		attributes = append(attributes, Attribute{text[start:hash], text[hash+1 : end], start, done})
	}
	return attributes
}

// CutAttribute returns the name and the ID of a text that is one attribute.
func CutAttribute(text string) (name, id string) {
	at := strings.LastIndexByte(text, '#')
	return text[:max(at, 0)], strings.TrimSuffix(text[at+1:], "L")
}

func isWordByte(c byte) bool { return c == '_' || c-'0' <= 9 || (c|0x20)-'a' < 26 || c >= 0x80 }
