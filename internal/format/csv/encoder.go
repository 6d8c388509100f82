package csv

import (
	"fmt"
	"strings"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

type encoder struct {
	*textfile.Options
	fields  []types.Field
	times   *expr.TimeFormats
	special [256]bool // a value that holds the byte is quoted
	scratch []byte
}

// NewEncoder returns an encoder that spells values as Spark does.
func NewEncoder(o *textfile.Options, fields []types.Field) (textfile.Encoder, error) {
	if err := CheckFields(fields); err != nil {
		return nil, err
	}
	zone, err := o.Location()
	if err != nil {
		return nil, err
	}
	e := &encoder{Options: o, fields: fields}
	e.special['\n'], e.special['\r'], e.special[o.LineEnds()[0]] = true, true, true
	e.special[o.Quote], e.special[o.Separator[0]] = o.EscapeQuotes, len(o.Separator) == 1
	e.times, err = expr.NewTimeFormats(o.Patterns(), zone)
	return e, err
}

// AppendHeader implements textfile.Encoder.
func (e *encoder) AppendHeader(dst []byte) []byte {
	for i := 0; e.Header && i < len(e.fields); i++ {
		dst = e.appendCell(e.separated(dst, i), e.fields[i].Name, i)
	}
	return dst
}

func (e *encoder) separated(dst []byte, column int) []byte {
	if column == 0 {
		return dst
	}
	return append(dst, e.Separator...)
}

// AppendRecord implements textfile.Encoder.
func (e *encoder) AppendRecord(_ *vector.Arena, dst []byte, row []types.Value) (_ []byte, err error) {
	for i, v := range row {
		switch dst = e.separated(dst, i); {
		case v.Null && e.NullValue == "" && !e.QuoteAll:
		case v.Null && e.NullValue == "":
			dst = append(dst, e.Quote, e.Quote)
		case v.Null:
			dst = e.appendCell(dst, e.NullValue, i)
		case e.fields[i].Type.Kind == types.String:
			dst = e.appendCell(dst, v.Str, i)
		default:
			text, err := e.spell(e.fields[i].Type, v)
			if err != nil {
				return nil, err
			}
			dst = e.appendCell(dst, text, i)
		}
	}
	return dst, nil
}

// spell returns a value's text, which is valid until the next call.
func (e *encoder) spell(t types.Type, v types.Value) (_ string, err error) {
	switch {
	case t.IsDatetime():
		e.scratch, err = e.times.Append(e.scratch[:0], t.Kind, v.Int)
	case t.Kind == types.Binary:
		e.scratch = fmt.Appendf(e.scratch[:0], "[% X]", v.Str)
	default:
		if e.scratch = expr.AppendText(e.scratch[:0], t, v, expr.Env{}); t.Kind == types.Decimal {
			return expr.JavaDecimal(vector.AsString(e.scratch)), nil
		}
	}
	return vector.AsString(e.scratch), err
}

func (e *encoder) appendCell(dst []byte, text string, column int) []byte {
	if e.TrimLeading {
		text = trimLeft(text)
	}
	if e.TrimTrailing {
		text = trimRight(text)
	}
	if text == "" {
		return append(dst, e.EmptyValue...)
	}
	if !e.needsQuotes(text, column) {
		return append(dst, text...)
	}
	dst = append(dst, e.Quote)
	for _, c := range vector.AsBytes(text) {
		if c == e.Quote || c == e.Escape && c != 0 {
			dst = append(dst, e.Escape)
		}
		dst = append(dst, c)
	}
	return append(dst, e.Quote)
}

func (e *encoder) needsQuotes(text string, column int) bool {
	for _, c := range vector.AsBytes(text) {
		if e.special[c] {
			return true
		}
	}
	return e.QuoteAll || text[0] == e.Quote || column == 0 && text[0] == e.Comment || len(e.Separator) > 1 && strings.Contains(text, e.Separator)
}
