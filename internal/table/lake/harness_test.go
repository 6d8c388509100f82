package lake_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/value/vector"
)

type object = map[string]any

// A client is a session whose engine must hold nothing between queries.
type client struct {
	t       *testing.T
	session *engine.Session
	budget  *memory.Budget
	plan    string // of the last query
}

func connect(t *testing.T, options engine.Options, settings ...string) *client {
	options.Memory, options.Threads = cmp.Or(options.Memory, 256<<20), 2
	options.Testing.Disk, options.Testing.Budget = &spilltest.Disk{}, memory.NewBudget(options.Memory)
	options.Warehouse = filepath.Join(t.TempDir(), "warehouse")
	options.Testing.ValidatePlans = true
	e, err := engine.New(options)
	must(t, err)
	t.Cleanup(func() { must(t, e.Close()); options.Testing.Budget.Trim() })
	c := &client{t: t, session: e.NewSession(), budget: options.Testing.Budget}
	for _, setting := range append(settings, "spark.sql.session.timeZone=UTC") {
		key, value, _ := strings.Cut(setting, "=")
		must(t, c.session.Set(key, value))
	}
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// try returns a query's rows in sorted order, as in "1,a 2,NULL".
func (c *client) try(sql string) (string, error) {
	c.t.Helper()
	q, err := c.session.Prepare(c.t.Context(), sqlerr.Span{Text: sql, End: len(sql)}, engine.Params{})
	if err != nil {
		return "", err
	}
	var rows []string
	err = q.AsText().Run(c.t.Context(), func(b *vector.Batch) error {
		columns, err := b.LoadAll(nil)
		for row := 0; row < b.Len && err == nil; row++ {
			cells := slices.Repeat([]string{"NULL"}, len(columns))
			for i, column := range columns {
				if !column.IsNull(row) {
					cells[i] = column.Value(row).Str
				}
			}
			rows = append(rows, strings.Join(cells, ","))
		}
		return err
	})
	if c.plan = ""; q.Profile() != nil {
		c.plan = q.Profile().Text()
	}
	if c.budget.Used() != 0 {
		c.t.Errorf("%d bytes are still charged after %s", c.budget.Used(), sql)
	}
	slices.Sort(rows)
	return strings.Join(rows, " "), err
}

func (c *client) gives(sql, want string) {
	c.t.Helper()
	if got, err := c.try(sql); got != want || err != nil {
		c.t.Errorf("%s\n got %.500s, %v\nwant %.500s", sql, got, err, want)
	}
}

// givesOnACluster is gives, here and then with every scan in tasks that have only the plan to go by.
func (c *client) givesOnACluster(sql, want string) {
	c.t.Helper()
	c.gives(sql, want)
	c.t.Setenv("XDG_CACHE_HOME", c.t.TempDir())
	driver := connect(c.t, engine.Options{Scratch: c.t.TempDir(), Testing: engine.Testing{Runner: inProcess{}}}, "dovetail.cluster.driverBytes=0")
	driver.gives(sql, want)
	driver.planHas("tasks on the cluster")
}

type inProcess struct{}

func (inProcess) Slots() int { return 3 }

func (inProcess) Run(ctx context.Context, ticket string, from, to int, done func(line string) error) (err error) {
	for task := from; task < to && err == nil; task++ {
		var line string
		if line, err = engine.Work(ctx, fmt.Sprint(ticket, " ", task), engine.Options{Testing: engine.Testing{Disk: &spilltest.Disk{}}}); err == nil {
			err = done(line)
		}
	}
	return err
}

func (c *client) refuses(sql, want string) {
	c.t.Helper()
	if got, err := c.try(sql); err == nil || !strings.Contains(err.Error(), want) {
		c.t.Errorf("%s\n got %s, %v\nwant the error %s", sql, got, err, want)
	}
}

func (c *client) planHas(text string) {
	c.t.Helper()
	if !strings.Contains(c.plan, text) {
		c.t.Errorf("%q is not in\n%s", text, c.plan)
	}
}

// longs returns a column of a field id, which may be 0 for none. Its values are ints or nil.
func longs(name string, id int32, values ...any) parquettest.Chunk {
	chunk := parquettest.Chunk{Element: parquettest.Leaf(name, format.Int64, nil)}
	for _, value := range values {
		if n, ok := value.(int); ok {
			value = int64(n)
		}
		chunk.Values = append(chunk.Values, value)
	}
	chunk.Element.FieldID = id
	return chunk
}

func texts(name string, id int32, values ...any) parquettest.Chunk {
	chunk := parquettest.Chunk{Element: parquettest.Leaf(name, format.ByteArray, &format.StringType{}), Values: values}
	chunk.Element.FieldID = id
	return chunk
}

// pair returns a column of one struct of two numbers.
func pair(name string, id int32, first, second parquettest.Chunk) []parquettest.Chunk {
	group := parquettest.Group(name, nil, parquettest.Node{Element: first.Element},
		parquettest.Node{Element: second.Element})
	group.Element.FieldID = id
	var rows []any
	for i := range first.Values {
		rows = append(rows, []any{first.Values[i], second.Values[i]})
	}
	return parquettest.Shred(group, rows...)
}

func write(t *testing.T, path string, contents []byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, contents, 0o644))
}

func toJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return string(text)
}

func (c *client) write(sql, dir string) {
	c.t.Helper()
	q, err := c.session.Prepare(c.t.Context(), sqlerr.Span{Text: sql, End: len(sql)}, engine.Params{})
	must(c.t, err)
	_, err = q.Write(c.t.Context(), dir, false)
	must(c.t, err)
}
