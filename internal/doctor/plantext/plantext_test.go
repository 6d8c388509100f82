package plantext

import (
	"slices"
	"testing"
)

func TestCutsOnlyOutsideBrackets(t *testing.T) {
	for _, c := range []struct{ got, want []string }{
		{List("[a#1, b#2], f(c#3, 4) , Inner"), []string{"[a#1, b#2]", "f(c#3, 4)", "Inner"}},
		{List(""), nil},
		{Split(":), b", ", "), []string{":)", "b"}},
		{Split("(a, b", ", "), []string{"(a, b"}},
		{Operands("((a#1 AND (b#2 OR c#3)) AND d#4)", " AND "), []string{"a#1", "(b#2 OR c#3)", "d#4"}},
		{[]string{ArgumentOf("f(a)", "f"), ArgumentOf("f(a) + f(b)", "f"), ArgumentOf("f(a", "f")}, []string{"a", "", ""}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestAttributes(t *testing.T) {
	got := Attributes("(id#12L = #x) AND é#3")
	want := []Attribute{{Name: "id", ID: "12", Start: 1, End: 7}, {Name: "é", ID: "3", Start: 18, End: 22}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
