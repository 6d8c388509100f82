package toys_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A client is a session of an engine that has some toys.
type client struct {
	t       *testing.T
	session *engine.Session
	profile string // of the last query
}

func connect(t *testing.T, options engine.Options) *client {
	t.Helper()
	options.Memory = 256 << 20
	options.Threads = 2
	options.Warehouse = filepath.Join(t.TempDir(), "warehouse")
	options.Scratch = t.TempDir()
	options.Testing.ValidatePlans = true
	e, err := engine.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	return &client{t: t, session: e.NewSession()}
}

// connectToCluster returns a client whose scans all run on workers, which have only the plan to go by.
func connectToCluster(t *testing.T, registry *engine.Registry) *client {
	t.Helper()
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	c := connect(t, engine.Options{Registry: registry, Testing: engine.Testing{Runner: inProcess{registry}}})
	if err := c.session.Set("dovetail.cluster.driverBytes", "0"); err != nil {
		t.Fatal(err)
	}
	return c
}

// inProcess is a cluster whose workers are calls of engine.Work.
type inProcess struct{ registry *engine.Registry }

func (inProcess) Slots() int { return 3 }

func (p inProcess) Run(ctx context.Context, ticket string, from, to int, done func(line string) error) error {
	for task := from; task < to; task++ {
		options := engine.Options{Registry: p.registry, Testing: engine.Testing{Disk: &spilltest.Disk{}}}
		line, err := engine.Work(ctx, fmt.Sprint(ticket, " ", task), options)
		if err != nil {
			return err
		}
		if err := done(line); err != nil {
			return err
		}
	}
	return nil
}

// try returns a statement's rows in sorted order, as in "1,a 2,NULL".
func (c *client) try(sql string) (string, error) {
	q, err := c.session.Prepare(c.t.Context(), sqlerr.Span{Text: sql, End: len(sql)}, engine.Params{})
	if err != nil {
		return "", err
	}
	var rows []string
	err = q.AsText().Run(c.t.Context(), func(b *vector.Batch) error {
		columns, err := b.LoadAll(nil)
		if err != nil {
			return err
		}
		for row := range b.Len {
			rows = append(rows, rowText(columns, row))
		}
		return nil
	})
	c.profile = ""
	if profile := q.Profile(); profile != nil {
		c.profile = profile.Text()
	}
	slices.Sort(rows)
	return strings.Join(rows, " "), err
}

func rowText(columns []*vector.Vector, row int) string {
	cells := make([]string, len(columns))
	for i, column := range columns {
		cells[i] = "NULL"
		if !column.IsNull(row) {
			cells[i] = column.Value(row).Str
		}
	}
	return strings.Join(cells, ",")
}

func (c *client) gives(sql, want string) {
	c.t.Helper()
	if got, err := c.try(sql); got != want || err != nil {
		c.t.Errorf("%s\n got %s, %v\nwant %s", sql, got, err, want)
	}
}

func (c *client) refuses(sql, want string) {
	c.t.Helper()
	if got, err := c.try(sql); err == nil || !strings.Contains(err.Error(), want) {
		c.t.Errorf("%s\n got %s, %v\nwant the error %s", sql, got, err, want)
	}
}

// profileHas checks the profile of the last query, which has its plan.
func (c *client) profileHas(text string) {
	c.t.Helper()
	if !strings.Contains(c.profile, text) {
		c.t.Errorf("%q is not in\n%s", text, c.profile)
	}
}
