package storage_test

import (
	"errors"
	"io"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

func TestReadErrorBlamesTheFileOnlyForItsOwnFaults(t *testing.T) {
	for condition, want := range map[string]string{
		sqlerr.MemoryBudgetExceeded.Name: "failed: EOF",
		sqlerr.SpillFailed.Name:          "failed: EOF",
		"FAILED_READ_FILE":               "cannot read f: failed: EOF",
	} {
		err := storage.ReadError("f", sqlerr.Condition{Name: condition}.New("failed: %w", io.EOF))
		if err.Error() != "["+condition+"] "+want || !errors.Is(err, io.EOF) {
			t.Errorf("got %v, caused by %v; want %s, caused by EOF", err, errors.Unwrap(err), want)
		}
	}
}
