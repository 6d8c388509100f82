package dataset

import (
	"fmt"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/storage"
)

func TestListedFilesAreChargedOnceAndLeaveHalfTheBudget(t *testing.T) {
	const limit = 8 << 20
	charged := func(count int) int64 {
		table := &Table{ReadSpec: &textfile.Spec{}, Files: make([]File, count)}
		for i := range table.Files {
			table.Files[i] = File{Path: fmt.Sprintf("%0100d.csv", i), Size: 1}
		}
		files := NewFiles(storage.Local{}).Within(limit)
		for range 2 {
			if _, _, err := files.Splits(t.Context(), table, nil, nil); err != nil {
				t.Fatal(err)
			}
		}
		account := memory.NewBudget(limit).NewAccount("a test")
		if err := files.Charge(account); err != nil {
			t.Fatal(err)
		}
		return account.Used()
	}
	if got, want := charged(1000), 1000*(fileBytes+splitBytes+104); got != want {
		t.Errorf("1,000 files are charged %d bytes, want %d", got, want)
	}
	if got := charged(30_000); got != limit/2 {
		t.Errorf("30,000 files are charged %d bytes, want %d", got, limit/2)
	}
}
