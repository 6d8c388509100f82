package jsontext

import (
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
)

// Options classes the options of JSON, in files and in functions such as from_json.
func Options() fileoption.Table {
	type classes = fileoption.Classes
	const (
		refused  = fileoption.Refused
		harmless = fileoption.Harmless
		honoured = fileoption.Honoured
	)
	return fileoption.OfRecords("JSON", []fileoption.Option{
		{Name: "compression", Classes: classes{harmless, honoured, harmless}},
		{Name: "primitivesAsString", Classes: classes{honoured, harmless, refused}, Default: "false"},
		{Name: "prefersDecimal", Classes: classes{honoured, harmless, refused}, Default: "false"},
		{Name: "inferTimestamp", Classes: classes{honoured, harmless, refused}, Default: "false"},
		{Name: "dropFieldIfAllNull", Classes: classes{honoured, harmless, refused}, Default: "false"},
		{Name: "allowNonNumericNumbers", Classes: classes{honoured, harmless, honoured}},
		{Name: "ignoreNullFields", Classes: classes{harmless, honoured, honoured}},
		{Name: "useUnsafeRow", Classes: classes{harmless, harmless, harmless}},
		{Name: "allowSingleQuotes", Classes: classes{refused, harmless, refused}, Default: "true"},
		{Name: "allowComments", Classes: classes{refused, harmless, refused}, Default: "false"},
		{Name: "allowUnquotedFieldNames", Classes: classes{refused, harmless, refused}, Default: "false"},
		{Name: "allowNumericLeadingZeros", Classes: classes{refused, harmless, refused}, Default: "false"},
		{Name: "allowBackslashEscapingAnyCharacter", Classes: classes{refused, harmless, refused}, Default: "false"},
		{Name: "allowUnquotedControlChars", Classes: classes{refused, harmless, refused}, Default: "false"},
		{Name: "pretty", Classes: classes{harmless, refused, refused}, Default: "false"},
		{Name: "writeNonAsciiCharacterAsCodePoint", Classes: classes{harmless, refused, refused}, Default: "false"},
	})
}
