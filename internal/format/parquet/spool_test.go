package parquet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	fileformat "github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// scanChunks scans a file whose every row group is the chunks. It compares each column of a batch that is
// wanted with what was stored, once all of them are loaded.
func scanChunks(
	t *testing.T, f *File, chunks []parquettest.Chunk, budget *memory.Budget, options Options, wanted func() bool,
) (err error) {
	t.Helper()
	var sources []Source
	for _, field := range f.Fields() {
		c, err := f.Column(field)
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, Source{Column: c})
	}
	s := NewScanner(budget.NewAccount("the scan"), options)
	for group := 0; group < f.NumGroups() && err == nil; group++ {
		start := 0
		err = s.Scan(t.Context(), f, group, sources, func(b *vector.Batch) (err error) {
			loaded := map[int]*vector.Vector{}
			for i, column := range b.Columns {
				if !wanted() {
					continue
				}
				if loaded[i], err = column.Load(); err != nil {
					return err
				}
			}
			for i, v := range loaded {
				if !slices.Equal(appendValues(nil, v), valuesOf(chunks[i].Values[start:start+b.Len])) {
					t.Fatalf("%+v: column %d differs in the batch from row %d", options, i, start)
				}
			}
			start += b.Len
			return nil
		})
		if err == nil && start != len(chunks[0].Values) {
			t.Fatalf("%+v: got %d rows", options, start)
		}
	}
	s.Close()
	if budget.Used() != 0 {
		t.Fatalf("the scan left %d bytes charged", budget.Used())
	}
	return err
}

func TestSpooledColumnsReadBack(t *testing.T) {
	r := rand.New(rand.NewPCG(21, 22))
	long := sample{
		element: leaf(format.ByteArray, nil),
		value:   func(r *rand.Rand) any { return strings.Repeat("x", 100*r.IntN(6)) },
	}
	var chunks []parquettest.Chunk
	for _, s := range append(samples(), long) {
		for _, encodings := range s.layouts() {
			s.element.Name = fmt.Sprint("c", len(chunks))
			chunk := parquettest.Chunk{Element: s.element, Values: s.values(r, 700), PageRows: r.IntN(300)}
			chunk.Encodings = encodings
			chunks = append(chunks, chunk)
		}
	}
	f := mustOpen(t, parquettest.File{Groups: [][]parquettest.Chunk{chunks, chunks}, Codec: format.Snappy})
	for _, options := range []Options{
		{BatchRows: 1, ScanBytes: 1},
		{BatchRows: 7, ScanBytes: 20 << 10},
		{BatchRows: 13, ScanBytes: 1, HoldBytes: 200},
		{BatchRows: 100, ScanBytes: 1 << 20, PageBytes: 200},
	} {
		for _, oneIn := range []int{1, 2, 30} {
			disk := new(spilltest.Disk)
			options.Spill = spill.NewSpace(disk)
			err := scanChunks(t, f, chunks, newBudget(t), options, func() bool { return r.IntN(oneIn) == 0 })
			if made, open, _ := disk.Files(); err != nil || open != 0 || made == 0 && oneIn == 1 {
				t.Errorf("%+v: %d files made, %d open, and %v", options, made, open, err)
			}
		}
	}
}

// wideChunks returns columns whose dictionaries fall back to PLAIN pages, as Arrow writes them.
func wideChunks(columns, rows int) []parquettest.Chunk {
	chunks := make([]parquettest.Chunk, columns)
	for i := range chunks {
		chunks[i] = longs(rows, rows/2)
		chunks[i].Element.Name = fmt.Sprint("c", i)
		chunks[i].Encodings = []format.Encoding{format.RLEDictionary, format.Plain}
	}
	return chunks
}

func TestMoreColumnsThanTheBudgetHasPagesFor(t *testing.T) {
	chunks := wideChunks(50, 10_000)
	f := mustOpen(t, parquettest.Of(chunks...))
	budget := memory.NewBudget(2 << 20)
	defer budget.Trim()
	options := Options{BatchRows: 256, Spill: spill.NewSpace(new(spilltest.Disk))}
	if err := scanChunks(t, f, chunks, budget, options, always); !memory.IsExceeded(err) {
		t.Errorf("holding every page gave %v", err)
	}
	options.ScanBytes = 512 << 10
	if err := scanChunks(t, f, chunks, budget, options, always); err != nil {
		t.Error(err)
	}
}

func TestNothingIsSpilledForPagesThatFitOrForTheFirstBatch(t *testing.T) {
	chunks := wideChunks(5, 1000)
	f := mustOpen(t, parquettest.Of(chunks...))
	space := spill.NewSpace(new(spilltest.Disk))
	loads := 0
	firstBatch := func() bool {
		loads++
		return loads <= len(chunks)
	}
	for scanBytes, wanted := range map[int64]func() bool{1: firstBatch, 1 << 20: always} {
		err := scanChunks(t, f, chunks, newBudget(t), Options{BatchRows: 10, ScanBytes: scanBytes, Spill: space}, wanted)
		if err != nil || space.Written() != 0 {
			t.Errorf("in %d bytes: spilled %d, and %v", scanBytes, space.Written(), err)
		}
	}
}

func TestEveryFailureOfASpoolIsReported(t *testing.T) {
	chunks := wideChunks(2, 100)
	f := mustOpen(t, parquettest.Of(chunks...))
	for n, failed := 1, true; failed; n++ {
		disk := &spilltest.Disk{FailNth: n}
		options := Options{BatchRows: 10, ScanBytes: 1, Spill: spill.NewSpace(disk)}
		err := scanChunks(t, f, chunks, newBudget(t), options, always)
		failed = disk.Failed()
		if _, open, _ := disk.Files(); failed != (err != nil) || open != 0 {
			t.Fatalf("call %d: %d files open, and %v", n, open, err)
		}
	}
}

// The text of these entries is made in scratch memory, which the next entries use again.
func TestDictionaryOfUUIDsKeepsItsText(t *testing.T) {
	const rows = 3 * vector.BatchRows
	stored := sequence(rows, func(i int) any { return fmt.Sprintf("%016d", i) })
	f := mustOpen(t, parquettest.Of(parquettest.Chunk{
		Element:   parquettest.FixedLeaf("id", uuidBytes, nil),
		Values:    stored,
		Encodings: []format.Encoding{format.RLEDictionary},
	}))
	c, err := f.ColumnAt(types.Field{Name: "id", Type: types.Of(types.String)}, fileformat.Locator{UUID: true})
	if err != nil {
		t.Fatal(err)
	}
	got, err := readColumn(t, c, newBudget(t), Options{})
	if err != nil || len(got) != rows {
		t.Fatalf("got %d rows, and %v", len(got), err)
	}
	for row, value := range got {
		if want := fmt.Sprintf("%x", stored[row]); strings.ReplaceAll(value.Str, "-", "") != want {
			t.Fatalf("row %d is %s, want %s", row, value.Str, want)
		}
	}
}

func TestLongValuesInTheSameRowsOfManyColumns(t *testing.T) {
	const columns, rows, firstLong, longRows = 100, 4000, 2000, 40
	values := sequence(rows, func(row int) any {
		if row < firstLong || row >= firstLong+longRows {
			return "short"
		}
		return strings.Repeat(fmt.Sprint(row), 1000)
	})
	for _, encoding := range []format.Encoding{format.Plain, format.RLEDictionary} {
		chunks := make([]parquettest.Chunk, columns)
		for i := range chunks {
			element := parquettest.Leaf(fmt.Sprint("c", i), format.ByteArray, nil)
			chunks[i] = parquettest.Chunk{Element: element, Values: values, Encodings: []format.Encoding{encoding}}
		}
		f := mustOpen(t, parquettest.Of(chunks...))
		budget := memory.NewBudget(12 << 20) // The long rows have 16 MB.
		options := Options{BatchRows: 256, ScanBytes: 2 << 20, Spill: spill.NewSpace(new(spilltest.Disk))}
		if err := scanChunks(t, f, chunks, budget, options, always); err != nil {
			t.Errorf("%s: %v", encoding, err)
		}
		budget.Trim()
	}
}
