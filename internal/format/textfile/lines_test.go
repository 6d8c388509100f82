package textfile_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func TestLinesAreTheSameWhereverAFileIsCut(t *testing.T) {
	budget := memory.NewBudget(64 << 20)
	defer budget.Trim()
	account := budget.NewAccount("test")
	defer account.Close()
	options, err := textfile.ReadOptions(textfile.Lines{}, nil, time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	format := &textfile.Spec{Options: *options, Fields: []types.Field{{Name: "value", Type: types.Of(types.String)}}}
	decoder, _ := textfile.Lines{}.NewDecoder(format, nil)
	scanner := textfile.NewScanner(storage.Local{}, format, decoder, account, 2)
	defer scanner.Close()
	long := strings.Repeat("x", 64<<10-1) // A read ends between its CR and LF.
	for text, want := range map[string][]string{
		"": nil, "\n": {""}, "a": {"a"}, "a\r": {"a"}, "a\r\n\r\nb\n\nc\r\rd\r\n": {"a", "", "b", "", "c", "", "d"}, long + "\r\nb": {long, "b"},
	} {
		file := textfile.File{Path: filepath.Join(t.TempDir(), "a.txt"), Size: int64(len(text))}
		if err := os.WriteFile(file.Path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		for cut := int64(1); cut <= max(file.Size, 1); cut++ {
			if cut > 20 && cut < file.Size-20 {
				continue
			}
			var got []string
			for _, r := range []textfile.Range{{From: 0, To: cut}, {From: cut, To: file.Size}} {
				err := scanner.Scan(t.Context(), file, r, []textfile.Source{{}}, func(b *vector.Batch) error {
					v, err := b.Columns[0].Load()
					for row := range b.Len {
						got = append(got, v.Value(row).Str)
					}
					return err
				})
				if err != nil {
					t.Fatal(err)
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%.30q cut at %d: %.10q", text, cut, got)
			}
		}
	}
}
