package physical

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/plan"
	"github.com/dovetail/dovetail/internal/sqlerr"
)

// An identity is equal for two subplans only if they return the same rows. It is a digest of
// every field of every operator, so that a new field cannot be forgotten; those that cannot change
// the rows opt out with the tag `identity:"-"`. Columns count by their place in the input.
type identity [sha256.Size]byte

// identities remembers what each exchange that has run is, and what it wrote.
type identities struct {
	nodes   map[int]identity // by ID: a node returns the same rows however the plan under it adapts
	written map[identity]*Output
}

func (all *identities) remember(exchange *Node, written *Output) {
	if all.written == nil {
		all.written = map[identity]*Output{}
	}
	all.written[all.of(exchange)] = written
}

func (all *identities) find(exchange *Node) *Output {
	if len(all.written) == 0 {
		return nil
	}
	return all.written[all.of(exchange)]
}

func (all *identities) forget(isGone func(*Output) bool) {
	for id, written := range all.written {
		if isGone(written) {
			delete(all.written, id)
		}
	}
}

func (all *identities) of(n *Node) identity {
	switch n.Op.(type) {
	case *ShuffleRead, *RuntimeFilter: // They are added just before their stage runs.
		return all.of(n.Inputs[0])
	}
	if id, ok := all.nodes[n.ID]; ok {
		return id
	}
	e := encoder{places: map[expr.ColumnID]int{}}
	for _, input := range n.Inputs {
		id := all.of(input)
		e.bytes = append(e.bytes, id[:]...)
		for _, c := range input.Columns {
			e.place(c.ID)
		}
	}
	e.bytes = append(e.bytes, reflect.TypeOf(n.Op).String()...)
	if e.encode(reflect.ValueOf(n.Op)); e.volatile { // Its rows depend on its partitions and their order, so it is like no other.
		e.bytes = fmt.Appendf(e.bytes, "%p", n)
	}
	if all.nodes == nil {
		all.nodes = map[int]identity{}
	}
	all.nodes[n.ID] = sha256.Sum256(e.bytes)
	return all.nodes[n.ID]
}

type encoder struct {
	bytes    []byte
	places   map[expr.ColumnID]int
	volatile bool
}

// place numbers columns in the order that they are met.
func (e *encoder) place(id expr.ColumnID) {
	if _, ok := e.places[id]; !ok {
		e.places[id] = len(e.places)
	}
	e.number(uint64(e.places[id]))
}

func (e *encoder) number(n uint64) { e.bytes = binary.AppendUvarint(e.bytes, n) }

func (e *encoder) encode(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[expr.ColumnID]():
		e.place(expr.ColumnID(v.Int()))
	case v.CanInt():
		e.number(uint64(v.Int()))
	case v.CanUint():
		e.number(v.Uint())
	case v.CanFloat():
		e.number(math.Float64bits(v.Float()))
	case kind == reflect.Bool, kind == reflect.Pointer:
		if v.IsZero() {
			e.number(0)
		} else if e.number(1); kind == reflect.Pointer {
			e.encode(v.Elem())
		}
	case v.Type() == reflect.TypeFor[plan.Node]():
		e.bytes = append(e.bytes, v.Elem().Type().String()...)
		e.encode(v.Elem())
	case v.Type() == reflect.TypeFor[expr.ColumnSet](): // Only the optimizer fills one.
		e.number(uint64(v.Len()))
	case kind == reflect.String:
		e.number(uint64(v.Len()))
		e.bytes = append(e.bytes, v.String()...)
	case kind == reflect.Slice, kind == reflect.Array:
		e.number(uint64(v.Len()))
		for i := range v.Len() {
			e.encode(v.Index(i))
		}
	case kind == reflect.Struct:
		e.encodeFields(v)
	default:
		panic("physical: a plan holds a " + v.Type().String() + ", which is not plain data")
	}
}

func (e *encoder) encodeFields(v reflect.Value) {
	t := v.Type()
	isColumn := slices.Contains([]reflect.Type{reflect.TypeFor[expr.Column](), reflect.TypeFor[expr.Named]()}, t) ||
		t == reflect.TypeFor[expr.Expr]() && expr.Op(v.FieldByName("Op").Uint()) != expr.OpCall
	if t == reflect.TypeFor[expr.Expr]() && !isColumn && expr.IsVolatileFunction(v.FieldByName("Name").String()) {
		e.volatile = true
	}
	for i := range t.NumField() {
		field := t.Field(i)
		if field.Tag.Get("identity") != "-" && field.Type != reflect.TypeFor[sqlerr.Span]() && (!isColumn || field.Name != "Name") {
			e.encode(v.Field(i))
		}
	}
}

// LogicalIdentity returns a digest that is equal for logical plans which differ only in the names and ids of their columns.
func LogicalIdentity(root plan.Node) [sha256.Size]byte {
	e := encoder{places: map[expr.ColumnID]int{}}
	e.encode(reflect.ValueOf(&root).Elem())
	return sha256.Sum256(e.bytes)
}
