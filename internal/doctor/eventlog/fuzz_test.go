package eventlog_test

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/doctor/eventlog"
	"github.com/dovetail/dovetail/internal/testkit/fuzztest"
)

// framings returns the text in each codec's framing. The checksums that some have are read only after the text.
func framings(text string) []string {
	little := func(n int) string { return string(binary.LittleEndian.AppendUint32(nil, uint32(n))) }
	big := func(n, width int) string { return string(binary.BigEndian.AppendUint32(nil, uint32(n))[4-width:]) }
	lz4Block, snappyBlock := make([]byte, lz4.CompressBlockBound(len(text))), string(snappy.Encode(nil, []byte(text)))
	lz4Block = lz4Block[:must(lz4.CompressBlock([]byte(text), lz4Block, nil))]
	var lzf []byte
	for literal := range slices.Chunk([]byte(text), 32) {
		lzf = append(append(lzf, byte(len(literal)-1)), literal...)
	}
	lzf = append(lzf, 7<<5, 1, 0) // The last line end, ten times more.
	return []string{
		text, gzipped(text), zstded(text), zipOf(map[string]string{"eventlog_v2_a/events_1_a": text, "eventlog_v2_a/events_2_a.zstd": zstded(text)}),
		"LZ4Block\x20" + little(len(lz4Block)) + little(len(text)) + "sum." + string(lz4Block) + "LZ4Block\x10" + little(1) + little(1) + "sum.\n",
		"\x82SNAPPY\x00" + big(1, 4) + big(1, 4) + big(len(snappyBlock), 4) + snappyBlock,
		"ZV\x01" + big(len(lzf), 2) + big(len(text)+10, 2) + string(lzf) + "ZV\x00\x00\x01\n",
	}
}

func FuzzRead(f *testing.F) {
	for i, content := range framings(smallLog) {
		if app := readText(f, content); len(app.Queries) == 0 || strings.Contains(app.Damage, "unpacked") {
			f.Fatalf("framing %d gives %+v", i, app)
		}
		f.Add([]byte(content))
	}
	// One of each event that Spark writes goes before the end of the small log's query.
	end, seen := strings.LastIndex(smallLog, `{"Event"`), map[string]bool{}
	for line := range strings.Lines(sample("healthy-sort-merge-retry") + sample("spill") + sample("missed-broadcast-filter")) {
		if event, _, _ := strings.Cut(line, ","); !seen[event] && len(line) < 20_000 {
			seen[event] = true
			f.Add([]byte(smallLog[:end] + line + smallLog[end:]))
		}
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		fuzztest.LimitHeap(t, 384<<20) // The largest window and line.
		apps, _ := eventlog.Read(t.Context(), fuzztest.OneFile(content), "log")
		for _, app := range apps {
			for _, q := range doctor.Diagnose(app).Queries {
				if q.Profile.Plan == nil || q.Profile.Text() == "" {
					t.Errorf("query %d has no plan", q.Profile.ID)
				}
			}
		}
	})
}
