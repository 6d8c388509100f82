package wire

import (
	"encoding/binary"
	"math"
	"reflect"
	"slices"

	"github.com/dovetail/dovetail/internal/value/datetime"
)

// Once a decoder has met damage, it reads only zeros, which end every value.
type decoder struct {
	variants []reflect.Type
	fields   fieldCache
	rest     []byte
	damaged  bool
	pointers []reflect.Value
	texts    []string

	link    func(part any) error // may be nil
	linkErr error                // the first
}

func (d *decoder) fail() {
	d.damaged = true
	d.rest = nil
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// length returns n as the length of something that follows. Each element takes at least a byte.
func (d *decoder) length(n uint64) int {
	if n > uint64(len(d.rest)) {
		d.fail()
		return 0
	}
	return int(n)
}

func (d *decoder) bytes(n uint64) []byte {
	length := d.length(n)
	taken := d.rest[:length]
	d.rest = d.rest[length:]
	return taken
}

func (d *decoder) value(v reflect.Value, depth int) {
	switch kind := v.Kind(); {
	case depth >= maxDepth:
		d.fail()
	case v.CanInt():
		n := d.number()
		v.SetInt(int64(n>>1) ^ -int64(n&1)) // as binary.Varint does
	case v.CanUint():
		v.SetUint(d.number())
	case v.CanFloat():
		v.SetFloat(math.Float64frombits(d.number()))
	case kind == reflect.String:
		v.SetString(d.text())
	case kind == reflect.Struct:
		for _, i := range d.fields.carried(v.Type()) {
			d.value(v.Field(i), depth+1)
		}
		if d.link != nil && d.linkErr == nil {
			d.linkErr = d.link(v.Addr().Interface())
		}
	case kind == reflect.Array:
		for i := range v.Len() {
			d.value(v.Index(i), depth+1)
		}
	default:
		start := d.number()
		if start != absent {
			d.present(v, start-fresh, depth+1)
		}
	}
}

// present reads a value that is not its type's zero, given the number that it starts with.
func (d *decoder) present(v reflect.Value, n uint64, depth int) {
	switch t := v.Type(); {
	case t.Kind() == reflect.Bool:
		v.SetBool(true)
	case isZone(t):
		zone, err := datetime.LoadZone(d.text())
		if err != nil {
			d.fail()
		}
		v.Set(reflect.ValueOf(zone))
	case t.Kind() == reflect.Pointer:
		d.pointer(v, n, depth)
	case t.Kind() == reflect.Interface:
		d.variant(v, n, depth)
	case isBytes(t):
		v.SetBytes(slices.Clone(d.bytes(n)))
	case t.Kind() == reflect.Map:
		d.entries(v, d.length(n), depth)
	default:
		d.elements(v, d.length(n), depth)
	}
}

// pointer reads a new pointer's value if n is 0, and else refers to the nth pointer that was read.
func (d *decoder) pointer(v reflect.Value, n uint64, depth int) {
	switch {
	case n == 0:
		v.Set(reflect.New(v.Type().Elem()))
		d.pointers = append(d.pointers, v.Elem().Addr()) // It is numbered before the pointers within it.
		d.value(v.Elem(), depth)
	case n <= uint64(len(d.pointers)) && d.pointers[n-1].Type() == v.Type():
		v.Set(d.pointers[n-1])
	default:
		d.fail()
	}
}

func (d *decoder) variant(v reflect.Value, index uint64, depth int) {
	if index >= uint64(len(d.variants)) || !d.variants[index].Implements(v.Type()) {
		d.fail()
		return
	}
	v.Set(d.newValue(d.variants[index], depth))
}

func (d *decoder) entries(v reflect.Value, length, depth int) {
	v.Set(reflect.MakeMap(v.Type()))
	for i := 0; i < length && !d.damaged; i++ {
		key := d.newValue(v.Type().Key(), depth)
		v.SetMapIndex(key, d.newValue(v.Type().Elem(), depth))
	}
}

// elements grows a slice as its elements arrive, so that a false length costs nothing.
func (d *decoder) elements(v reflect.Value, length, depth int) {
	v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	for i := 0; i < length && !d.damaged; i++ {
		v.Grow(1)
		v.SetLen(i + 1)
		d.value(v.Index(i), depth)
	}
}

func (d *decoder) newValue(t reflect.Type, depth int) reflect.Value {
	v := reflect.New(t).Elem()
	d.value(v, depth)
	return v
}

func (d *decoder) text() string {
	start := d.number()
	if start >= firstReference {
		index := start - firstReference
		if index >= uint64(len(d.texts)) {
			d.fail()
			return ""
		}
		return d.texts[index]
	}
	s := string(d.bytes(d.number()))
	if start == fresh {
		d.texts = append(d.texts, s)
	}
	return s
}
