package parquet

import (
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/testkit/fuzztest"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
	"github.com/dovetail/dovetail/internal/value/vector/vectortest"
)

// fuzzSeeds returns files of a few rows with every encoding, conversion and codec, and with nested columns.
func fuzzSeeds(r *rand.Rand) (files []parquettest.File) {
	for _, s := range samples() {
		for i, encodings := range s.layouts() {
			spec := parquettest.Of(parquettest.Chunk{
				Element: s.element, Values: s.values(r, 24), PageRows: 8, Encodings: encodings,
				Statistics: parquettest.Between(s.value(r), s.value(r)),
			})
			spec.V2 = r.IntN(2) == 0
			if i == 0 {
				packed := spec
				packed.Codec = []format.CompressionCodec{format.Snappy, format.Gzip, format.Zstd}[len(files)%3]
				files = append(files, packed)
			}
			files = append(files, spec)
		}
	}
	for _, c := range []struct {
		element format.SchemaElement
		value   any
	}{
		{leaf(format.Int32, digits(9, 2)), int32(-5)},
		{leaf(format.ByteArray, digits(30, 2)), "\x01\x02\x03"},
		{parquettest.FixedLeaf("c", 3, digits(6, 1)), "\xff\x02\x03"},
		{leaf(format.ByteArray, &format.StringType{}), "é"},
		{leaf(format.Int96, nil), int96(2_000_000, 5)},
		{timestamp(true, &format.MilliSeconds{}), int64(-1 << 45)},
		{converted(format.Int32, deprecated.Date), int32(-354_280)},
		{converted(format.Int32, deprecated.Int8), int32(7)},
		{converted(format.Int64, deprecated.Uint64), int64(-1)},
	} {
		spec := parquettest.Of(parquettest.Chunk{
			Element: c.element, Values: []any{c.value, nil, c.value}, Statistics: parquettest.Between(c.value, c.value),
		})
		files = append(files, withProperties(spec, sparkVersionKey, "4.1.2", sparkLegacyDatesKey, "", sparkZoneKey, "America/Los_Angeles"))
	}
	for range 20 {
		spec, _ := randomLayout(r, "c", 1+r.IntN(3), true).file(r, 12)
		spec.Codec, spec.CRC = format.Uncompressed, false
		files = append(files, spec)
	}
	return files
}

// FuzzFile reads a file with its pages held, streamed and spilled, which must agree. The footer is apart so that its
// length stays right.
func FuzzFile(f *testing.F) {
	for _, spec := range fuzzSeeds(rand.New(rand.NewPCG(5, 5))) {
		data := spec.Bytes()
		end := len(data) - trailerBytes
		start := end - int(binary.LittleEndian.Uint32(data[end:]))
		f.Add(data[len(magic):start], data[start:end])
	}
	budget := newBudget(f)
	f.Fuzz(func(t *testing.T, pages, footer []byte) {
		fuzztest.LimitHeap(t, 64<<20)
		data := slices.Concat([]byte(magic), pages, withFooter(footer)[len(magic):])
		heldBytes := []int64{usualHeldBytes, 16}[len(pages)%2] // Half of the footers are indexed.
		file, err := OpenHolding(&oneFile{data: data}, testPath, int64(len(data)), heldBytes)
		if err != nil {
			checkFailure(t, err, "")
			return
		}
		for _, field := range file.Fields() {
			c, err := file.Column(field)
			if err != nil {
				checkFailure(t, err, "")
			}
			if c == nil {
				continue
			}
			for number := range file.NumGroups() {
				if group, err := new(GroupReader).Read(file, number); err == nil {
					c.Statistics(group)
					c.Sizes(group)
				}
			}
			held := firstValues(t, c, budget, Options{})
			for _, options := range everyWay()[1:] {
				for row, value := range firstValues(t, c, budget, options) {
					if want, ok := held[row]; ok && !vectortest.Same(vectortest.Row{value}, vectortest.Row{want}) {
						t.Fatalf("row %d is %v with %+v, and %v when held", row, value, options, want)
					}
				}
			}
		}
	})
}

// firstValues returns some rows by their numbers. It stops early, since a few bytes may rightly hold billions.
func firstValues(t *testing.T, c *Column, budget *memory.Budget, options Options) map[int]types.Value {
	values, errEnough := map[int]types.Value{}, errors.New("enough")
	options.BatchRows = 9
	err := scanBatches(t, c, budget, options, func(start int, b *vector.Batch) error {
		if rows, ok := b.Columns[0].(*Rows); ok && start == 0 && options.PageBytes > 0 {
			rows.Chunk.Stored()
			if err := rows.Chunk.CopyTo(io.Discard, make([]byte, 1<<10), func(CopiedPage) {}); err != nil {
				checkFailure(t, err, "")
			}
		}
		if start > 200 {
			return errEnough
		} else if start == 9 { // These rows are skipped.
			return nil
		}
		v, err := b.Columns[0].Load()
		if err != nil {
			return err
		}
		if v.Type.IsNested() {
			checkWellFormed(t, v)
		}
		for row := range v.Len {
			value := v.Value(row)
			value.Str = strings.Clone(value.Str[:min(len(value.Str), 1000)])
			values[start+row] = value
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		checkFailure(t, err, "")
	}
	return values
}
