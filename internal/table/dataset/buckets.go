package dataset

import (
	"encoding/binary"
	"math"

	"github.com/twmb/murmur3"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/spark/sparkhash"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// wantedBuckets flags the buckets that can hold a row that meets the filter. It is nil if all can.
func (t *Table) wantedBuckets(p table.Predicate) ([]bool, error) {
	b := t.Buckets
	if b == nil || len(b.Fields) != 1 || t.Fields[b.Fields[0]].Type.IsFloating() {
		return nil, nil
	}
	switch {
	case p.Op == table.And || p.Op == table.Or:
		return t.combinedBuckets(p)
	case p.Field != b.Fields[0]:
		return nil, nil
	case p.Op == table.IsNull:
		return t.bucketsOf([]types.Value{{Null: true}})
	case p.Op == table.Equal || p.Op == table.In:
		return t.bucketsOf(p.Values)
	}
	return nil, nil
}

// combinedBuckets is wantedBuckets for an And or an Or.
func (t *Table) combinedBuckets(p table.Predicate) (wanted []bool, _ error) {
	for _, arg := range p.Args {
		part, err := t.wantedBuckets(arg)
		switch {
		case err != nil:
			return nil, err
		case part == nil && p.Op == table.Or:
			return nil, nil
		case part == nil:
		case wanted == nil:
			wanted = part
		case p.Op == table.Or:
			for i := range wanted {
				wanted[i] = wanted[i] || part[i]
			}
		default:
			for i := range wanted {
				wanted[i] = wanted[i] && part[i]
			}
		}
	}
	return wanted, nil
}

func (t *Table) bucketsOf(values []types.Value) ([]bool, error) {
	if t.Buckets.Hash == table.IcebergHash {
		wanted := make([]bool, t.Buckets.Count)
		for _, value := range values {
			wanted[icebergBucket(t.Fields[t.Buckets.Fields[0]].Type, value, len(wanted))] = true
		}
		return wanted, nil
	}
	const room = 256 << 20
	budget := memory.NewBudget(room)
	defer budget.Trim()
	account := budget.NewAccount("the buckets of a filter's values")
	defer account.Close()
	key := vector.FromValues(t.Fields[t.Buckets.Fields[0]].Type, values...)
	buckets, err := sparkhash.Buckets(vector.NewArena(account), []*vector.Vector{key}, t.Buckets.Count)
	wanted := make([]bool, t.Buckets.Count)
	for _, bucket := range buckets {
		wanted[bucket] = true
	}
	return wanted, err
}

func icebergBucket(t types.Type, v types.Value, count int) int {
	var key []byte
	switch {
	case v.Null:
		return 0
	case t.Kind == types.Decimal: // the fewest big-endian bytes that hold it
		unscaled := v.Wide.Add(decimal.FromInt64(v.Int))
		key = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(unscaled.Hi)), unscaled.Lo)
		for len(key) > 1 && int8(key[0]) == int8(key[1])>>7 {
			key = key[1:]
		}
	case t.IsVariableWidth():
		key = []byte(v.Str)
	default:
		key = binary.LittleEndian.AppendUint64(nil, uint64(v.Int))
	}
	return int(murmur3.Sum32(key)&math.MaxInt32) % count
}
