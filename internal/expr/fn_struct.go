package expr

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	makeStruct = "struct"
	// GetField is the call for a field of a struct, or of each in an array. Its second argument is the field's index.
	GetField = "."
)

func structFunctions() []function {
	return []function{
		{
			name: makeStruct, doc: "struct(a, b AS name, ...) is the struct of the values. So is (a, b, ...).",
			params: []param{anyParam}, optional: 1, variadic: true, nullable: neverNull, kernel: fixed(packArguments),
			expand: func(args []*Expr) (*Expr, error) { return Struct(make([]string, len(args)), args), nil },
		},
		{
			name: "named_struct", doc: "named_struct(name, value, ...) is the struct of the values.",
			params: []param{anyParam}, optional: 1, variadic: true, expand: expandNamedStruct,
		},
		{
			name: GetField, params: []param{anyParam, anyParam}, kernel: fieldKernel,
			expand:      func([]*Expr) (*Expr, error) { return nil, sqlerr.Unsupported("calling `.` as a function") },
			addsNullsIf: func(args []*Expr) bool { return args[0].Type.Kind == types.Struct && selectedField(args).Nullable },
		},
	}
}

// Struct returns the struct of the values. A field whose name is empty is named for its place.
func Struct(names []string, values []*Expr) *Expr {
	fields := make([]types.Field, len(values))
	for i, value := range values {
		if fields[i] = (types.Field{Name: names[i], Type: value.Type, Nullable: value.Nullable}); names[i] == "" {
			fields[i].Name = "col" + strconv.Itoa(i+1)
		}
	}
	return &Expr{Op: OpCall, Name: makeStruct, Type: types.StructOf(fields...), Args: values}
}

func expandNamedStruct(args []*Expr) (*Expr, error) {
	if len(args)%2 != 0 {
		return nil, sqlerr.WrongNumArgsWithoutSuggestion.New("`named_struct` takes pairs of a name and a value")
	}
	var names []string
	var values []*Expr
	for pair := range slices.Chunk(args, 2) {
		name := types.Value{Null: true}
		if pair[0].Type.Kind == types.String && pair[0].IsConstant() {
			var err error
			if name, err = Constant(pair[0], Env{}); err != nil {
				return nil, err
			}
		}
		if name.Null {
			return nil, sqlerr.DatatypeMismatchCreateNamedStructWithoutFoldableString.New(
				"the name of a field must be a constant string").At(pair[0].Span)
		}
		names, values = append(names, name.Str), append(values, pair[1])
	}
	e := Struct(names, values)
	for i, name := range names {
		e.Type.Fields[i].Name = name // It may be empty.
	}
	return e, nil
}

// packArguments makes a struct or an array of each row's arguments.
func packArguments(f *frame) (*vector.Vector, error) { return withArguments(f, eachList) }

// withArguments makes a value whose parts are each row's arguments, by eachList or eachMap.
func withArguments(f *frame, each func(*frame, func([]string, int) ([]string, error)) (*vector.Vector, error)) (_ *vector.Vector, err error) {
	args := make([]operand[string], len(f.args))
	for i, v := range f.args {
		if args[i], err = asParts(f.arena, v); err != nil {
			return nil, err
		}
	}
	return each(f, func(out []string, row int) ([]string, error) {
		for _, arg := range args {
			out = append(out, arg.at(row))
		}
		return out, nil
	})
}

// structOf returns the type of a struct, or of the structs in an array.
func structOf(t types.Type) (types.Type, bool) {
	if t.Kind == types.Array {
		t = t.Fields[0].Type
	}
	return t, t.Kind == types.Struct
}

func selectedField(args []*Expr) types.Field {
	t, _ := structOf(args[0].Type)
	return t.Fields[args[1].Value.Int]
}

// FieldAt returns a field of a struct, or the array of that field from an array of structs.
func FieldAt(e *Expr, index int) *Expr {
	out := &Expr{Op: OpCall, Name: GetField, Args: []*Expr{e, intLiteral(index)}}
	field := selectedField(out.Args)
	if out.Type, out.Nullable = field.Type, out.function().isNullable(out.Args); e.Type.Kind == types.Array {
		out.Type = types.ArrayOf(field.Type, field.Nullable || element(e).Nullable)
	}
	return out
}

// FindField returns the index of the one field of a struct type that has the name.
func FindField(t types.Type, name string) (int, error) {
	matches := func(f types.Field) bool { return strings.EqualFold(f.Name, name) }
	index := slices.IndexFunc(t.Fields, matches)
	switch {
	case index < 0:
		return 0, sqlerr.FieldNotFound.New("no field `%s` in %s", name, t)
	case slices.ContainsFunc(t.Fields[index+1:], matches):
		return 0, sqlerr.AmbiguousReferenceToFields.New("more than one field of %s is named `%s`", t, name)
	}
	return index, nil
}

// Member returns e.name.
func Member(e *Expr, name string) (*Expr, error) { return ANSI.Extract(e, stringLiteral(name)) }

// Extract returns e[key]: a field, an element or the value of a key.
func (d Dialect) Extract(e, key *Expr) (*Expr, error) {
	t, hasFields := structOf(e.Type)
	switch {
	case hasFields && key.Op == OpLiteral && key.Type.Kind == types.String && !key.Value.Null:
		index, err := FindField(t, key.Value.Str)
		if err != nil {
			return nil, err
		}
		return FieldAt(e, index), nil
	case e.Type.Kind == types.Struct:
		return nil, sqlerr.InvalidExtractFieldType.New("the name of a field must be a string in quotes").At(key.Span)
	case !e.Type.IsNested():
		return nil, sqlerr.InvalidExtractBaseFieldType.New("a value of type %s has no fields or elements", e.Type.SQL())
	}
	return d.Call(Subscript, e, key)
}

func fieldKernel(e *Expr, env Env) (kernel, error) {
	t, _ := structOf(e.Args[0].Type)
	index := int(e.Args[1].Value.Int)
	if e.Args[0].Type.Kind == types.Struct {
		return func(f *frame) (*vector.Vector, error) { return nested.Field(f.arena, f.args[0], index) }, nil
	}
	return onParts(func(f *frame) (*vector.Vector, error) {
		structs := partsOf(f.args[0])
		return eachList(f, func(out []string, row int) ([]string, error) {
			for _, part := range structs.at(row) {
				for i, rest := 0, part[1:]; i <= index && rest != ""; i++ {
					part, rest = nested.CutPart(&t.Fields[i].Type, rest)
				}
				out = append(out, part)
			}
			return out, nil
		})
	})(e, env)
}
