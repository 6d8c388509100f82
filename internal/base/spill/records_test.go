package spill_test

import (
	"bytes"
	"testing"

	"github.com/dovetail/dovetail/internal/base/spill"
)

func TestRunsOfRecordsAreReadSideBySide(t *testing.T) {
	space := spill.NewSpace(spill.Folder(t.TempDir()))
	defer space.Close()
	file, err := space.Create()
	if err != nil {
		t.Fatal(err)
	}
	const records = 100 // The later ones are larger than the buffer.
	record := func(run, i int) []byte { return bytes.Repeat([]byte{byte(run), byte(i)}, i+1) }
	runs := make([]spill.Records, 3)
	for run := range runs {
		out := file.NewRecordWriter(make([]byte, 128))
		for i := range records {
			if err := out.Append(record(run, i)); err != nil {
				t.Fatal(err)
			}
		}
		if runs[run], err = out.Finish(); err != nil {
			t.Fatal(err)
		}
	}
	for i := range records {
		for run := range runs {
			got, err := runs[run].Next(make([]byte, runs[run].NextBytes()))
			if err != nil || !bytes.Equal(got, record(run, i)) {
				t.Fatalf("record %d of run %d is %v, %v", i, run, got, err)
			}
		}
	}
	if got, err := runs[0].Next(make([]byte, runs[0].NextBytes())); err == nil {
		t.Errorf("got %v after the last record", got)
	}
}
