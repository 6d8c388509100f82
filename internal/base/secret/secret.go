// Package secret keeps credentials out of what is shown.
package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Likely reports whether a setting's key or value suggests a secret. It covers Spark's default redaction patterns.
func Likely(text string) bool {
	lower := strings.ToLower(text)
	words := []string{
		"secret", "password", "passwd", "token", "credential", "url", "accesskey", "access.key", "access-key",
		"access_key", "account.key", "apikey", "api.key", "api_key", "private.key", "private_key", "encryption.key",
		"header",
	}
	isInText := func(word string) bool { return strings.Contains(lower, word) }
	return slices.ContainsFunc(words, isInText) || MaskURLs(text) != text
}

// userInfo finds what comes before a URL's host. People paste keys there unescaped, so a password may hold slashes.
var userInfo = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("://([^\\s'\"`/]*:[^\\s'\"`]*|[^\\s'\"`/]+)@")
})

// MaskURLs puts stars for the user names and passwords of URLs. Every byte keeps its offset.
func MaskURLs(text string) string {
	if !strings.Contains(text, "@") || !strings.Contains(text, "://") {
		return text
	}
	masked := []byte(text)
	for _, match := range userInfo().FindAllStringSubmatchIndex(text, -1) {
		star(masked[match[2]:match[3]])
	}
	return string(masked)
}

// assignment finds a setting's key and its value, in a SET statement or a list of options.
var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b((?:spark|fs)\.[\w.-]+)['"` + "`" + `]?[\s=]+('[^']*'|"[^"]*"|[^;\n]*)`)
})

// Mask is MaskURLs that also hides the values that SQL text gives to secret settings.
func Mask(text string) string {
	masked := []byte(MaskURLs(text))
	for at := 0; ; {
		match := assignment().FindStringSubmatchIndex(text[at:])
		if match == nil {
			return string(masked)
		}
		if Likely(text[at+match[2] : at+match[3]]) {
			star(masked[at+match[4] : at+match[5]])
		}
		at += match[3] // An unquoted value runs on over any other key of its line.
	}
}

// labelled finds a value after a word that names a secret:
// in a connection string, a link, a header or a list of options.
var labelled = sync.OnceValue(func() *regexp.Regexp {
	const label = `(?:password|passwd|pwd|secret|token|credentials?|signature|\bsig|` +
		`(?:access|account|api|private|secret)[._-]?key)`
	return regexp.MustCompile(`(?i)` + label + `['"]?\s*(?:=>?|:|->|\s)\s*('[^']*'?|"[^"]*"?)|` +
		label + `(?:=|: ?| -> )([^\s,;&'")\]]+)|\b(?:bearer|authorization: basic) ([\w.~+/=-]{8,})`)
})

// MaskProse is Mask for text that is only shown, such as a job's description or a failure. It also hides
// whatever follows a word like password.
func MaskProse(text string) string {
	if !mayHoldSecret(strings.ToLower(text)) {
		return MaskURLs(text)
	}
	masked := []byte(Mask(text))
	for _, match := range labelled().FindAllStringSubmatchIndex(text, -1) {
		for group := 2; group < len(match); group += 2 {
			if match[group] >= 0 {
				star(masked[match[group]:match[group+1]])
			}
		}
	}
	return string(masked)
}

// mayHoldSecret spares most of a plan's text, where such words are parts of column names, the regular expressions.
func mayHoldSecret(lower string) bool {
	endings := [...]string{
		"password", "passwd", "pwd", "secret", "token", "credential", "credentials", "signature", "sig", "key",
		"bearer", "authorization",
	}
	for _, end := range endings {
		for _, rest, found := strings.Cut(lower, end); found && rest != ""; _, rest, found = strings.Cut(rest, end) {
			if strings.IndexByte("=:-'\" \t\r\n", rest[0]) >= 0 {
				return true
			}
		}
	}
	return strings.Contains(lower, "spark.") || strings.Contains(lower, "fs.")
}

func star(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = '*'
		}
	}
}

// Hider returns MaskURLs that also hides the known secrets. One of only a few bytes is left, as it
// would be found within other words.
func Hider(secrets []string) func(string) string {
	const shortest = 6
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(s string) bool { return len(s) < shortest })
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // One may hold another.
	return func(text string) string {
		for _, s := range secrets {
			text = strings.ReplaceAll(text, s, "*********")
		}
		return MaskURLs(text)
	}
}
