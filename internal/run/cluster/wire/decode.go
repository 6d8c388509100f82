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
	fields   map[reflect.Type][]int
	rest     []byte
	damaged  bool
	pointers []reflect.Value
	texts    []string

	link    func(part any) error // may be nil
	linkErr error                // the first
}

func (d *decoder) expect(holds bool) bool {
	if !holds {
		d.damaged, d.rest = true, nil
	}
	return holds
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if !d.expect(size > 0) {
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// below returns n if it is less than the limit, and else 0.
func (d *decoder) below(n uint64, limit int) int {
	if !d.expect(n < uint64(limit)) {
		return 0
	}
	return int(n)
}

func (d *decoder) bytes(n uint64) (taken []byte) {
	length := d.below(n, len(d.rest)+1)
	taken, d.rest = d.rest[:length], d.rest[length:]
	return taken
}

func (d *decoder) value(v reflect.Value, depth int) {
	switch kind := v.Kind(); {
	case !d.expect(depth < maxDepth):
	case v.CanInt():
		n := d.number()
		v.SetInt(int64(n>>1) ^ -int64(n&1))
	case v.CanUint():
		v.SetUint(d.number())
	case v.CanFloat():
		v.SetFloat(math.Float64frombits(d.number()))
	case kind == reflect.String:
		v.SetString(d.text())
	case kind == reflect.Struct:
		for _, i := range carried(d.fields, v.Type()) {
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
		if start := d.number(); start != absent {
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
		d.expect(err == nil)
		v.Set(reflect.ValueOf(zone))
	case t.Kind() == reflect.Pointer && n == 0:
		v.Set(reflect.New(t.Elem()))
		d.pointers = append(d.pointers, v.Elem().Addr())
		d.value(v.Elem(), depth)
	case t.Kind() == reflect.Pointer:
		if place := d.below(n-1, len(d.pointers)); !d.damaged && d.expect(d.pointers[place].Type() == t) {
			v.Set(d.pointers[place])
		}
	case t.Kind() == reflect.Interface:
		if place := d.below(n, len(d.variants)); !d.damaged && d.expect(d.variants[place].Implements(t)) {
			v.Set(d.newValue(d.variants[place], depth))
		}
	case isBytes(t):
		v.SetBytes(slices.Clone(d.bytes(n)))
	case t.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(t))
		for left := d.below(n, len(d.rest)+1); left > 0 && !d.damaged; left-- {
			v.SetMapIndex(d.newValue(t.Key(), depth), d.newValue(t.Elem(), depth))
		}
	default: // It grows as elements arrive, so a false length costs nothing.
		v.Set(reflect.MakeSlice(t, 0, 0))
		for i, length := 0, d.below(n, len(d.rest)+1); i < length && !d.damaged; i++ {
			v.Grow(1)
			v.SetLen(i + 1)
			d.value(v.Index(i), depth)
		}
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
		if place := d.below(start-firstReference, len(d.texts)); !d.damaged {
			return d.texts[place]
		}
		return ""
	}
	s := string(d.bytes(d.number()))
	if start == fresh {
		d.texts = append(d.texts, s)
	}
	return s
}
