package syntax

import (
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

func whole(text string) sqlerr.Span { return sqlerr.Span{Text: text, End: len(text)} }

// ParseExpr parses an item of a select list.
func ParseExpr(text string) (Expr, error) { return parse(whole(text), (*parser).namedExpr) }

// ParseTableName parses a name with dots, such as "sales.orders".
func ParseTableName(text string) ([]string, error) { return parse(whole(text), (*parser).tableName) }

// ParseSchema parses columns such as "id INT, name STRING" as a struct, or else a type, which may be in JSON.
func ParseSchema(text string) (types.Type, error) {
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		return ParseJSONType(text)
	}
	t, err := ParseType(text)
	if err == nil {
		return t, nil
	}
	fields, asColumns := parse(whole(text), func(p *parser) []types.Field {
		return list(p, func() types.Field { return p.field(true) })
	})
	if asColumns != nil && sqlerr.Is(asColumns, sqlerr.ParseSyntaxError) && !sqlerr.Is(err, sqlerr.UnsupportedDatatype) {
		return types.Type{}, err
	}
	return types.StructOf(fields...), asColumns
}

// ParseColumnName splits a DataFrame's name for a column at the dots that are outside backticks.
func ParseColumnName(text string) ([]string, error) {
	var parts []string
	for rest := text; ; rest = rest[1:] {
		end := strings.IndexAny(rest+".", ".`")
		part := rest[:end]
		if strings.HasPrefix(rest, "`") {
			end = closingBacktick(rest) + 1
			if end == 0 {
				break
			}
			part = unquoteName(rest[:end])
		} else if end == 0 && text != "" {
			break
		}
		parts = append(parts, part)
		rest = rest[end:]
		if rest == "" {
			return parts, nil
		}
		if rest[0] != '.' {
			break
		}
	}
	return nil, sqlerr.InvalidAttributeNameSyntax.New(
		"%q is no column's name: a dot needs a name on each side, and backticks go around a whole name", text)
}

// closingBacktick returns where the quoted name at the start of the text ends, or -1.
func closingBacktick(text string) int {
	for i := 1; i < len(text); i++ {
		if strings.HasPrefix(text[i:], "``") {
			i++
		} else if text[i] == '`' {
			return i
		}
	}
	return -1
}
