package iceberg

import (
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
)

// Options classes the options of an Iceberg table.
func Options() fileoption.Table {
	type classes = fileoption.Classes
	const (
		refused  = fileoption.Refused
		harmless = fileoption.Harmless
		honoured = fileoption.Honoured
	)
	return fileoption.OfSnapshots("iceberg", []fileoption.Option{
		{Name: "snapshot-id", Classes: classes{honoured, refused, refused}},
		{Name: "as-of-timestamp", Classes: classes{honoured, refused, refused}},
		{Name: "branch", Classes: classes{honoured, refused, refused}},
		{Name: "tag", Classes: classes{honoured, refused, refused}},
		{Name: "split-size", Classes: classes{harmless, refused, refused}},
		{Name: "lookback", Classes: classes{harmless, refused, refused}},
		{Name: "file-open-cost", Classes: classes{harmless, refused, refused}},
		{Name: "locality", Classes: classes{harmless, refused, refused}},
		{Name: "vectorization-enabled", Classes: classes{harmless, refused, refused}},
		{Name: "batch-size", Classes: classes{harmless, refused, refused}},
		{Name: "start-snapshot-id", Classes: classes{refused, refused, refused}},
		{Name: "end-snapshot-id", Classes: classes{refused, refused, refused}},
	})
}
