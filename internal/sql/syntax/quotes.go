package syntax

import (
	"strconv"
	"strings"
	"unicode/utf16"
)

// unquoteName returns the name that a token in backticks spells.
func unquoteName(text string) string { return strings.ReplaceAll(text[1:len(text)-1], "``", "`") }

// unquoteString returns the value of a string token.
func unquoteString(text string) string {
	if !isQuote(text[0]) {
		return text[2 : len(text)-1]
	}
	quote := text[0]
	body := text[1 : len(text)-1]
	var value strings.Builder
	for i := 0; i < len(body); i++ {
		switch body[i] {
		case '\\':
			decoded, length := unescape(body[i+1:])
			value.WriteString(decoded)
			i += length
		case quote:
			value.WriteByte(quote)
			i++
		default:
			value.WriteByte(body[i])
		}
	}
	return value.String()
}

// unescape decodes what follows a backslash, and says how many bytes that was.
func unescape(text string) (string, int) {
	if r, ok := codePoint(text, "u", 4, 16); ok {
		if low, ok := codePoint(text[5:], `\u`, 4, 16); ok && 0xD800 <= r && r < 0xDC00 && 0xDC00 <= low && low < 0xE000 {
			return string(utf16.DecodeRune(r, low)), 11
		}
		if utf16.IsSurrogate(r) {
			return "?", 5 // as Java encodes half a pair
		}
		return string(r), 5
	}
	if r, ok := codePoint(text, "U", 8, 16); ok {
		return string(r), 9
	}
	if r, ok := codePoint(text, "", 3, 8); ok && r < 0o200 {
		return string(r), 3
	}
	if i := strings.IndexByte("0bnrtZ", text[0]); i >= 0 {
		return "\x00\b\n\r\t\x1a"[i : i+1], 1
	}
	if text[0] == '%' || text[0] == '_' { // LIKE needs to see these backslashes.
		return `\` + text[:1], 1
	}
	return text[:1], 1
}

func codePoint(text, prefix string, digits, base int) (rune, bool) {
	text, ok := strings.CutPrefix(text, prefix)
	if !ok || len(text) < digits {
		return 0, false
	}
	n, err := strconv.ParseUint(text[:digits], base, 31)
	return rune(n), err == nil
}
