package bind

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/collectionfn"
	"github.com/dovetail/dovetail/internal/expr/fn/jsonfn"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A generatorFunction makes rows. Each makes them of one collection.
type generatorFunction struct {
	doc string
	plan.Generator
	collection func(b expr.Builder, args []*expr.Expr) (*expr.Expr, error) // nil if its one argument is the collection
}

func generatorFunctions() map[string]generatorFunction {
	all := map[string]generatorFunction{
		"explode": {
			doc: "explode(c) is a row for each element of an array, or for each key and value of a map.",
		},
		"posexplode": {
			doc:       "posexplode(c) is explode, with the position from 0 first.",
			Generator: plan.Generator{Positions: true},
		},
		"inline": {
			doc:       "inline(array) is a row of the fields of each struct.",
			Generator: plan.Generator{Inline: true},
		},
		"json_tuple": {
			doc:        "json_tuple(json, name, ...) is one row with the text of each named member of an object.",
			collection: jsonfn.JSONTuple,
			Generator:  plan.Generator{Inline: true},
		},
		"stack": {
			doc:        "stack(n, value, ...) lays the values out in n rows.",
			collection: collectionfn.Stack,
			Generator:  plan.Generator{Inline: true},
		},
	}
	for _, name := range []string{"explode", "posexplode", "inline"} {
		outer := all[name]
		outer.doc = name + "_outer is " + name + ", with a row of NULLs where that makes none."
		outer.Outer = true
		all[name+"_outer"] = outer
	}
	return all
}

// GeneratorDocs returns the line that describes each function that makes rows, by its name.
func GeneratorDocs() map[string]string {
	docs := map[string]string{}
	for name, f := range generatorFunctions() {
		docs[name] = f.doc
	}
	return docs
}

func isGenerator(name string) bool { return generatorFunctions()[name].doc != "" }

func misplacedGenerator(name string) error {
	return sqlerr.UnsupportedGeneratorNestedInExpressions.New(
		"`%s` makes rows, so it can only be a whole item of a select list, or stand in FROM or LATERAL VIEW", name)
}

// generator binds the call of one. Its columns take the names, unless there are none.
func (s *scope) generator(n *syntax.Call, outer bool, names []string) (g plan.Generator, err error) {
	f := generatorFunctions()[n.Name]
	g = f.Generator
	f.Outer = f.Outer || outer
	if g.Collection, err = s.collection(n, f); err != nil {
		return g, sqlerr.Locate(err, n.Span)
	}
	fields, err := generatedFields(n.Name, g)
	if err != nil {
		return g, sqlerr.Locate(err, n.Span)
	}
	if names != nil && len(names) != len(fields) {
		return g, sqlerr.UDTFAliasNumberMismatch.New(
			"`%s` makes %d columns, and has %d names for them", n.Name, len(fields), len(names)).At(n.Span)
	}
	g.Outer = f.Outer
	nullable := g.Outer || n.Name == "stack" // Spark does not look whether its last row is full.
	for i, field := range fields {
		if names != nil {
			field.Name = names[i]
		}
		g.Columns = append(g.Columns, expr.Column{
			ID:       s.IDs.Next(),
			Name:     field.Name,
			Type:     field.Type,
			Nullable: field.Nullable || nullable,
		})
	}
	return g, s.grow(relationSize + len(fields))
}

func (s *scope) collection(n *syntax.Call, f generatorFunction) (*expr.Expr, error) {
	if n.Distinct || n.Filter != nil || n.IgnoreNulls || n.Over != nil || n.WithinGroup != nil {
		return nil, sqlerr.InvalidSQLSyntaxFunctionWithUnsupportedSyntax.New("`%s` takes only arguments", n.Name)
	}
	args, err := s.arguments(n)
	switch {
	case err != nil:
		return nil, err
	case f.collection != nil:
		collection, err := f.collection(s.builder(), args)
		args = []*expr.Expr{collection}
		if err != nil {
			return nil, err
		}
	case len(args) != 1:
		return nil, sqlerr.WrongNumArgsWithoutSuggestion.New("`%s` takes 1 argument, not %d", n.Name, len(args))
	}
	return s.finish(args[0])
}

// generatedFields returns the columns that a generator makes, with their default names.
func generatedFields(name string, g plan.Generator) ([]types.Field, error) {
	t := g.Collection.Type
	fields := slices.Clone(t.Fields)
	switch {
	case g.Inline && (t.Kind != types.Array || fields[0].Type.Kind != types.Struct):
		return nil, sqlerr.DatatypeMismatchUnexpectedInputType.New(
			"`%s` takes an ARRAY of structs, not %s", name, t.SQL())
	case g.Inline:
		fields = slices.Clone(fields[0].Type.Fields)
		for i := range fields {
			fields[i].Nullable = fields[i].Nullable || t.Fields[0].Nullable
		}
	case t.Kind == types.Array:
		fields[0].Name = "col"
	case t.Kind != types.Map:
		return nil, sqlerr.DatatypeMismatchUnexpectedInputType.New(
			"`%s` takes an ARRAY or a MAP, not %s", name, t.SQL())
	}
	if g.Positions {
		fields = slices.Insert(fields, 0, types.Field{Name: "pos", Type: types.Of(types.Int)})
	}
	return fields, nil
}

// generated returns the input with the columns that a generator makes of its rows, under a name.
func (b *binder) generated(
	input *relation, n *syntax.Call, outer bool, name string, names []string,
) (*relation, error) {
	g, err := b.scope(input, otherClause("the arguments of `"+n.Name+"` here")).generator(n, outer, names)
	if err != nil {
		return nil, err
	}
	r := &relation{
		node:    &plan.Generate{Input: input.node, Generator: g},
		visible: slices.Clip(input.visible),
		hidden:  input.hidden,
	}
	for _, c := range g.Columns {
		r.visible = append(r.visible, column{Column: c, qualifier: name})
	}
	return r, nil
}

func (b *binder) lateralView(n *syntax.LateralView, f frame) (*relation, error) {
	input, err := b.relation(n.Input, f)
	switch name := n.Generator.Name; {
	case err != nil:
		return nil, err
	case isGenerator(name):
		return b.generated(input, n.Generator, n.Outer, n.Name, n.Columns)
	case isSparkFunction(name):
		return nil, sqlerr.UnsupportedGeneratorNotGenerator.New(
			"`%s` is not a generator that LATERAL VIEW can use", name).At(n.Generator.Span)
	}
	return nil, sqlerr.RoutineNotFound.New("no function `%s`%s", n.Generator.Name,
		sqlerr.DidYouMean(n.Generator.Name, slices.Sorted(maps.Keys(generatorFunctions())))).At(n.Generator.Span)
}

func callOf(n *syntax.TableFunction) *syntax.Call {
	return &syntax.Call{Origin: n.Origin, Name: n.Name, Args: n.Args}
}

// lateralGenerator binds a lateral join with a generator, which needs no join. It returns nil for
// any other, and for an outer one whose condition may reject rows.
func (b *binder) lateralGenerator(n *syntax.Join, left *relation) (*relation, error) {
	alias, ok := n.Right.(*syntax.Aliased)
	if !ok {
		alias = &syntax.Aliased{Input: n.Right}
	}
	function, ok := alias.Input.(*syntax.TableFunction)
	literal, _ := n.On.(*syntax.Literal)
	always := literal != nil && literal.Type.Kind == types.Boolean && literal.Value.Int == 1
	if !ok || !isGenerator(function.Name) || n.Type == syntax.LeftJoin && n.On != nil && !always {
		return nil, nil
	}
	if n.Type == syntax.LeftJoin && n.On == nil {
		b.warn(
			"as in Spark, LEFT JOIN LATERAL %s(...) with no condition drops the rows that it makes none for; "+
				"add ON true to keep them", function.Name)
	}
	r, err := b.generated(left, callOf(function), n.Type == syntax.LeftJoin && always, alias.Name, alias.Columns)
	if mismatch, ok := errors.AsType[*sqlerr.Error](err); ok && sqlerr.Is(err, sqlerr.UDTFAliasNumberMismatch) {
		err = sqlerr.Reclassify(mismatch, sqlerr.NumTableValueAliasesMismatch)
	}
	if err != nil || n.On == nil {
		return r, err
	}
	condition, err := b.scope(r, otherClause("a join's condition")).bind(n.On)
	if err != nil {
		return nil, err
	}
	return r.over(plan.Where(r.node, condition)), requireBoolean(condition, n.On, sqlerr.JoinConditionIsNotBooleanType)
}

// addGenerator adds the columns of an item of the select list, and reports whether that is a generator.
func (b *binder) addGenerator(sel *selection, node syntax.Expr) (bool, error) {
	var names []string
	if alias, ok := node.(*syntax.Alias); ok {
		node = alias.Expr
		names = alias.Names
	}
	n, ok := node.(*syntax.Call)
	if !ok || !isGenerator(n.Name) {
		return false, nil
	}
	s := b.scope(sel.input, clause{"the arguments of a generator; use a subquery", sqlerr.UnsupportedFeature})
	s.group = sel.group
	s.fallback = func(ref *syntax.Column) (*expr.Expr, error) { return refTo(sel.generated.find(ref)) }
	g, err := s.generator(n, false, names)
	if err != nil {
		return true, err
	}
	sel.generators = append(sel.generators, g)
	sel.generated = relation{visible: sel.generated.visible}
	for _, c := range g.Columns {
		it := &item{Named: b.define(c.Name, expr.Ref(c)), span: n.Span, generated: true}
		sel.items = append(sel.items, it)
		sel.defined[it.ID] = it
		sel.aliases[strings.ToLower(c.Name)] = append(sel.aliases[strings.ToLower(c.Name)], it)
		sel.generated.visible = append(sel.generated.visible, column{Column: c})
	}
	return true, nil
}

// generatedColumn returns the column with the id that a generator of the select list makes, or nil.
func (sel *selection) generatedColumn(id expr.ColumnID) *expr.Column {
	for _, g := range sel.generators {
		if at := slices.IndexFunc(g.Columns, func(c expr.Column) bool { return c.ID == id }); at >= 0 {
			return &g.Columns[at]
		}
	}
	return nil
}

// liftGenerator makes the generator of a SELECT that aggregates read the groups.
func (sel *selection) liftGenerator(lift func(*expr.Expr) (*expr.Expr, error)) (err error) {
	if len(sel.generators) > 1 {
		return sqlerr.UnsupportedGeneratorMultiGenerator.New("a SELECT that aggregates can have only one generator")
	}
	for i := range sel.generators {
		g := &sel.generators[i]
		g.Collection, err = lift(g.Collection)
		for j := 0; sel.group.sets != nil && j < len(g.Columns); j++ {
			g.Columns[j].Type = g.Columns[j].Type.AsNullable()
			g.Columns[j].Nullable = true
		}
	}
	return err
}

// stackGenerators returns the input, or the groups, with the columns of the select list's generators.
func (sel *selection) stackGenerators(node plan.Node) plan.Node {
	for _, g := range sel.generators {
		node = &plan.Generate{Input: node, Generator: g}
	}
	return node
}
