// Package wire carries plain data between two processes of the same build: plans one way, reports the other.
//
// A value is written field by field, with no names. Pointers and long strings are written once and
// then referred to, so a tree that shares its parts stays as small as it is in memory. encoding/gob
// would repeat a query's text for each of its expressions, and turn -0.0 into 0. A field with the tag
// `wire:"-"` is left out, and so are the credentials in the text of a script.
//
//	| shape: a digest of the types | value | CRC-32C of both |
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"io"
	"reflect"
	"slices"
	"time"
)

// ErrShape is the error for data that a build with other types wrote.
var ErrShape = errors.New("it was written by another version of dovetail")

// ErrDamaged is the error for data that is cut or changed.
var ErrDamaged = errors.New("it is damaged")

const (
	shapeBytes    = 8
	checksumBytes = 4
	// minSharedText is the length from which a string is worth looking up.
	minSharedText = 64
	// maxDepth is far past the deepest plan, and well within Go's stack.
	maxDepth = 200_000
)

// A Codec writes and reads values of one type.
type Codec[T any] struct {
	variants []reflect.Type
	shape    uint64
	link     func(part any) error
}

// NewCodec returns the codec of a type whose interfaces hold values like the variants. It panics
// if any part is not plain data, so that a new field cannot be dropped unnoticed.
func NewCodec[T any](variants ...any) Codec[T] {
	c := Codec[T]{}
	digest := fnv.New64a()
	seen := map[reflect.Type]bool{}
	describe(digest, reflect.TypeFor[T](), seen)
	for _, variant := range variants {
		c.variants = append(c.variants, reflect.TypeOf(variant))
		describe(digest, reflect.TypeOf(variant), seen)
	}
	c.shape = digest.Sum64()
	return c
}

func isZone(t reflect.Type) bool { return t == reflect.TypeFor[*time.Location]() }

func isLeftOut(field reflect.StructField) bool { return field.Tag.Get("wire") == "-" }

// A fieldCache has, for each struct type met so far, the indexes of the fields that are not left out.
type fieldCache map[reflect.Type][]int

func (c fieldCache) carried(t reflect.Type) []int {
	indexes, ok := c[t]
	if ok {
		return indexes
	}
	for i := range t.NumField() {
		if !isLeftOut(t.Field(i)) {
			indexes = append(indexes, i)
		}
	}
	c[t] = indexes
	return indexes
}

// describe writes what the encoding of a type depends on, for the digest of the shape.
func describe(out io.Writer, t reflect.Type, seen map[reflect.Type]bool) {
	_, _ = fmt.Fprint(out, t, t.Kind(), ";")
	if seen[t] || isZone(t) {
		return
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Map:
		describe(out, t.Key(), seen)
		describe(out, t.Elem(), seen)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		describe(out, t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if isLeftOut(field) {
				continue
			}
			if !field.IsExported() {
				panic(fmt.Sprintf("wire: %s.%s is not exported", t, field.Name))
			}
			_, _ = io.WriteString(out, field.Name)
			describe(out, field.Type, seen)
		}
	case reflect.Func, reflect.Chan, reflect.UnsafePointer, reflect.Uintptr, reflect.Complex64, reflect.Complex128:
		panic(fmt.Sprintf("wire: %s is not plain data", t))
	default: // A number, a string or an interface has no parts of its own.
	}
}

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// Encode returns the bytes of a value.
func (c Codec[T]) Encode(value *T) []byte {
	e := encoder{
		variants: c.variants,
		fields:   fieldCache{},
		pointers: map[any]int{},
		texts:    map[textAt]int{},
		masked:   map[textAt]string{},
		out:      binary.LittleEndian.AppendUint64(nil, c.shape),
	}
	e.value(reflect.ValueOf(value).Elem())
	return binary.LittleEndian.AppendUint32(e.out, checksum(e.out))
}

// Linking returns the codec whose Decode passes link a pointer to each struct that it has read, inner ones first.
// That is where the fields that were left out can be filled in. An error from link is Decode's.
func (c Codec[T]) Linking(link func(part any) error) Codec[T] {
	c.link = link
	return c
}

// Decode returns the value that the bytes hold.
func (c Codec[T]) Decode(data []byte) (*T, error) {
	end := len(data) - checksumBytes
	if end < shapeBytes || checksum(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, ErrDamaged
	}
	if binary.LittleEndian.Uint64(data) != c.shape {
		return nil, ErrShape
	}
	d := decoder{
		link:     c.link,
		variants: c.variants,
		fields:   fieldCache{},
		rest:     slices.Clip(data[shapeBytes:end]),
	}
	value := new(T)
	d.value(reflect.ValueOf(value).Elem(), 0)
	if d.damaged || len(d.rest) > 0 {
		return nil, ErrDamaged
	}
	if d.linkErr != nil {
		return nil, d.linkErr
	}
	return value, nil
}
