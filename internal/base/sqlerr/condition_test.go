package sqlerr

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEveryConditionIsDeclaredOnceWithAState(t *testing.T) {
	declaration := regexp.MustCompile(`Condition\{\s*"(\w+(?:\.\w+)?)", "(\w*)", `)
	declared := map[string]bool{}
	for _, file := range []string{"spark_conditions.go", "own_conditions.go"} {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
			name := match[1]
			state := match[2]
			if declared[name] {
				t.Errorf("%s is declared twice", name)
			}
			declared[name] = true
			if len(state) != 5 && !strings.HasPrefix(name, "_LEGACY_") {
				t.Errorf("%s has the SQLSTATE %q", name, state)
			}
		}
	}
	if !declared[DivideByZero.Name] {
		t.Error("the declarations were not found")
	}
}

func TestIsMatchesSubclasses(t *testing.T) {
	err := fmt.Errorf("wrapped: %w", UnresolvedColumnWithSuggestion.New("x"))
	if !Is(err, DivideByZero, UnresolvedColumn) || !Is(err, UnresolvedColumnWithSuggestion) {
		t.Error("an error has its condition, and that one's class")
	}
	if Is(UnresolvedColumn.New("x"), UnresolvedColumnWithSuggestion) || Is(io.EOF, UnresolvedColumn) {
		t.Error("an error has no narrower condition than its own")
	}
	if Is(AmbiguousReferenceToFields.New("x"), AmbiguousReference) {
		t.Error("a longer name is not a subclass")
	}
	if got := ConditionOf(err); got.State != "42703" || got.Exception != AnalysisException {
		t.Errorf("a subclass has the state and the exception of its class, not %+v", got)
	}
}
