package parquet

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
)

// firstChunk returns the column's chunk in the first row group of a footer that is held.
func firstChunk(c *Column) *Chunk {
	return &Chunk{column: c, group: Group{meta: &c.file.meta.RowGroups[0]}}
}

func openHolding(data []byte, heldBytes int64) (*File, error) {
	return OpenHolding(&oneFile{data: data}, testPath, int64(len(data)), heldBytes)
}

// manyGroups returns a file of row groups of up to two rows, a third of which have none.
func manyGroups(count int) parquettest.File {
	var spec parquettest.File
	for i := range count {
		numbers := longs((i+1)%3, 0)
		numbers.Statistics = parquettest.Between(int64(-i), int64(i))
		others := longs((i+1)%3, 0)
		others.Element.Name = "other"
		spec.Groups = append(spec.Groups, []parquettest.Chunk{numbers, others})
	}
	return spec
}

func TestIndexedFooterSaysWhatAHeldOneDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	spec := manyGroups(20)
	held := mustOpen(t, spec)
	want, err := readColumn(t, firstColumn(t, held), newBudget(t), Options{})
	if err != nil || held.index != nil {
		t.Fatal(held.index, err)
	}
	data := spec.Bytes()
	for heldBytes := int64(1); heldBytes < 300; heldBytes++ { // Windows end at every kind of place.
		indexed, err := openHolding(data, heldBytes)
		if err != nil || len(indexed.index) != held.NumGroups() || !reflect.DeepEqual(indexed.Fields(), held.Fields()) {
			t.Fatalf("holding %d bytes: %+v, %v", heldBytes, indexed, err)
		}
		var groups GroupReader
		for _, number := range r.Perm(held.NumGroups()) {
			group, err := groups.Read(indexed, number)
			if err != nil || !reflect.DeepEqual(*group.meta, held.meta.RowGroups[number]) {
				t.Fatalf("holding %d bytes, row group %d is %+v, %v", heldBytes, number, group.meta, err)
			}
		}
		got, err := readColumn(t, firstColumn(t, indexed), newBudget(t), Options{})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("holding %d bytes: got %v, %v", heldBytes, got, err)
		}
	}
}

func TestLargeFooterTakesAFewBytesForEachRowGroup(t *testing.T) {
	const groups = 6000
	f := mustOpen(t, manyGroups(groups))
	if f.footer.Length < usualHeldBytes || f.Footprint() > 16*groups {
		t.Errorf("a footer of %d bytes takes %d", f.footer.Length, f.Footprint())
	}
	store := f.store.(*oneFile)
	store.read = 0
	var reader GroupReader
	for number := range f.NumGroups() {
		if _, err := reader.Read(f, number); err != nil {
			t.Fatal(err)
		}
	}
	if int64(store.read) > f.footer.Length+f.footer.Length/100 || store.open != 0 {
		t.Errorf("read %d bytes for a footer of %d, and left %d files open", store.read, f.footer.Length, store.open)
	}
}

func TestRowGroupsOfAnIndexedFooterAreChecked(t *testing.T) {
	spec := manyGroups(2)
	spec.Edit = func(m *format.FileMetaData) { m.RowGroups[1].Columns[0].MetaData.DataPageOffset = 1 << 62 }
	f, err := openHolding(spec.Bytes(), 16)
	if err != nil {
		t.Fatal(err)
	}
	_, err = readColumn(t, firstColumn(t, f), newBudget(t), Options{})
	checkFailure(t, err, "row group 1: chunk 0 lies outside the file")
}

func TestErrorsOfADamagedIndexedFooterNameTheFile(t *testing.T) {
	good := manyGroups(3).Bytes()
	start := int(mustOpen(t, manyGroups(3)).footer.Offset)
	for at := start; at < len(good); at++ {
		for _, flip := range []byte{0x01, 0x10, 0xff} {
			data := slices.Clone(good)
			data[at] ^= flip
			f, err := openHolding(data, 16)
			for number := 0; err == nil && number < f.NumGroups(); number++ {
				_, err = new(GroupReader).Read(f, number)
			}
			if err != nil {
				checkFailure(t, err, "")
			}
		}
	}
}

func TestPartOfAFooterPastTheLimitIsNotRead(t *testing.T) {
	noGroups := []byte{rowGroupsField<<4 | 9, 12} // a list, of no structs
	data := withFooter(append(noGroups, bytes.Repeat([]byte{0}, MaxFooterPartBytes+1)...))
	store := &oneFile{data: data}
	_, err := Open(store, testPath, int64(len(data)))
	checkFailure(t, err, "the limit is")
	if store.read > trailerBytes+footerWindowBytes {
		t.Errorf("read %d bytes", store.read)
	}
}
