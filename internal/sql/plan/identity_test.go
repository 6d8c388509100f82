package plan

import (
	"strconv"
	"testing"
)

func identityOf(value any) Identity {
	var d Digest
	d.Add(value)
	return d.Sum()
}

func TestIdentityTellsWhatAnInterfaceHolds(t *testing.T) {
	type holder struct{ Held any }
	type one struct{ N int }
	type other struct{ N int }
	seen := map[Identity]any{}
	for _, held := range []any{nil, one{1}, one{2}, other{1}, &one{1}, (*one)(nil)} {
		id := identityOf(holder{held})
		if earlier, ok := seen[id]; ok {
			t.Errorf("%#v has the identity of %#v", held, earlier)
		}
		seen[id] = held
	}
	first := identityOf(holder{&one{1}})
	if second := identityOf(holder{&one{1}}); first != second {
		t.Error("two copies differ")
	}
}

func TestIdentityOfAMapIsThatOfItsEntries(t *testing.T) {
	options := map[string]int{}
	for i := range 50 {
		options[strconv.Itoa(i)] = i
	}
	before := identityOf(options)
	if identityOf(options) != before {
		t.Error("it depends on the order of iteration")
	}
	options["7"]++
	if identityOf(options) == before {
		t.Error("it does not depend on the values")
	}
}
