package csvtext

import (
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
)

// Options classes the options of CSV, in files and in functions such as from_csv.
func Options() fileoption.Table {
	type classes = fileoption.Classes
	const (
		refused  = fileoption.Refused
		harmless = fileoption.Harmless
		honoured = fileoption.Honoured
	)
	return fileoption.OfRecords("CSV", []fileoption.Option{
		{Name: "sep", Classes: classes{honoured, honoured, honoured}, Alias: "delimiter"},
		{Name: "compression", Classes: classes{harmless, honoured, harmless}, Alias: "codec"},
		{Name: "quote", Classes: classes{honoured, honoured, honoured}},
		{Name: "escape", Classes: classes{honoured, honoured, honoured}},
		{Name: "comment", Classes: classes{honoured, honoured, honoured}},
		{Name: "header", Classes: classes{honoured, honoured, harmless}},
		{Name: "inferSchema", Classes: classes{honoured, harmless, harmless}},
		{Name: "enforceSchema", Classes: classes{honoured, harmless, harmless}},
		{Name: "preferDate", Classes: classes{honoured, harmless, honoured}},
		{Name: "ignoreLeadingWhiteSpace", Classes: classes{honoured, honoured, honoured}},
		{Name: "ignoreTrailingWhiteSpace", Classes: classes{honoured, honoured, honoured}},
		{Name: "nullValue", Classes: classes{honoured, honoured, honoured}},
		{Name: "emptyValue", Classes: classes{honoured, honoured, honoured}},
		{Name: "nanValue", Classes: classes{honoured, harmless, honoured}},
		{Name: "positiveInf", Classes: classes{honoured, harmless, honoured}},
		{Name: "negativeInf", Classes: classes{honoured, harmless, honoured}},
		{Name: "quoteAll", Classes: classes{harmless, honoured, honoured}},
		{Name: "escapeQuotes", Classes: classes{harmless, honoured, honoured}},
		// These size the buffers of Spark's parser.
		{Name: "maxColumns", Classes: classes{harmless, harmless, harmless}},
		{Name: "maxCharsPerColumn", Classes: classes{harmless, harmless, harmless}},
		{Name: "inputBufferSize", Classes: classes{harmless, harmless, harmless}},
		{Name: "unescapedQuoteHandling", Classes: classes{refused, harmless, refused}, Default: "STOP_AT_DELIMITER"},
		{Name: "columnPruning", Classes: classes{refused, harmless, harmless}, Default: "true"},
		{Name: "charToEscapeQuoteEscaping", Classes: classes{refused, refused, refused}},
		{Name: "extension", Classes: classes{harmless, refused, harmless}, Default: "csv"},
		// Spark has none of the rest.
		{Name: "skipRows", Classes: classes{honoured, refused, refused}, Default: "0"},
		{Name: "headerRows", Classes: classes{honoured, refused, refused}, Default: "1"},
		{Name: "footer", Classes: classes{honoured, refused, refused}},
		{Name: "decimalMark", Classes: classes{honoured, refused, refused}},
	})
}
