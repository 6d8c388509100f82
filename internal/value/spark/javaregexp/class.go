package javaregexp

import (
	"cmp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// A charSet is ranges of characters, in order and apart.
type charSet []charRange

type charRange struct{ low, high rune }

// setOf returns the set whose ranges are the pairs of characters in bounds.
func setOf(bounds string) charSet {
	var set charSet
	for pair := range slices.Chunk([]rune(bounds), 2) {
		set = append(set, charRange{pair[0], pair[1]})
	}
	return set.normalized()
}

// normalized sorts and merges any ranges, in place.
func (s charSet) normalized() charSet {
	slices.SortFunc(s, func(a, b charRange) int { return cmp.Compare(a.low, b.low) })
	merged := s[:0]
	for _, r := range s {
		if last := len(merged) - 1; last >= 0 && r.low <= merged[last].high+1 {
			merged[last].high = max(merged[last].high, r.high)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

func (s charSet) negated() charSet {
	var out charSet
	var next rune
	for _, r := range s {
		if next < r.low {
			out = append(out, charRange{next, r.low - 1})
		}
		next = r.high + 1
	}
	if next <= unicode.MaxRune {
		out = append(out, charRange{next, unicode.MaxRune})
	}
	return out
}

func (s charSet) intersect(t charSet) charSet {
	return append(s.negated(), t.negated()...).normalized().negated()
}

func (s charSet) has(c rune) bool {
	return slices.ContainsFunc(s, func(r charRange) bool { return r.low <= c && c <= r.high })
}

func (s charSet) node() *syntax.Regexp {
	node := &syntax.Regexp{Op: syntax.OpCharClass}
	for _, r := range s {
		node.Rune = append(node.Rune, r.low, r.high)
	}
	return node
}

// lastCased is the last character that has another case.
const lastCased = 0x1e943

// folded adds the other cases of a set's characters under (?i): of ASCII alone, unless there is also (?u).
func (p *parser) folded(set charSet) charSet {
	if p.flags&ignoreCase == 0 {
		return set
	}
	last := rune(unicode.MaxASCII)
	if p.flags&unicodeCase != 0 {
		last = lastCased
	}
	out := slices.Clone(set)
	for _, r := range set {
		p.charge(int(max(min(r.high, last)-r.low, 0)) / 64)
		for c := r.low; c <= min(r.high, last); c++ {
			for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
				if other <= last {
					out = append(out, charRange{other, other})
				}
			}
		}
	}
	return out.normalized()
}

// class reads what follows a [.
func (p *parser) class() charSet {
	defer p.nest()()
	negate := p.take("^")
	set := p.classUnion(true)
	for p.take("&&") {
		if strings.HasPrefix(p.rest, "]") || strings.HasPrefix(p.rest, "&") {
			p.unsupported("&& without a class on each side")
		}
		set = set.intersect(p.classUnion(false))
	}
	if !p.take("]") {
		p.invalid("a [ is not closed")
	}
	if negate {
		return set.negated()
	}
	return set
}

// classUnion reads up to a ] or a &&. A ] that is first in its class is a character.
func (p *parser) classUnion(first bool) charSet {
	var set charSet
	for p.skip(); p.rest != ""; p.skip() {
		if !p.quoting && (p.rest[0] == ']' && !first || strings.HasPrefix(p.rest, "&&")) {
			if first {
				p.unsupported("&& without a class on each side")
			}
			break
		}
		set = append(set, p.classItem()...)
		first = false
	}
	return set.normalized()
}

func (p *parser) classItem() charSet {
	if p.take("[") {
		return p.class()
	}
	before := p.rest
	if p.take(`\`) {
		if set, ok := p.escapedSet(); ok {
			return set
		}
		p.rest = before
	}
	low := p.classRune()
	high := low
	p.skip()
	if !strings.HasPrefix(p.rest, "-]") && !strings.HasPrefix(p.rest, "-[") && p.take("-") {
		p.skip()
		high = p.classRune()
		if high < low {
			p.invalid("a range of characters is backwards")
		}
	}
	return p.folded(charSet{{low, high}})
}

func (p *parser) classRune() rune {
	if p.take(`\`) {
		return p.escapedRune()
	}
	return p.nextRune()
}

// escapedSet reads what follows a backslash, if that stands for a set.
func (p *parser) escapedSet() (charSet, bool) {
	if p.rest == "" {
		return nil, false
	}
	letter := p.rest[0]
	after := p.rest[1:]
	var set charSet
	switch letter {
	case 'd', 'D':
		set = posixClass("Digit")
	case 's', 'S':
		set = posixClass("Space")
	case 'w', 'W':
		set = setOf("azAZ09__")
	case 'h', 'H':
		set = setOf("  \t\t\u00a0\u00a0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000")
	case 'v', 'V':
		set = setOf("\n\r\u0085\u0085\u2028\u2029")
	case 'p', 'P':
		p.rest = after
		set = p.property()
		p.charge(len(set) / 4)
		after = p.rest
	default:
		return nil, false
	}
	p.rest = after
	if letter < 'a' {
		return set.negated(), true
	}
	return set, true
}

func (p *parser) property() charSet {
	name := string(p.nextRune())
	if name == "{" {
		var closed bool
		name, p.rest, closed = strings.Cut(p.rest, "}")
		if !closed {
			p.invalid(`a \p{ is not closed`)
		}
	}
	if p.flags&ignoreCase != 0 {
		switch strings.TrimPrefix(name, "Is") {
		case "Lu", "Ll", "Lt":
			return tableSet(unicode.Lu, unicode.Ll, unicode.Lt)
		}
		if name == "Lower" || name == "Upper" {
			name = "Alpha"
		}
	}
	if set := posixClass(name); set != nil {
		return set
	}
	if table := unicode.Categories[strings.TrimPrefix(name, "Is")]; table != nil {
		return tableSet(table)
	}
	if script, ok := strings.CutPrefix(name, "Is"); ok && unicode.Scripts[script] != nil {
		return tableSet(unicode.Scripts[script])
	}
	if name == "IsAlphabetic" {
		return tableSet(unicode.L, unicode.Nl, unicode.Other_Alphabetic)
	}
	p.unsupported(`\p{` + name + "}")
	return nil
}

// posixClass returns a class of ASCII characters, or nil if there is none of that name.
func posixClass(name string) charSet {
	return setOf(map[string]string{
		"Lower": "az", "Upper": "AZ", "ASCII": "\x00\x7f", "Alpha": "azAZ", "Digit": "09", "Alnum": "azAZ09",
		"Punct": "!/:@[`{~", "Graph": "!~", "Print": " ~", "Blank": "  \t\t", "Cntrl": "\x00\x1f\x7f\x7f",
		"XDigit": "09afAF", "Space": "  \t\r",
	}[name])
}

func tableSet(tables ...*unicode.RangeTable) charSet {
	var set charSet
	add := func(low, high, stride rune) {
		if stride == 1 {
			set = append(set, charRange{low, high})
			return
		}
		for c := low; c <= high; c += stride {
			set = append(set, charRange{c, c})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return set.normalized()
}

// escapedRune reads what follows a backslash, which must stand for one character.
func (p *parser) escapedRune() rune {
	c := p.nextRune()
	if i := strings.IndexRune("tnrfae", c); i >= 0 {
		return rune("\t\n\r\f\a\x1b"[i])
	}
	switch {
	case c == '0':
		return p.octal()
	case c == 'c':
		return p.nextRune() ^ 64
	case c == 'u':
		return p.utf16Escape()
	case c == 'x' && p.take("{"):
		code := p.hex(strings.IndexByte(p.rest, '}'))
		p.take("}")
		return code
	case c == 'x':
		return p.hex(2)
	case c == 'k' || '1' <= c && c <= '9':
		p.unsupported("a back reference")
	case strings.ContainsRune("GRXN", c):
		p.unsupported(`\` + string(c))
	case c <= unicode.MaxASCII && unicode.IsLetter(c):
		p.invalid(`\` + string(c) + " means nothing here")
	}
	return c
}

func (p *parser) octal() rune {
	var code rune
	digits := 0
	for ; digits < min(3, len(p.rest)) && p.rest[digits]-'0' < 8 && code < 0o40; digits++ {
		code = code*8 + rune(p.rest[digits]-'0')
	}
	p.rest = p.rest[digits:]
	if digits == 0 {
		p.invalid(`\0 needs octal digits`)
	}
	return code
}

func (p *parser) hex(digits int) rune {
	if digits >= 0 && digits <= len(p.rest) {
		if code, err := strconv.ParseUint(p.rest[:digits], 16, 32); err == nil && code <= unicode.MaxRune {
			p.rest = p.rest[digits:]
			return rune(code)
		}
	}
	p.invalid("an escape lacks the hexadecimal digits of a character")
	return 0
}

// utf16Escape reads what follows \u, and a second escape if the two are a surrogate pair.
func (p *parser) utf16Escape() rune {
	code := p.hex(4)
	before := p.rest
	if utf16.IsSurrogate(code) && p.take(`\u`) {
		if pair := utf16.DecodeRune(code, p.hex(4)); pair != unicode.ReplacementChar || p.err != nil {
			return pair
		}
		p.rest = before
	}
	return code
}
