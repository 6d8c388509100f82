package parquet

import (
	"testing"

	"github.com/parquet-go/parquet-go/format"
)

func TestEveryWayOfReadingVerifiesChecksums(t *testing.T) {
	ways := map[string]Options{
		"held":                 {},
		"streamed and spilled": {PageBytes: 64, HoldBytes: 64},
	}
	for _, codec := range []format.CompressionCodec{format.Uncompressed, format.Snappy} {
		spec := copySample()
		spec.Codec = codec
		spec.CRC = true
		for _, data := range withDamagedPage(t, spec) {
			file, err := openBytes(data)
			if err != nil {
				t.Fatal(err)
			}
			for way, options := range ways {
				t.Run(way, func(t *testing.T) {
					_, err := readColumn(t, firstColumn(t, file), newBudget(t), options)
					checkFailure(t, err, "fails its checksum")
				})
			}
		}
	}
}
