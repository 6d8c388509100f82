package expr

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	makeStruct = "struct"
	// GetField is the call for a field of a struct, or of each in an array. Its second argument is the field's index.
	GetField = "."
)

func structFunctions() []Function {
	return []Function{
		{
			Name:     makeStruct,
			Doc:      "struct(a, b AS name, ...) is the struct of the values. So is (a, b, ...).",
			Params:   []Param{AnyParam},
			Optional: 1,
			Variadic: true,
			Nullable: NeverNull,
			Kernel:   FixedKernel(kernel.PackArguments),
			Expand: func(_ Builder, args []*Expr) (*Expr, error) {
				return Struct(make([]string, len(args)), args), nil
			},
		},
		{
			Name:     "named_struct",
			Doc:      "named_struct(name, value, ...) is the struct of the values.",
			Params:   []Param{AnyParam},
			Optional: 1,
			Variadic: true,
			Expand:   expandNamedStruct,
		},
		{
			Name:   GetField,
			Params: []Param{AnyParam, AnyParam},
			Kernel: fieldKernel,
			Expand: func(Builder, []*Expr) (*Expr, error) {
				return nil, sqlerr.Unsupported("calling `.` as a function")
			},
			AddsNullsIf: func(args []*Expr) bool {
				return args[0].Type.Kind == types.Struct && SelectedField(args).Nullable
			},
		},
	}
}

// Struct returns the struct of the values. A field whose name is empty is named for its place.
func Struct(names []string, values []*Expr) *Expr {
	fields := make([]types.Field, len(values))
	for i, value := range values {
		fields[i] = (types.Field{Name: names[i], Type: value.Type, Nullable: value.Nullable})
		if names[i] == "" {
			fields[i].Name = "col" + strconv.Itoa(i+1)
		}
	}
	return operatorCall(makeStruct, types.StructOf(fields...), false, values...)
}

func expandNamedStruct(_ Builder, args []*Expr) (*Expr, error) {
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
		names = append(names, name.Str)
		values = append(values, pair[1])
	}
	e := Struct(names, values)
	for i, name := range names {
		e.Type.Fields[i].Name = name // It may be empty.
	}
	return e, nil
}

// structOf returns the type of a struct, or of the structs in an array.
func structOf(t types.Type) (types.Type, bool) {
	if t.Kind == types.Array {
		t = t.Fields[0].Type
	}
	return t, t.Kind == types.Struct
}

// SelectedField returns the field that a call of GetField with the arguments reads.
func SelectedField(args []*Expr) types.Field {
	t, _ := structOf(args[0].Type)
	return t.Fields[args[1].Value.Int]
}

// FieldAt returns a field of a struct, or the array of that field from an array of structs.
func FieldAt(e *Expr, index int) *Expr {
	out := operatorCall(GetField, types.Type{}, false, e, IntLiteral(index))
	field := SelectedField(out.Args)
	out.Nullable = out.Function.isNullable(out.Args)
	out.Type = field.Type
	if e.Type.Kind == types.Array {
		out.Type = types.ArrayOf(field.Type, field.Nullable || ElementOf(e).Nullable)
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
func Member(e *Expr, name string) (*Expr, error) { return ANSI.Extract(e, StringLiteral(name)) }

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

func fieldKernel(e *Expr, env Env) (kernel.Func, error) {
	t, _ := structOf(e.Args[0].Type)
	index := int(e.Args[1].Value.Int)
	if e.Args[0].Type.Kind == types.Struct {
		return func(f *kernel.Frame) (*vector.Vector, error) { return nested.Field(f.Arena, f.Args[0], index) }, nil
	}
	return OnParts(func(f *kernel.Frame) (*vector.Vector, error) {
		structs := kernel.PartsOf(f.Args[0])
		return kernel.EachList(f, func(out []string, row int) ([]string, error) {
			for _, part := range structs.At(row) {
				for i, rest := 0, part[1:]; i <= index && rest != ""; i++ {
					part, rest = nested.CutPart(&t.Fields[i].Type, rest)
				}
				out = append(out, part)
			}
			return out, nil
		})
	})(e, env)
}

// subscriptFunction is a[i] and m[key].
func subscriptFunction() Function {
	return Function{
		Name:      Subscript,
		Params:    []Param{CollectionParam, AnyParam},
		Resolve:   resolveSubscript,
		AddsNulls: true,
		Fails:     ReadsArray,
		Reads:     OneElement,
		Legacy:    GivesNull,
		Kernel:    OnParts(kernel.LookUp(kernel.FromZero)),
	}
}

// ReadsArray is the Fails of a function that fails only for an index of an array.
func ReadsArray(e *Expr) bool { return e.Args[0].Type.Kind == types.Array }

// Subscript is the call for a[i] and m[key].
const Subscript = "[]"

// TypeOfElement is the Resolver of a function that returns an element of its first argument.
func TypeOfElement(_ Dialect, args []*Expr) (types.Type, error) { return ElementOf(args[0]).Type, nil }

func resolveSubscript(d Dialect, args []*Expr) (types.Type, error) {
	key := args[1]
	if args[0].Type.Kind == types.Array {
		if !key.Type.IsIntegral() && key.Type.Kind != types.Null {
			return types.Type{}, sqlerr.DatatypeMismatchUnexpectedInputType.New(
				"the index of an array must be an integer, not %s", key.Type.SQL()).At(key.Span)
		}
		args[1] = Legacy.Coerce(key, types.Of(types.Int)) // Spark drops the high bits.
		return TypeOfElement(d, args)
	}
	wanted := KeyOf(args[0]).Type
	cast, ok := d.CoerceArgument(key, wanted.AsNullable())
	if !ok {
		return types.Type{}, sqlerr.DatatypeMismatchUnexpectedInputType.New(
			"the keys of the map are %s, not %s", wanted.SQL(), key.Type.SQL()).At(key.Span)
	}
	args[1] = cast
	return ValueOf(args[0]).Type, nil
}
