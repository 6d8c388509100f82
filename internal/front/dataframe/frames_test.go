package dataframe

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/expr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func framesSession(t *testing.T) *Session {
	e, err := engine.New(engine.Options{
		Memory: 256 << 20, Threads: 2, Warehouse: t.TempDir(), Scratch: t.TempDir(),
		Testing: engine.Testing{ValidatePlans: true},
	})
	if err != nil {
		t.Fatal(err)
	}
	s := NewSession(e.NewSession())
	t.Cleanup(func() { _, _ = s.Close(), e.Close() })
	return s
}

func sqlFrame(query string) *pb.Relation {
	return &pb.Relation{RelType: &pb.Relation_Sql{Sql: &pb.SQL{Query: query}}}
}

func written(format string, args ...any) *pb.Expression {
	return &pb.Expression{ExprType: &pb.Expression_ExpressionString_{
		ExpressionString: &pb.Expression_ExpressionString{Expression: fmt.Sprintf(format, args...)},
	}}
}

func withColumn(input *pb.Relation, name string, value *pb.Expression) *pb.Relation {
	aliases := []*pb.Expression_Alias{{Name: []string{name}, Expr: value}}
	return &pb.Relation{RelType: &pb.Relation_WithColumns{WithColumns: &pb.WithColumns{Input: input, Aliases: aliases}}}
}

func filtered(input *pb.Relation, condition *pb.Expression) *pb.Relation {
	return &pb.Relation{RelType: &pb.Relation_Filter{Filter: &pb.Filter{Input: input, Condition: condition}}}
}

// lastColumn returns the values of a relation's last column, or the class of its error.
func lastColumn(t *testing.T, s *Session, r *pb.Relation) string {
	var values []string
	q, err := s.Query(t.Context(), r)
	if err == nil {
		last := len(q.Fields()) - 1
		err = q.Run(t.Context(), func(b *vector.Batch) error {
			columns, err := b.LoadAll(nil)
			for i := 0; err == nil && i < b.Len; i++ {
				values = append(values, string(expr.AppendText(nil, columns[last].Type, columns[last].Value(i), expr.Env{})))
			}
			return err
		})
	}
	if err != nil {
		return sqlerr.Class(err)
	}
	return strings.Join(values, " ")
}

func TestLongChainsOfCalls(t *testing.T) {
	s := framesSession(t)
	for name, c := range map[string]struct {
		calls int
		step  func(r *pb.Relation, i int) *pb.Relation
		want  string
	}{
		"independent": {3000, func(r *pb.Relation, i int) *pb.Relation {
			return withColumn(r, fmt.Sprint("c", i), written("c0 + %d", i))
		}, "3000 3001"},
		"dependent": {2000, func(r *pb.Relation, i int) *pb.Relation {
			return withColumn(r, fmt.Sprint("c", i), written("c%d + 1", i-1))
		}, "2000 2001"},
		"replacing": {5000, func(r *pb.Relation, _ int) *pb.Relation { return withColumn(r, "c0", written("c0 + c0 - c0 + 1")) }, "5000 5001"},
		"filtering": {1000, func(r *pb.Relation, _ int) *pb.Relation {
			return filtered(withColumn(r, "c0", written("c0 + 1")), written("c0 > 1"))
		}, "1001"},
		"too deep": {MaxDepth, func(r *pb.Relation, _ int) *pb.Relation { return withColumn(r, "c0", written("1")) }, "QUERY_TOO_COMPLEX"},
	} {
		t.Run(name, func(t *testing.T) {
			r := sqlFrame("SELECT id AS c0 FROM range(2)")
			for i := range c.calls {
				r = c.step(r, i+1)
			}
			if got := lastColumn(t, s, r); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestAFilterOverAllColumnsSeesThoseOfItsInput(t *testing.T) {
	s := framesSession(t)
	rows := sqlFrame("SELECT * FROM VALUES (NULL, 1, 10), (2, NULL, 20), (3, 3, 30) AS t(a, b, c)")
	items := []*pb.Expression{written("b"), written("c")}
	for name, input := range map[string]*pb.Relation{
		"select":     {RelType: &pb.Relation_Project{Project: &pb.Project{Input: rows, Expressions: items}}},
		"drop":       {RelType: &pb.Relation_Drop{Drop: &pb.Drop{Input: rows, ColumnNames: []string{"a"}}}},
		"withColumn": withColumn(rows, "a", written("0")),
	} {
		dropped := &pb.Relation{RelType: &pb.Relation_DropNa{DropNa: &pb.NADrop{Input: input}}}
		starred := filtered(input, written("forall(array(*), x -> x IS NOT NULL)"))
		for _, r := range []*pb.Relation{dropped, starred} {
			if got := lastColumn(t, s, r); got != "10 30" {
				t.Errorf("%T over %s kept %s", r.GetRelType(), name, got)
			}
		}
	}
}

func TestSplitsShareOutTheRows(t *testing.T) {
	s := framesSession(t)
	split := func(from, to float64) string {
		sample := &pb.Sample{Input: sqlFrame("SELECT 20 - id FROM range(0, 20, 1, 2)"), LowerBound: from, UpperBound: to, Seed: new(int64(7)), DeterministicOrder: true}
		return lastColumn(t, s, &pb.Relation{RelType: &pb.Relation_Sample{Sample: sample}})
	}
	// The first is Spark's.
	if first, rest := split(0, 1.0/3), split(1.0/3, 1); first != "11 17 19 3 8" || rest != "12 13 14 15 16 18 20 1 2 4 5 6 7 9 10" {
		t.Errorf("got %s and %s", first, rest)
	}
}

func TestWhatCannotRunIsRefusedAtAnalysis(t *testing.T) {
	s, one := framesSession(t), sqlFrame("SELECT 1")
	udf := &pb.CommonInlineUserDefinedFunction{FunctionName: "shout"}
	loop := filtered(one, &pb.Expression{
		ExprType: &pb.Expression_SubqueryExpression{SubqueryExpression: &pb.SubqueryExpression{}},
	})
	for want, r := range map[string]*pb.Relation{
		"`shout`":      filtered(one, &pb.Expression{ExprType: &pb.Expression_CommonInlineUserDefinedFunction{CommonInlineUserDefinedFunction: udf}}),
		"mapInPandas":  {RelType: &pb.Relation_MapPartitions{MapPartitions: &pb.MapPartitions{Input: one, Func: udf}}},
		"readStream":   {RelType: &pb.Relation_Read{Read: &pb.Read{IsStreaming: true}}},
		"is missing":   filtered(nil, written("true")),
		"was not sent": loop,
		"reads itself": {RelType: &pb.Relation_WithRelations{WithRelations: &pb.WithRelations{Root: loop, References: []*pb.Relation{loop}}}},
	} {
		if _, err := s.Query(t.Context(), r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestTypesSurviveTheProtocol(t *testing.T) {
	all := []types.Field{
		{Type: types.DecimalOf(20, 3)},
		{Type: types.IntervalOf(types.Hour, types.Minute)},
		{Type: types.IntervalOf(types.Month, types.Month)},
	}
	for kind := types.Null; kind <= types.CalendarInterval; kind++ {
		if t := types.Of(kind); kind != types.Decimal && !t.IsInterval() {
			all = append(all, types.Field{
				Name: t.String(), Type: types.MapOf(types.Of(types.Int), types.ArrayOf(t, kind%2 == 0), true),
				Nullable: kind%3 == 0,
			})
		}
	}
	want := types.StructOf(all...)
	if got, err := typeOf(ProtoType(want)); err != nil || fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestDescriptionNamesTablesAndSteps(t *testing.T) {
	read := func(path string) *pb.Relation {
		return &pb.Relation{RelType: &pb.Relation_Read{Read: &pb.Read{
			ReadType: &pb.Read_DataSource_{DataSource: &pb.Read_DataSource{Paths: []string{path}}},
		}}}
	}
	left := filtered(withColumn(filtered(read("/data/orders"), nil), "x", nil), nil)
	join := &pb.Relation{RelType: &pb.Relation_Join{Join: &pb.Join{Left: left, Right: filtered(read("s3://b/customers/"), nil)}}}
	if got := describe(join); got != "orders.filter.join(customers)" {
		t.Errorf("got %s", got)
	}
}
