package toys_test

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/front/dataframe"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// toySquares provides tables that are not files: the numbers from 0, with their squares.
//
//	CREATE TEMP VIEW s USING squares OPTIONS (rows 5000)
type toySquares struct{}

func (toySquares) Traits() table.Traits {
	return table.Traits{Name: "squares", NoPath: true, OwnSchema: true}
}

func (toySquares) Prototype() table.Table { return &squaresTable{} }

func (toySquares) Open(_ context.Context, _ table.Env, request table.Request) (table.Table, error) {
	rows, err := strconv.ParseInt(request.Options["rows"], 10, 32)
	if err != nil || rows < 0 || len(request.Options) > 1 {
		return nil, fmt.Errorf("squares takes one option, a number of rows, and was given %v", request.Options)
	}
	return &squaresTable{Rows: rows}, nil
}

// A squaresTable is plain data, and is all that a cluster's worker gets of the table.
type squaresTable struct{ Rows int64 }

const squaresPerSplit = 1000

// squaresValue returns the value of a field in the nth row.
func squaresValue(field int, n int64) int64 {
	if field == 0 {
		return n
	}
	return n * n
}

func (*squaresTable) Schema() []types.Field {
	long := types.Of(types.Long)
	return []types.Field{{Name: "n", Type: long}, {Name: "square", Type: long}}
}

func (t *squaresTable) Describe() table.Description {
	return table.Description{Format: "squares", Location: fmt.Sprintf("below %d", t.Rows)}
}

func (*squaresTable) Stats() *table.Statistics { return nil }

func (*squaresTable) Layout() table.Layout { return table.Layout{} }

// Splits makes each thousand rows a part, with one split.
func (t *squaresTable) Splits(
	ctx context.Context, q *table.Query, fields []int, filters []table.Predicate,
) (splits []table.Split, skipped int, err error) {
	parts := make([]int, (t.Rows+squaresPerSplit-1)/squaresPerSplit)
	for i := range parts {
		parts[i] = i
	}
	splits, err = t.SplitParts(ctx, q, parts, fields, filters)
	return splits, len(parts) - len(splits), err
}

// SplitParts is optional. With it, the keys of a join skip splits as a filter does.
func (t *squaresTable) SplitParts(
	_ context.Context, _ *table.Query, parts, fields []int, filters []table.Predicate,
) (splits []table.Split, _ error) {
	schema := t.Schema()
	filter := table.AllOf(schema, filters)
	for _, part := range parts {
		from := int64(part) * squaresPerSplit
		to := min(from+squaresPerSplit, t.Rows)
		known := map[int]format.Statistics{}
		for _, field := range filter.Fields() { // Both fields grow from row to row.
			least := types.Value{Int: squaresValue(field, from)}
			greatest := types.Value{Int: squaresValue(field, to-1)}
			known[field] = format.Statistics{NoNulls: true, Bounded: true, Min: least, Max: greatest}
		}
		if filter.MayHold(schema, known) {
			bytes := (to - from) * 8 * int64(len(fields))
			splits = append(splits, table.Split{Part: part, From: from, To: to, Rows: to - from, RawBytes: bytes})
		}
	}
	return splits, nil
}

func (*squaresTable) NewReader(_ *table.Query, fields []int, options table.ReadOptions) table.Reader {
	return &squaresReader{
		fields:    fields,
		batchRows: int64(cmp.Or(options.BatchRows, vector.BatchRows)),
		arena:     vector.NewArena(options.Account),
	}
}

type squaresReader struct {
	fields    []int
	batchRows int64
	arena     *vector.Arena // holds one batch at a time, charged to the reader's account
}

func (r *squaresReader) Read(ctx context.Context, split table.Split, emit vector.Emit) error {
	for first := split.From; first < split.To; first += r.batchRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.arena.Reset(); err != nil {
			return err
		}
		if err := emit(r.batch(first, int(min(r.batchRows, split.To-first)))); err != nil {
			return err
		}
	}
	return nil
}

func (r *squaresReader) batch(first int64, rows int) *vector.Batch {
	columns := r.arena.Columns(len(r.fields))
	for i, field := range r.fields {
		values := vector.Alloc[int64](r.arena, rows)
		for row := range values {
			values[row] = squaresValue(field, first+int64(row))
		}
		columns[i] = vector.Wrap(r.arena, types.Of(types.Long), values, nil)
	}
	return &vector.Batch{Len: rows, Columns: columns}
}

func (r *squaresReader) Close() { r.arena.Close() }

func squaresRegistry() *engine.Registry {
	registry := engine.Builtins()
	registry.Providers.Add(toySquares{})
	return registry
}

// withSquares gives a client the view s, of 4,500 rows in five splits.
func withSquares(c *client) *client {
	c.gives("CREATE TEMP VIEW s USING squares OPTIONS (rows 4500)", "")
	return c
}

func connectToSquares(t *testing.T) *client {
	return withSquares(connect(t, engine.Options{Registry: squaresRegistry()}))
}

func TestAToyTableIsQueried(t *testing.T) {
	c := connectToSquares(t)
	c.gives("SELECT count(*) FROM s", "4500")
	c.gives("SELECT sum(n), max(square) FROM s", "10122750,20241001")
	c.gives("SELECT n, input_file_name() FROM s WHERE n = 7", "7,")
	c.gives("SELECT square, n FROM s LIMIT 3", "0,0 1,1 4,2")
	c.gives("DESCRIBE s", "n,bigint,NULL square,bigint,NULL")
	c.refuses("CREATE TEMP VIEW bad USING squares OPTIONS (rows 'many')", "a number of rows")

	c.gives("CREATE TEMP VIEW none USING squares OPTIONS (rows 0)", "")
	c.gives("SELECT count(*), sum(n) FROM none", "0,NULL")
}

func TestAFilterSkipsSplitsOfAToyTable(t *testing.T) {
	c := connectToSquares(t)
	c.gives("SELECT n FROM s WHERE square IN (49, 50, 16000000)", "4000 7")
	c.profileHas("Location: below 4500, Splits: 2, Skipped: 3")
	c.gives("SELECT n FROM s WHERE n < 0", "")
	c.profileHas("Splits: 0, Skipped: 5")

	explained, err := c.try("EXPLAIN EXTENDED SELECT n FROM s")
	if err != nil || !strings.Contains(explained, "] squares\n") || !strings.Contains(explained, "BatchScan squares s[") {
		t.Errorf("%v\n%s", err, explained)
	}
}

func TestAToyTableIsJoined(t *testing.T) {
	for name, c := range map[string]*client{
		"here":         connectToSquares(t),
		"on a cluster": withSquares(connectToCluster(t, squaresRegistry())),
	} {
		t.Log(name)
		c.gives("CREATE TABLE few USING parquet AS SELECT id * 3 AS k FROM range(3)", "")
		c.gives("SELECT k, square FROM s JOIN few ON n = k", "0,0 3,9 6,36")
		c.profileHas("splits skipped: 4")

		for _, planner := range []string{"auto", "spark"} {
			c.gives("SET dovetail.planner = "+planner, "dovetail.planner,"+planner)
			for _, hint := range []string{"", "/*+ BROADCAST(a) */", "/*+ SHUFFLE_HASH(a) */", "/*+ MERGE(a) */"} {
				c.gives("SELECT "+hint+" count(*), max(b.n) FROM s a JOIN s b ON a.n = b.square WHERE b.n % 2 = 1", "34,67")
			}
			c.gives("SELECT count(*) FROM s WHERE n NOT IN (SELECT square FROM s)", "4432")
		}
	}
}

func TestToyTablesWithOtherOptionsShareNoExchange(t *testing.T) {
	c := connectToSquares(t)
	c.gives("CREATE TEMP VIEW same USING squares OPTIONS (rows 4500)", "")
	c.gives("CREATE TEMP VIEW other USING squares OPTIONS (rows 4400)", "")
	c.gives("SELECT /*+ MERGE(s) */ count(*) FROM s JOIN same USING (n)", "4500")
	c.profileHas("ReusedExchange")
	c.gives("SELECT /*+ MERGE(s) */ count(*) FROM s JOIN other USING (n)", "4400")
}

func TestAToyTableIsCachedAndCopied(t *testing.T) {
	c := connectToSquares(t)
	c.gives("CACHE TABLE s", "")
	c.gives("SELECT sum(n) FROM s", "10122750")
	if strings.Contains(c.profile, "BatchScan") {
		t.Errorf("the cache is not read:\n%s", c.profile)
	}
	c.gives("UNCACHE TABLE s", "")
	c.gives("REFRESH TABLE s", "")
	c.gives("CREATE TABLE copy USING parquet AS SELECT * FROM s WHERE n < 2", "")
	c.gives("INSERT OVERWRITE copy SELECT * FROM s WHERE n > 4498", "")
	c.gives("SELECT * FROM copy", "4499,20241001")
}

func TestAToyTableIsKeptInTheCatalog(t *testing.T) {
	c := connectToSquares(t)
	c.gives("CREATE TABLE kept USING squares OPTIONS (rows 3)", "")
	c.gives("SELECT * FROM kept", "0,0 1,1 2,4")
	c.gives("DROP TABLE kept", "")
}

func TestAToyTableIsADataFrame(t *testing.T) {
	c := connectToSquares(t)
	frames := dataframe.NewSession(c.session)
	t.Cleanup(func() {
		if err := frames.Close(); err != nil {
			t.Error(err)
		}
	})

	// spark.read.format("squares").option("rows", 3).load().createTempView("frame")
	source := &pb.Read_DataSource{Format: new("squares"), Options: map[string]string{"rows": "3"}}
	read := &pb.Read{ReadType: &pb.Read_DataSource_{DataSource: source}}
	view := &pb.CreateDataFrameViewCommand{Name: "frame", Input: &pb.Relation{RelType: &pb.Relation_Read{Read: read}}}
	command := &pb.Command{CommandType: &pb.Command_CreateDataframeView{CreateDataframeView: view}}
	if _, err := frames.Command(t.Context(), command); err != nil {
		t.Fatal(err)
	}
	c.gives("SELECT frame.n, s.n FROM frame JOIN s ON frame.square = s.n", "0,0 1,1 2,4")
}
