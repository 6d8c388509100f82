package parquetfile

import (
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
)

// Options implements format.Format.
func (Format) Options() fileoption.Table {
	type classes = fileoption.Classes
	const (
		refused  = fileoption.Refused
		harmless = fileoption.Harmless
		honoured = fileoption.Honoured
	)
	return fileoption.OfFiles("Parquet", []fileoption.Option{
		{Name: "compression", Classes: classes{harmless, honoured, harmless}, Alias: "parquet.compression"},
		{Name: "mergeSchema", Classes: classes{honoured, harmless, harmless}},
		{Name: "datetimeRebaseMode", Classes: classes{refused, harmless, harmless}, Default: "CORRECTED"},
		{Name: "int96RebaseMode", Classes: classes{refused, harmless, harmless}, Default: "CORRECTED"},
	})
}
