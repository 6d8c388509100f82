package wire

import (
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/dovetail/dovetail/internal/base/secret"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// A pointer or a string starts with one of these. Any greater number refers to an earlier one.
const (
	absent = iota // a nil pointer, or a string too short to share
	fresh
	firstReference
)

type encoder struct {
	variants []reflect.Type
	out      []byte
	pointers map[any]int       // the number of each that has been written
	texts    map[textAt]int    // likewise
	masked   map[textAt]string // scripts without their credentials
	fields   fieldCache
}

// A textAt is a string by its address, which spares comparing a long one.
type textAt struct {
	start  *byte
	length int
}

func (e *encoder) number(n int) { e.out = binary.AppendUvarint(e.out, uint64(n)) }

func (e *encoder) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.CanInt():
		e.out = binary.AppendVarint(e.out, v.Int())
	case v.CanUint():
		e.out = binary.AppendUvarint(e.out, v.Uint())
	case v.CanFloat():
		e.out = binary.AppendUvarint(e.out, math.Float64bits(v.Float()))
	case kind == reflect.String:
		e.text(v.String())
	case kind == reflect.Struct:
		if v.Type() == reflect.TypeFor[sqlerr.Span]() {
			v = reflect.ValueOf(e.withoutSecrets(v.Interface().(sqlerr.Span)))
		}
		for _, i := range e.fields.carried(v.Type()) {
			e.value(v.Field(i))
		}
	case kind == reflect.Array:
		e.elements(v)
	case v.IsZero():
		e.number(absent)
	case kind == reflect.Bool:
		e.number(fresh)
	case kind == reflect.Pointer:
		e.pointer(v)
	case kind == reflect.Interface:
		e.variant(v.Elem())
	default: // a slice or a map
		e.number(fresh + v.Len())
		e.elements(v)
	}
}

func (e *encoder) withoutSecrets(span sqlerr.Span) sqlerr.Span {
	at := textAt{unsafe.StringData(span.Text), len(span.Text)}
	if _, ok := e.masked[at]; !ok {
		e.masked[at] = secret.MaskProse(span.Text)
	}
	span.Text = e.masked[at]
	return span
}

func (e *encoder) elements(v reflect.Value) {
	switch {
	case v.Kind() == reflect.Map:
		for key, element := range v.Seq2() {
			e.value(key)
			e.value(element)
		}
	case isBytes(v.Type()):
		e.out = append(e.out, v.Bytes()...)
	default:
		for i := range v.Len() {
			e.value(v.Index(i))
		}
	}
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// startShared writes a reference to a value that has been written before, or else numbers it.
// It reports whether the value's contents must follow.
func startShared[K comparable](e *encoder, known map[K]int, key K) (isNew bool) {
	if index, ok := known[key]; ok {
		e.number(firstReference + index)
		return false
	}
	known[key] = len(known)
	e.number(fresh)
	return true
}

func (e *encoder) text(s string) {
	isNew := true
	if len(s) < minSharedText {
		e.number(absent)
	} else {
		isNew = startShared(e, e.texts, textAt{unsafe.StringData(s), len(s)})
	}
	if isNew {
		e.number(len(s))
		e.out = append(e.out, s...)
	}
}

func (e *encoder) pointer(v reflect.Value) {
	if zone, ok := reflect.TypeAssert[*time.Location](v); ok { // It goes by name.
		e.number(fresh)
		e.text(zone.String())
		return
	}
	isNew := startShared(e, e.pointers, v.Interface())
	if isNew {
		e.value(v.Elem())
	}
}

// variant writes what an interface holds: the index of its type, and then the value.
func (e *encoder) variant(v reflect.Value) {
	index := slices.Index(e.variants, v.Type())
	if index < 0 {
		panic("wire: the codec has no variant " + v.Type().String())
	}
	e.number(fresh + index)
	e.value(v)
}
