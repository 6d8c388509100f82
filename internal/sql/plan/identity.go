package plan

import (
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
)

// An Identity is a digest of every field of every operator, so that a new field cannot be forgotten.
// Those that cannot change the rows opt out with the tag `identity:"-"`.
type Identity = [sha256.Size]byte

// IdentityOf returns a digest that is equal for plans which differ only in the names and ids of their columns.
func IdentityOf(root Node) Identity {
	var d Digest
	d.Add(&root)
	return d.Sum()
}

// A Digest computes an Identity. The zero Digest is empty.
type Digest struct {
	hash   hash.Hash
	bytes  []byte // that are not in the hash yet
	places map[expr.ColumnID]int
	// Volatile says that a call of a volatile function has been added.
	Volatile bool
}

// Add adds a value, which must be plain data.
func (d *Digest) Add(value any) { d.encode(reflect.ValueOf(value)) }

// Sum returns the identity of all that has been added.
func (d *Digest) Sum() Identity {
	d.flush()
	return Identity(d.hash.Sum(nil))
}

// maxPendingBytes keeps a Digest from holding a copy of a long list of files.
const maxPendingBytes = 32 << 10

func (d *Digest) flush() {
	if d.hash == nil {
		d.hash = sha256.New()
	}
	d.hash.Write(d.bytes)
	d.bytes = d.bytes[:0]
}

// place numbers columns in the order that they are met.
func (d *Digest) place(id expr.ColumnID) {
	if d.places == nil {
		d.places = map[expr.ColumnID]int{}
	}
	if _, ok := d.places[id]; !ok {
		d.places[id] = len(d.places)
	}
	d.number(uint64(d.places[id]))
}

func (d *Digest) number(n uint64) { d.bytes = binary.AppendUvarint(d.bytes, n) }

func (d *Digest) flag(set bool) {
	if set {
		d.number(1)
	} else {
		d.number(0)
	}
}

func (d *Digest) text(s string) {
	d.number(uint64(len(s)))
	d.bytes = append(d.bytes, s...)
}

func (d *Digest) encode(v reflect.Value) {
	if len(d.bytes) > maxPendingBytes {
		d.flush()
	}
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[expr.ColumnID]():
		d.place(expr.ColumnID(v.Int()))
	case v.Type() == reflect.TypeFor[expr.ColumnSet](): // Only the optimizer fills one.
		d.number(uint64(v.Len()))
	case v.CanInt():
		d.number(uint64(v.Int()))
	case v.CanUint():
		d.number(v.Uint())
	case v.CanFloat():
		d.number(math.Float64bits(v.Float()))
	case kind == reflect.Bool:
		d.flag(v.Bool())
	case kind == reflect.String:
		d.text(v.String())
	case kind == reflect.Pointer, kind == reflect.Interface:
		d.encodeReferent(v)
	case kind == reflect.Slice, kind == reflect.Array:
		d.number(uint64(v.Len()))
		for i := range v.Len() {
			d.encode(v.Index(i))
		}
	case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		d.encodeEntries(v)
	case kind == reflect.Struct:
		d.encodeFields(v)
	default:
		panic("plan: a plan holds a " + v.Type().String() + ", which is not plain data")
	}
}

// encodeReferent adds what a pointer or an interface holds.
func (d *Digest) encodeReferent(v reflect.Value) {
	d.flag(!v.IsNil())
	if v.IsNil() {
		return
	}
	if v.Kind() == reflect.Interface {
		d.text(v.Elem().Type().String())
	}
	d.encode(v.Elem())
}

// encodeEntries adds a map, such as a table's options, in the order of its keys.
func (d *Digest) encodeEntries(v reflect.Value) {
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	d.number(uint64(len(keys)))
	for _, key := range keys {
		d.encode(key)
		d.encode(v.MapIndex(key))
	}
}

// callsVolatile is IsVolatileCall for an Expr that may have been reached through unexported fields.
func callsVolatile(call reflect.Value) bool {
	entry := call.FieldByName("Function")
	return !entry.IsNil() && entry.Elem().FieldByName("Volatile").Bool()
}

func (d *Digest) encodeFields(v reflect.Value) {
	t := v.Type()
	isExpr := t == reflect.TypeFor[expr.Expr]()
	isCall := isExpr && expr.Op(v.FieldByName("Op").Uint()) == expr.OpCall
	if isCall && callsVolatile(v) {
		d.Volatile = true
	}
	// The name of a function counts, and that of a column does not.
	namesColumn := isExpr && !isCall || t == reflect.TypeFor[expr.Column]() || t == reflect.TypeFor[expr.Named]()
	for i := range t.NumField() {
		field := t.Field(i)
		switch {
		case field.Tag.Get("identity") == "-":
		case field.Type == reflect.TypeFor[sqlerr.Span]():
		case namesColumn && field.Name == "Name":
		default:
			d.encode(v.Field(i))
		}
	}
}
