// Package javauri takes a URI apart as java.net.URI does. That follows RFC 2396: unlike net/url it
// refuses blanks and other stray characters, decodes nothing, and finds no host in a name such as a_b.com.
package javauri

import (
	"net/netip"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Part is a piece of the text, which may be there and empty.
type Part struct {
	Text    string
	Present bool
}

// A URI is its parts. File is the path with the query.
type URI struct {
	Scheme, Authority, UserInfo, Host, Path, Query, File, Fragment Part
}

// The punctuation that each part may have besides the unreserved.
const (
	inUserInfo  = ";:&=+$,"
	inAuthority = inUserInfo + "@"
	inPath      = inAuthority + "/"
	inQuery     = inPath + "?[]"
)

// Parse reports whether the text is a URI, or a reference to one.
func Parse(text string) (u URI, ok bool) {
	text, u.Fragment.Text, u.Fragment.Present = strings.Cut(text, "#")
	if !allowed(u.Fragment.Text, inQuery) {
		return u, false
	}
	if end := strings.IndexAny(text, ":/?"); end >= 0 && text[end] == ':' {
		u.Scheme = Part{text[:end], true}
		text = text[end+1:]
		if end == 0 || !isLetter(u.Scheme.Text[0]) || !onlyAlphanumeric(u.Scheme.Text, "+-.") || text == "" {
			return u, false
		}
		if text[0] != '/' { // It is opaque, as mailto:a@b is.
			return u, allowed(text, inQuery)
		}
	}
	if rest, found := strings.CutPrefix(text, "//"); found {
		end := strings.IndexAny(rest, "/?")
		if end < 0 {
			end = len(rest)
		}
		if rest == "" && !u.Fragment.Present || end > 0 && !u.setAuthority(rest[:end]) {
			return u, false
		}
		text = rest[end:]
	}
	u.File = Part{text, true}
	u.Path.Present = true
	u.Path.Text, u.Query.Text, u.Query.Present = strings.Cut(text, "?")
	return u, allowed(u.Path.Text, inPath) && allowed(u.Query.Text, inQuery)
}

func (u *URI) setAuthority(text string) bool {
	u.Authority = Part{text, true}
	user, server, hasUser := strings.Cut(text, "@")
	if !hasUser {
		user = ""
		server = text
	}
	host := server
	port := ""
	if colon := strings.LastIndexByte(server, ':'); colon > strings.LastIndexByte(server, ']') {
		host = server[:colon]
		port = server[colon+1:]
	}
	if allowed(user, inUserInfo) && isHost(host) && (port == "" || isNumber(port, 31)) {
		u.UserInfo = Part{user, hasUser}
		u.Host = Part{host, true}
		return true
	}
	return allowed(text, inAuthority)
}

func isHost(host string) bool {
	if inside, found := strings.CutPrefix(host, "["); found {
		inside, found = strings.CutSuffix(inside, "]")
		address, err := netip.ParseAddr(inside)
		return found && err == nil && address.Is6()
	}
	labels := 0
	octets := 0
	last := ""
	for last = range strings.SplitSeq(strings.TrimSuffix(host, "."), ".") {
		if last == "" || !onlyAlphanumeric(last, "-") || last[0] == '-' || last[len(last)-1] == '-' {
			return false
		}
		labels++
		if !isLetter(last[0]) && isNumber(last, 8) {
			octets++
		}
	}
	return labels == 1 || isLetter(last[0]) || labels == 4 && octets == 4 && !strings.HasSuffix(host, ".")
}

func isNumber(text string, bits int) bool {
	_, err := strconv.ParseUint(text, 10, bits)
	return err == nil
}

func isLetter(c byte) bool       { return (c|0x20)-'a' < 26 }
func isAlphanumeric(c byte) bool { return isLetter(c) || c-'0' <= 9 }
func isHex(c byte) bool          { return (c|0x20)-'a' < 6 || c-'0' <= 9 }

func onlyAlphanumeric(text, punctuation string) bool {
	for i := range len(text) {
		if !isAlphanumeric(text[i]) && strings.IndexByte(punctuation, text[i]) < 0 {
			return false
		}
	}
	return true
}

// allowed reports whether the text is of unreserved characters, the punctuation,
// escapes, and visible characters beyond ASCII.
func allowed(text, punctuation string) bool {
	for i, r := range text {
		var ok bool
		switch {
		case r == '%':
			ok = i+2 < len(text) && isHex(text[i+1]) && isHex(text[i+2])
		case r >= utf8.RuneSelf:
			ok = !unicode.IsControl(r) && !unicode.Is(unicode.Z, r)
		default:
			ok = isAlphanumeric(text[i]) || strings.ContainsRune("_-!.~'()*", r) || strings.ContainsRune(punctuation, r)
		}
		if !ok {
			return false
		}
	}
	return true
}
