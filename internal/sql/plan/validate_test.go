package plan

import (
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
)

func TestValidateFindsEachFault(t *testing.T) {
	number := expr.Column{ID: 1, Name: "n", Type: types.Of(types.Long)}
	flag := expr.Column{ID: 2, Name: "f", Type: types.Of(types.Boolean)}
	numberAsFlag := expr.Column{ID: 1, Name: "n", Type: flag.Type}
	numbers := &Values{Columns: []expr.Column{number}}
	flags := &Values{Columns: []expr.Column{flag}}
	sides := [2]Node{numbers, flags}
	if err := Validate(&Join{Sides: sides, Condition: expr.Ref(flag)}); err != nil {
		t.Errorf("a valid plan is refused: %v", err)
	}
	for want, root := range map[string]Node{
		"no input returns f#2":     Where(&Join{Type: LeftSemi, Sides: sides}, expr.Ref(flag)),
		"n#1 is read as boolean":   &Limit{Input: Where(numbers, expr.Ref(numberAsFlag))},
		"the condition is bigint":  &Join{Sides: sides, Condition: expr.Ref(number)},
		"two inputs return n#1":    &Join{Sides: [2]Node{numbers, numbers}},
		"a branch returns f#2":     &Union{Branches: sides[:], Columns: numbers.Columns},
		"a branch returns 1 colum": &Union{Branches: sides[:]},
	} {
		if err := Validate(root); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
