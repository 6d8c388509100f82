package dataset

import (
	"encoding/binary"
	"math"

	"github.com/twmb/murmur3"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/spark/sparkhash"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Hash is a way to turn keys into a bucket. Under each, a bucket is a remainder, so the buckets of
// a multiple of some count subdivide those of that count.
type Hash uint8

// The hashes of tables.
const (
	SparkHash   Hash = iota + 1
	IcebergHash      // of one field; NULLs count as bucket 0
)

// Buckets says that rows with equal values of some fields are in files of one File.Bucket.
type Buckets struct {
	Hash     Hash
	Count    int
	Fields   []int
	SortedBy []int // the fields that each file is in order of: ascending, with NULLs first
}

// wantedBuckets flags the buckets that can hold a row that meets the filter. It is nil if all can.
func (t *Table) wantedBuckets(p Predicate) (wanted []bool, err error) {
	b := t.Buckets
	if b == nil || len(b.Fields) != 1 || t.Fields[b.Fields[0]].Type.IsFloating() {
		return nil, nil
	}
	switch {
	case p.Op == And || p.Op == Or:
		for _, arg := range p.Args {
			part, err := t.wantedBuckets(arg)
			if err != nil || part == nil && p.Op == Or {
				return nil, err
			}
			for i := 0; part != nil && i < len(wanted); i++ {
				part[i] = part[i] && wanted[i] || p.Op == Or && (part[i] || wanted[i])
			}
			if part != nil {
				wanted = part
			}
		}
		return wanted, nil
	case p.Field != b.Fields[0]:
		return nil, nil
	case p.Op == IsNull:
		return t.bucketsOf([]types.Value{{Null: true}})
	case p.Op == Equal || p.Op == In:
		return t.bucketsOf(p.Values)
	}
	return nil, nil
}

func (t *Table) bucketsOf(values []types.Value) ([]bool, error) {
	if t.Buckets.Hash == IcebergHash {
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
