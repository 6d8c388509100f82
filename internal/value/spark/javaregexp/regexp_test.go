package javaregexp

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// marked returns the text with each match in angle brackets.
func marked(t *testing.T, pattern, text string) string {
	t.Helper()
	re, err := Compile(pattern)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	re.Reset(text)
	for copied := 0; ; {
		found, err := re.Find()
		if err != nil {
			t.Fatal(err)
		}
		if !found {
			return out.String() + text[copied:]
		}
		start, end := re.Span()
		out.WriteString(text[copied:start] + "<" + re.Group(0) + ">")
		copied = end
	}
}

func TestWhereJavaDiffersFromGo(t *testing.T) {
	for pattern, want := range map[string]string{
		`a*`:               "<aa><>b<>",
		`b$`:               "b\na<b>\r\n",
		`(?m)^\w`:          "<a>b\r<c>\u2028<d>",
		`.+`:               "<a>\r<b>",
		`\s`:               "a<\v>",
		`\bx`:              "éx <x>",
		`(?i)k|é`:          "<K>\u212aÉ<é>",
		`(?iu)é`:           "<É>",
		`[a-z&&[^d]]`:      "<c>d",
		`[[:alpha:]]`:      "<:>b<a>",
		`(?<=a|bc)x`:       "a<x>cxbc<x>",
		`(?<!a)x(?!y)`:     "ax<x>xy",
		`^0+(?!$)`:         "<00>0",
		`\Qa.\E+|\u0041`:   "<a..>ab<A>",
		"(?x) a b # c\n c": "<abc>",
	} {
		if got := marked(t, pattern, strings.NewReplacer("<", "", ">", "").Replace(want)); got != want {
			t.Errorf("%s gives %q, want %q", pattern, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for condition, patterns := range map[string][]string{
		"INVALID_PARAMETER_VALUE": {`(`, `)`, `[a`, `*a`, `a**`, `a{,2}`, `a{3,2}`, `[b-a]`, `\y`, `\`, `\x4`, `(?<a>)(?<a>)`, `(?P<a>)`},
		"UNSUPPORTED_FEATURE": {
			`(a)\1`, `a*+`, `(?>a)`, `(a*)*`, `(?=(a))`, `(?<=a*)`, `\R`, `(?U)a`, `\p{InGreek}`, `(a{1000}){1000}`, strings.Repeat("(", 300),
		},
	} {
		for _, pattern := range patterns {
			if _, err := Compile(pattern); sqlerr.Class(err) != condition {
				t.Errorf("%.20s gives %v, want %s", pattern, err, condition)
			}
		}
	}
}

func TestNestedChoicesAreTriedOnce(t *testing.T) {
	text := strings.Repeat("a", 50_000)
	if marked(t, `(a+|aa)+b`, text) != text {
		t.Error("there is no match")
	}
}

func TestTextPastTheLimit(t *testing.T) {
	re, _ := Compile(`.*x`)
	re.Reset(strings.Repeat("a", maxPending+1))
	if _, err := re.Find(); sqlerr.Class(err) != "UNSUPPORTED_FEATURE" {
		t.Errorf("got %v", err)
	}
}

func randomText(random *rand.Rand, most int, pieces ...string) string {
	var text strings.Builder
	for range random.IntN(most) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func TestFirstMatchAgreesWithGo(t *testing.T) {
	random, compared := rand.New(rand.NewPCG(1, 2)), 0
	for range 15_000 {
		pattern := randomText(random, 9, "a", "b", "é", ".", "[^a]", "(", "(?:", ")", ")", "|", "*", "+", "?", "{1,2}", "^", "$", `\w`)
		re, err := Compile(pattern)
		reference, goErr := regexp.Compile(pattern)
		if err != nil || goErr != nil {
			continue
		}
		compared++
		text := randomText(random, 8, "a", "b", "é")
		re.Reset(text)
		found, _ := re.Find()
		want := reference.FindStringSubmatch(text)
		if found != (want != nil) {
			t.Fatalf("%s on %q: found is %v", pattern, text, found)
		}
		for group := range want {
			if got := re.Group(group); got != want[group] {
				t.Fatalf("%s on %q: group %d is %q, want %q", pattern, text, group, got, want[group])
			}
		}
	}
	if compared < 2500 {
		t.Errorf("only %d patterns were valid", compared)
	}
}

func TestAnyPatternIsSafe(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := append(strings.Split(`a b [ ] ^ - && ( ) (? (?<= (?! (?< > \ \Q \E \p \x \u \0 \c { } 1 , * ? x i : # $ [^\s\S]`, " "), " ", "\xff")
	for range 15_000 {
		pattern := randomText(random, 8, pieces...)
		if _, err := Compile(pattern); err == nil {
			marked(t, pattern, "ab\xff1-")
		} else if sqlerr.Class(err) == "" {
			t.Fatalf("%q gives %v", pattern, err)
		}
	}
}

func BenchmarkFind(b *testing.B) {
	re, _ := Compile(`([A-Z]+)-(\d+)`)
	for b.Loop() {
		re.Reset("the order is AB-12345, sent today")
		_, _ = re.Find()
	}
}
