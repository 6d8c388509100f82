package syntax

import (
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

func simpleKind(word string) (types.Kind, bool) {
	switch word {
	case "VOID":
		return types.Null, true
	case "BOOLEAN":
		return types.Boolean, true
	case "TINYINT", "BYTE":
		return types.Byte, true
	case "SMALLINT", "SHORT":
		return types.Short, true
	case "INT", "INTEGER":
		return types.Int, true
	case "BIGINT", "LONG":
		return types.Long, true
	case "FLOAT", "REAL":
		return types.Float, true
	case "DOUBLE":
		return types.Double, true
	case "STRING":
		return types.String, true
	case "BINARY":
		return types.Binary, true
	case "DATE":
		return types.Date, true
	case "TIMESTAMP", "TIMESTAMP_LTZ":
		return types.Timestamp, true
	case "TIMESTAMP_NTZ":
		return types.TimestampNTZ, true
	}
	return 0, false
}

func (p *parser) dataType() types.Type {
	start := p.pos
	if !p.peek(0).isName() {
		p.expected("a type")
	}
	word := strings.ToUpper(p.name())
	if kind, ok := simpleKind(word); ok {
		if kind == types.Timestamp && p.accept("WITHOUT", "TIME", "ZONE") {
			kind = types.TimestampNTZ
		}
		if kind == types.String && p.at("COLLATE") {
			p.collation()
		}
		return types.Of(kind)
	}
	switch word {
	case "DECIMAL", "DEC", "NUMERIC":
		return p.decimalType(start)
	case "CHAR", "CHARACTER", "VARCHAR": // Outside a table's definition, Spark ignores the length.
		if !p.accept("(") {
			p.fail(sqlerr.DatatypeMissingSize.New("%s needs a length, as in %[1]s(10)", word).At(p.since(start)))
		}
		p.size()
		p.expect(")")
		return types.Of(types.String)
	case "INTERVAL":
		return p.intervalType()
	case "ARRAY", "MAP", "STRUCT":
		return p.nestedType(start, word)
	case "VARIANT", "TIME", "GEOMETRY", "GEOGRAPHY":
		p.fail(sqlerr.Unsupported("the type %s", word).At(p.since(start)))
	}
	common := strings.Fields(
		"BOOLEAN TINYINT SMALLINT INT INTEGER BIGINT FLOAT DOUBLE DECIMAL STRING VARCHAR BINARY DATE TIMESTAMP")
	suggestion := sqlerr.DidYouMean(word, common)
	p.fail(sqlerr.UnsupportedDatatype.New("there is no type %s%s", word, suggestion).At(p.since(start)))
	return types.Type{}
}

func (p *parser) size() int {
	n, err := strconv.Atoi(p.source(p.peek(0)))
	if err != nil {
		p.expected("a whole number")
	}
	p.take()
	return n
}

func (p *parser) decimalType(start int) types.Type {
	precision := 10
	scale := 0
	if p.accept("(") {
		precision = p.size()
		if p.accept(",") {
			scale = p.size()
		}
		p.expect(")")
	}
	switch {
	case precision > types.MaxPrecision:
		p.fail(sqlerr.DecimalPrecisionExceedsMaxPrecision.New(
			"a DECIMAL has at most %d digits", types.MaxPrecision).At(p.since(start)))
	case precision == 0 || scale > precision:
		p.fail(sqlerr.UnsupportedDatatype.New(
			"a DECIMAL's precision must be positive, and no less than its scale").At(p.since(start)))
	}
	return types.DecimalOf(precision, scale)
}

func (p *parser) nestedType(start int, word string) types.Type {
	defer p.leave(p.enter())
	if word == "STRUCT" && (p.accept("<>") || p.accept("<", ">")) {
		return types.StructOf()
	}
	if !p.accept("<") {
		incomplete := map[string]sqlerr.Condition{
			"ARRAY":  sqlerr.IncompleteTypeDefinitionArray,
			"MAP":    sqlerr.IncompleteTypeDefinitionMap,
			"STRUCT": sqlerr.IncompleteTypeDefinitionStruct,
		}
		p.fail(incomplete[word].New("%s needs the types of its parts, in <>", word).At(p.since(start)))
	}
	var nested types.Type
	switch word {
	case "ARRAY":
		nested = types.ArrayOf(p.dataType(), true)
	case "MAP":
		key := p.dataType()
		p.expect(",")
		nested = types.MapOf(key, p.dataType(), true)
	default:
		nested = types.StructOf(list(p, func() types.Field { return p.field(true) })...)
	}
	p.closeAngle()
	return nested
}

// closeAngle takes one ">", which the lexer may have joined with what follows it.
func (p *parser) closeAngle() {
	if t := &p.tokens[p.pos]; len(t.key) > 1 && t.key[0] == '>' {
		t.key = t.key[1:]
		t.start++
		return
	}
	p.expect(">")
}

func (p *parser) field(inStruct bool) types.Field {
	field := types.Field{Name: p.definedName()}
	if inStruct {
		p.accept(":")
	}
	field.Type = p.dataType()
	field.Nullable = !p.accept("NOT", "NULL")
	p.comment() // A field's is not kept.
	return field
}
