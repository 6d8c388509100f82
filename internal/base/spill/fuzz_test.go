package spill_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/testkit/fuzztest"
)

// FuzzFrames reads any bytes as frames, with or without their checksums made right.
func FuzzFrames(f *testing.F) {
	f.Add([]byte("\x02\x00\x00\x00sum.ab\x01\x00\x00\x00sum.c"), true)
	f.Add(make([]byte, 20), false)
	f.Fuzz(func(t *testing.T, data []byte, reseal bool) {
		fuzztest.LimitHeap(t, 16<<20)
		data = slices.Clone(data)
		for rest := data; reseal && len(rest) >= 8; {
			end := min(8+int(binary.LittleEndian.Uint32(rest)), len(rest))
			binary.LittleEndian.PutUint32(rest[4:], spill.Checksum(rest[8:end]))
			rest = rest[end:]
		}
		file, err := spill.NewSpace(&spilltest.Disk{}).Create()
		if err == nil {
			defer file.Close()
			_, err = file.Append(data)
		}
		for offset, buffer := int64(0), make([]byte, 64); err == nil; {
			var frame []byte
			start := offset + 8
			if frame, offset, err = file.ReadFrame(buffer, offset); err == nil &&
				(offset <= start || !bytes.Equal(frame, data[start:offset])) {
				t.Fatalf("the frame from %d to %d is %q", start, offset, frame)
			}
		}
		if sqlerr.Class(err) != sqlerr.SpillFailed.Name {
			t.Error(err)
		}
	})
}
