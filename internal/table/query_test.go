package table

import (
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
)

type footers struct{ bytes int64 }

func (f *footers) Charge(account *memory.Account) error { return account.Reserve(f.bytes) }

type connections struct{ footers }

func TestAQueryKeepsAndChargesOneCacheOfEachType(t *testing.T) {
	newFooters := func(*Query) *footers { return &footers{bytes: 1 << 20} }
	newConnections := func(*Query) *connections { return &connections{footers{bytes: 2 << 20}} }
	q := &Query{}
	first := CacheOf(q, newFooters)
	CacheOf(q, newConnections)
	if CacheOf(q, newFooters) != first {
		t.Error("the cache was made again")
	}
	if CacheOf(&Query{}, newFooters) == first {
		t.Error("two queries share a cache")
	}

	account := memory.NewBudget(4 << 20).NewAccount("a stage")
	defer account.Close()
	if err := q.Charge(account); err != nil || account.Used() != 3<<20 {
		t.Errorf("%d bytes were charged: %v", account.Used(), err)
	}
	if err := q.Charge(account); !memory.IsExceeded(err) {
		t.Errorf("a charge past the budget gave %v", err)
	}
}
