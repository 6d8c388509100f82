package syntax

import (
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/types"
)

func whole(text string) sqlerr.Span { return sqlerr.Span{Text: text, End: len(text)} }

// ParseExpr parses an item of a select list.
func ParseExpr(text string) (Expr, error) { return parse(whole(text), (*parser).namedExpr) }

// ParseTableName parses a name with dots, such as "sales.orders".
func ParseTableName(text string) ([]string, error) { return parse(whole(text), (*parser).tableName) }

// ParseSchema parses columns such as "id INT, name STRING" as a struct, or else a type.
func ParseSchema(text string) (types.Type, error) {
	t, err := ParseType(text)
	if err == nil {
		return t, nil
	}
	fields, asColumns := parse(whole(text), func(p *parser) []types.Field {
		return list(p, func() types.Field { return p.field(true) })
	})
	if asColumns != nil && sqlerr.Class(asColumns) == "PARSE_SYNTAX_ERROR" && sqlerr.Class(err) != "UNSUPPORTED_DATATYPE" {
		return types.Type{}, err
	}
	return types.StructOf(fields...), asColumns
}
