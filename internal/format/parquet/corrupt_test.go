package parquet

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func checkFailure(tb testing.TB, err error, cause string) {
	tb.Helper()
	if sqlerr.Class(err) == "" || !storage.IsNotOfFile(err) && !strings.Contains(err.Error(), testPath) || !strings.Contains(err.Error(), cause) {
		tb.Errorf("got %v, want an error that names the file and %q", err, cause)
	}
}

// readEverything uses all of a file, and returns the last failure.
func readEverything(tb testing.TB, data []byte, budget *memory.Budget, options Options) (failure error) {
	options.BatchRows = 29
	f, err := openBytes(data)
	if err != nil {
		return err
	}
	note := func(err error) {
		if err != nil {
			checkFailure(tb, err, "")
			failure = err
		}
	}
	for _, field := range f.Fields() {
		c, err := f.Column(field)
		if note(err); c == nil {
			continue
		}
		if field.Type.IsNested() {
			note(scanBatches(tb, c, budget, options, func(start int, b *vector.Batch) error {
				if start == 29 {
					return nil
				}
				v, err := b.Columns[0].Load()
				if err == nil {
					checkWellFormed(tb, v)
				}
				return err
			}))
			continue
		}
		note(scanColumn(tb, c, budget, options, func(rows *Rows) error {
			if rows.Start == 0 {
				rows.Chunk.Stored()
				err := rows.Chunk.CopyTo(io.Discard, make([]byte, 1<<10), func(CopiedPage) {})
				note(err)
			}
			if rows.Start == 29 {
				return nil
			}
			v, err := rows.Load()
			if err == nil {
				appendValues(nil, v)
			}
			return err
		}))
	}
	return failure
}

// everyWay returns options under which small pages are held, streamed and spilled, and leaves are spooled.
func everyWay() []Options { return []Options{{}, {PageBytes: 9}, {HoldBytes: 9}, {ScanBytes: 1}} }

func withFooter(footer []byte) []byte {
	return slices.Concat([]byte(magic), footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(magic))
}

func TestBadFilesNameTheCause(t *testing.T) {
	good := parquettest.Of(longs(100, 30)).Bytes()
	edited := func(edit func(*format.FileMetaData, *format.ColumnMetaData)) []byte {
		spec := parquettest.Of(longs(100, 30))
		spec.Edit = func(m *format.FileMetaData) { edit(m, &m.RowGroups[0].Columns[0].MetaData) }
		return spec.Bytes()
	}
	checked := parquettest.File{Groups: [][]parquettest.Chunk{{longs(100, 0)}}, CRC: true}.Bytes()
	checked[200] ^= 1
	coded := longs(5, 0)
	coded.Encodings = []format.Encoding{format.RLEDictionary}
	codes := []byte{3, 3, 0b10_001_000} // 3 bits, one packed group, codes 0, 1, 2, ...
	deep := slices.Repeat([]format.SchemaElement{{Name: "g", NumChildren: thrift.New[int32](1)}}, MaxSchemaDepth+2)

	for cause, data := range map[string][]byte{
		"is empty":               nil,
		"too few":                []byte("PAR1PAR1"),
		"cut short":              good[:len(good)-1],
		"not a Parquet file":     []byte("id,name\n1,one\n2,two\n"),
		"encrypted":              []byte("PARE\x00\x00\x00\x00PARE"),
		"cannot be in a file":    []byte("PAR1\xff\xff\xff\xffPAR1"),
		"too short for a list":   withFooter([]byte{0x29, 0xfc, 0xff, 0xff, 0xff, 0xff, 0x07}),
		"nest too deeply":        withFooter(bytes.Repeat([]byte{0xfc}, 1<<20)),
		"does not use":           withFooter(append([]byte{0xf9}, bytes.Repeat([]byte{0x19}, 1<<20)...)),
		"checksum":               checked,
		"outside the dictionary": bytes.Replace(parquettest.Of(coded).Bytes(), codes, []byte{3, 3, 0b10_001_111}, 1),
		"nests deeper":           edited(func(m *format.FileMetaData, _ *format.ColumnMetaData) { m.Schema = deep }),
		"outside the file":       edited(func(_ *format.FileMetaData, c *format.ColumnMetaData) { c.DataPageOffset = 1 << 62 }),
		"type DOUBLE":            edited(func(_ *format.FileMetaData, c *format.ColumnMetaData) { c.Type = format.Double }),
		"LZO":                    edited(func(_ *format.FileMetaData, c *format.ColumnMetaData) { c.Codec = format.LZO }),
		"too small for 101 rows": edited(func(m *format.FileMetaData, _ *format.ColumnMetaData) { m.RowGroups[0].NumRows++ }),
		"end 1 rows early":       edited(func(m *format.FileMetaData, c *format.ColumnMetaData) { m.RowGroups[0].NumRows++; c.NumValues++ }),
	} {
		t.Run(cause, func(t *testing.T) {
			for _, options := range everyWay() {
				checkFailure(t, readEverything(t, data, newBudget(t), options), cause)
			}
		})
	}
}

// seedFiles returns small files with every encoding. Most are uncompressed, so that damage reaches the decoders.
func seedFiles(r *rand.Rand) (files [][]byte) {
	wide := sample{
		parquettest.Leaf("decimal", format.ByteArray, &format.DecimalType{Precision: 18, Scale: 2}),
		func(r *rand.Rand) any { return "\x01\x02\x03\x04\x05"[r.IntN(5):] }, []format.Encoding{format.DeltaByteArray},
	}
	for _, s := range append(samples(), wide) {
		for _, encodings := range s.layouts() {
			spec := parquettest.Of(parquettest.Chunk{
				Element: s.element, Values: s.values(r, 150), PageRows: 50, Encodings: encodings,
				Statistics: parquettest.Between(s.value(r), s.value(r)),
			})
			if spec.V2 = r.IntN(2) == 0; r.IntN(6) == 0 {
				spec.Codec = format.Snappy
			}
			files = append(files, spec.Bytes())
		}
	}
	for range 8 {
		column := randomLayout(r, "c", 3, true)
		spec, _ := column.file(r, 60)
		spec.Codec = format.Uncompressed
		files = append(files, spec.Bytes())
	}
	return files
}

func mutate(r *rand.Rand, file []byte) []byte {
	data := slices.Clone(file)
	for range 1 + r.IntN(3) {
		at := r.IntN(len(data))
		switch r.IntN(6) {
		case 0:
			copy(data[at:], []byte{0xfe, 0xff, 0xff, 0xff, 0x07}[r.IntN(4):]) // A long varint, or a large length.
		case 1:
			data[at] = 0
		case 2:
			data = slices.Delete(data, at, at+1)
		case 3:
			data[at] = byte(r.Uint32())
		default:
			data[at] ^= 1 << r.IntN(8)
		}
	}
	return data
}

func TestDamagedFilesFailCleanly(t *testing.T) {
	r, budget := rand.New(rand.NewPCG(3, 4)), newBudget(t)
	const mutations = 600
	for _, file := range seedFiles(r) {
		if err := readEverything(t, file, budget, Options{}); err != nil {
			t.Fatal(err)
		}
		failures := 0
		for i := range mutations {
			if err := readEverything(t, mutate(r, file), budget, everyWay()[i%3]); err != nil {
				checkFailure(t, err, "")
				failures++
			}
		}
		if failures < mutations/10 {
			t.Errorf("only %d of %d mutations were noticed", failures, mutations)
		}
		checkFailure(t, readEverything(t, file[:r.IntN(len(file))], budget, Options{}), "")
	}
}
