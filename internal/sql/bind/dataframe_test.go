package bind

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// frames builds the trees that a DataFrame client would.
type frames struct {
	*testing.T
	ids int64
}

func (f *frames) tag(r syntax.Relation) *syntax.Tagged {
	f.ids++
	return &syntax.Tagged{Input: r, ID: f.ids}
}

func (f *frames) sql(text string) *syntax.Tagged {
	parsed, err := syntax.Parse(text)
	if err != nil {
		f.Fatal(err)
	}
	return f.tag(parsed.(*syntax.Query).Relation)
}

func (f *frames) expr(text string) syntax.Expr {
	e, err := syntax.ParseExpr(text)
	if err != nil {
		f.Fatal(err)
	}
	return e
}

func (f *frames) pick(r syntax.Relation, items ...syntax.Expr) *syntax.Tagged {
	return f.tag(&syntax.Select{Input: r, Items: items})
}

func (f *frames) with(r syntax.Relation, aliased string) *syntax.Tagged {
	return f.tag(&syntax.WithColumns{Input: r, Columns: []*syntax.Alias{f.expr(aliased).(*syntax.Alias)}})
}

func (f *frames) where(r syntax.Relation, condition syntax.Expr) *syntax.Tagged {
	return f.tag(&syntax.Filter{Input: r, Condition: condition})
}

func (f *frames) using(kind syntax.JoinType, left, right syntax.Relation) *syntax.Tagged {
	return f.tag(&syntax.Join{Type: kind, Left: left, Right: right, Using: []*syntax.Column{{Name: []string{"k"}}}})
}

func (f *frames) bind(r syntax.Relation) (Result, error) {
	options := Options{Functions: builtins, Catalog: newSession(f), Env: expr.Env{Zone: time.UTC}, IDs: &expr.IDs{}}
	return Query(f.Context(), &syntax.Query{Relation: r}, options)
}

// outcome returns the columns, with ? after those that may be NULL, or the class of the error.
func (f *frames) outcome(r syntax.Relation) string {
	result, err := f.bind(r)
	if err != nil {
		return sqlerr.Class(err)
	}
	plan.Walk(result.Plan, func(n plan.Node) {
		has := expr.ColumnSet{}
		for _, input := range n.Inputs() {
			for _, c := range input.Output() {
				has[c.ID] = struct{}{}
			}
		}
		for _, e := range plan.Exprs(n) {
			if !has.Covers(e) {
				f.Errorf("a %T reads %s, which its input lacks", n, e)
			}
		}
	})
	var columns []string
	for _, c := range result.Plan.Output() {
		columns = append(columns, c.Name+" "+c.Type.String()+map[bool]string{true: "?"}[c.Nullable])
	}
	return strings.Join(columns, ", ")
}

func of(frame *syntax.Tagged, name string) *syntax.Column {
	return &syntax.Column{Origin: syntax.Origin{PlanID: &frame.ID}, Name: []string{name}}
}

func equal(a, b syntax.Expr) syntax.Expr {
	return &syntax.Call{Name: expr.Equal, Args: []syntax.Expr{a, b}}
}

func TestDataFrameNodes(t *testing.T) {
	f := &frames{T: t}
	a, b := f.sql("SELECT 1 k, 'x' v"), f.sql("SELECT 1L k, true v")
	some, nested := f.where(a, f.expr("k > 0")), f.sql("SELECT named_struct('p', 1, 'q', named_struct('r', 2)) s")
	update := func(value syntax.Expr, to syntax.Expr, path ...string) syntax.Expr {
		return &syntax.UpdateField{Value: value, Path: path, To: to}
	}
	byName := func(left, right syntax.Relation, allowMissing bool) syntax.Relation {
		return &syntax.SetOperation{
			Operator: syntax.Union, All: true, Left: left, Right: right, ByName: true, AllowMissing: allowMissing,
		}
	}
	schema := func(text string) []types.Field {
		parsed, err := syntax.ParseSchema(text)
		if err != nil {
			t.Fatal(err)
		}
		return parsed.Fields
	}
	for name, c := range map[string]struct {
		tree syntax.Relation
		want string
	}{
		"each side's column":      {f.pick(f.using(syntax.LeftJoin, a, b), of(b, "v"), of(a, "V")), "v boolean?, V string"},
		"keys that USING merged":  {f.pick(f.pick(f.with(f.using(syntax.FullJoin, a, b), "1 z")), of(a, "k"), of(b, "k")), "k int?, k bigint?"},
		"a side's star":           {f.pick(f.using(syntax.LeftJoin, a, b), &syntax.Star{Origin: syntax.Origin{PlanID: &b.ID}}), "k bigint?, v boolean?"},
		"the side itself wins":    {&syntax.Join{Type: syntax.SemiJoin, Left: a, Right: some, On: equal(of(a, "k"), of(some, "k"))}, "k int, v string"},
		"but not above the join":  {f.pick(f.using(syntax.InnerJoin, a, some), of(a, "v")), "AMBIGUOUS_COLUMN_REFERENCE"},
		"unless one side lost it": {f.pick(f.using(syntax.InnerJoin, a, f.pick(a, f.expr("k"))), of(a, "v")), "v string"},
		"another frame's column":  {f.pick(a, of(b, "k")), "CANNOT_RESOLVE_DATAFRAME_COLUMN"},
		"a column under a union":  {f.pick(f.tag(byName(a, some, false)), of(a, "k")), "CANNOT_RESOLVE_DATAFRAME_COLUMN"},
		"a replaced column":       {f.pick(f.with(a, "2 v"), of(a, "v")), "UNRESOLVED_COLUMN"},
		"which a filter can read": {f.where(f.with(f.with(a, "2 v"), "v + 1 w"), equal(of(a, "v"), f.expr("'x'"))), "k int, v int, w int"},
		"dropped long before":     {f.where(&syntax.Drop{Input: f.with(f.with(f.pick(a, f.expr("k")), "k y"), "y z"), Names: []string{"K"}}, f.expr("v = 'x'")), "y int, z int"},
		"not past an alias":       {f.where(&syntax.Aliased{Input: f.pick(a, f.expr("k")), Name: "t"}, f.expr("v = 'x'")), "UNRESOLVED_COLUMN"},
		"a window in place":       {f.with(a, "sum(k) OVER () K"), "K bigint?, v string"},
		"a generator at the end":  {f.with(a, "explode(array(k)) e"), "k int, v string, e int"},
		"an aggregate":            {f.with(a, "sum(k) s"), "MISSING_GROUP_BY"},
		"renames in turn":         {&syntax.Renaming{Input: a, Pairs: [][2]string{{"K", "y"}, {"y", "z"}, {"none", "n"}}}, "z int, v string"},
		"too few names":           {&syntax.ToNames{Input: a, Names: []string{"x"}}, "ASSIGNMENT_ARITY_MISMATCH"},
		"drop one side's":         {&syntax.Drop{Input: f.using(syntax.InnerJoin, a, b), Columns: []*syntax.Column{of(a, "v")}}, "k int, v boolean"},
		"duplicates by a key":     {&syntax.Deduplicate{Input: a, Names: []string{"k"}}, "k int, v string"},
		"by no such key":          {&syntax.Deduplicate{Input: a, Names: []string{"z"}}, "_LEGACY_ERROR_TEMP_1201"},
		"all but a pattern":       {f.pick(a, &syntax.Star{Pattern: "(K|z)?+.+"}), "v string"},
		"union by name":           {byName(a, f.sql("SELECT 2L z, 2L k"), true), "k bigint, v string?, z bigint?"},
		"with a column missing":   {byName(a, f.sql("SELECT 2L z, 2L k"), false), "_LEGACY_ERROR_TEMP_1201"},
		"of nested fields":        {byName(f.sql("SELECT array(struct(1 p)) s"), f.sql("SELECT array(struct(2 q, 3L p)) s"), true), "s array<struct<p:bigint,q:int>>"},
		"to a schema":             {&syntax.ToSchema{Input: nested, Fields: schema("z DATE, s STRUCT<q: STRUCT<r: STRING>>")}, "z date?, s struct<q:struct<r:string>>"},
		"that does not fit":       {&syntax.ToSchema{Input: a, Fields: schema("v INT")}, "INVALID_COLUMN_OR_FIELD_DATA_TYPE"},
		"change fields": {
			f.pick(nested, update(update(f.expr("s"), f.expr("'t'"), "q", "t"), nil, "p")),
			"update_fields(s, WithField(update_fields(s.q, WithField(t))), dropfield()) struct<q:struct<r:int,t:string>>",
		},
		"drop every field": {f.pick(nested, update(f.expr("s"), nil, "q", "r")), "DATATYPE_MISMATCH"},
	} {
		if got := f.outcome(c.tree); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestIndependentColumnsShareOneProjection(t *testing.T) {
	const calls = MaxDepth + 1
	f := &frames{T: t}
	tree := f.sql("SELECT 1 k")
	for i := range calls {
		tree = f.with(tree, fmt.Sprintf("%d c%d", i, i))
	}
	result, err := f.bind(tree)
	if err != nil {
		t.Fatal(err)
	}
	nodes := 0
	plan.Walk(result.Plan, func(plan.Node) { nodes++ })
	if width := len(result.Plan.Output()); nodes > 4 || width != calls+1 {
		t.Errorf("%d nodes and %d columns", nodes, width)
	}
}

func TestAChainOfFieldChangesStaysSmall(t *testing.T) {
	f := &frames{T: t}
	value := f.expr("s")
	for i := range 200 {
		value = &syntax.UpdateField{Value: value, Path: []string{fmt.Sprint("f", i)}, To: f.expr("1")}
	}
	result, err := f.bind(f.pick(f.sql("SELECT IF(rand() < 1, struct(1 p), NULL) s"), value))
	if err != nil {
		t.Fatal(err)
	}
	if c := result.Plan.Output()[0]; len(c.Type.Fields) != 201 || !c.Nullable {
		t.Errorf("%d fields, nullable %t", len(c.Type.Fields), c.Nullable)
	}
}
