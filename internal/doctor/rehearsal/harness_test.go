package rehearsal_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/doctor/rehearsal"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A client runs statements for real, or in a rehearsal.
type client struct {
	t         *testing.T
	engine    *engine.Engine
	session   *engine.Session
	rehearsal *rehearsal.Rehearsal // nil for a real one
	rest      string               // what the rehearsal is told of the statements to come
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, options engine.Options) *client {
	options.Memory = 256 << 20
	options.Threads = 2
	options.Testing.ValidatePlans = true
	e, err := engine.New(options)
	noError(t, err)
	t.Cleanup(func() { noError(t, e.Close()) })
	return &client{t: t, engine: e, session: e.NewSession()}
}

// rehearse returns a client of a rehearsal on the same engine. Until it is told otherwise, anything may be read later.
func (c *client) rehearse() *client {
	r, err := rehearsal.New(c.engine)
	noError(c.t, err)
	return &client{t: c.t, engine: c.engine, session: r.Session, rehearsal: r, rest: "${anything}"}
}

func (c *client) observed() *[]*profile.Profile {
	var seen []*profile.Profile
	c.session.Observe(func(p *profile.Profile) { seen = append(seen, p) })
	return &seen
}

func (c *client) prepare(sql string) (*engine.Query, error) {
	text := sqlerr.Span{Text: sql, End: len(sql)}
	if c.rehearsal != nil {
		return c.rehearsal.Prepare(c.t.Context(), text, c.rest)
	}
	return c.session.Prepare(c.t.Context(), text, engine.Params{})
}

func (c *client) try(sql string) (rows []string, err error) {
	q, err := c.prepare(sql)
	if err != nil {
		return nil, err
	}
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
	if reserved := c.engine.Reserved(); reserved != 0 {
		c.t.Fatalf("%d bytes are still reserved after\n%s", reserved, sql)
	}
	return rows, err
}

func rowText(columns []*vector.Vector, row int) string {
	cells := make([]string, len(columns))
	for i, column := range columns {
		cells[i] = "NULL"
		if value := column.Value(row); !value.Null {
			cells[i] = strings.Clone(value.Str)
		}
	}
	return strings.Join(cells, "\t")
}

func (c *client) run(sql string) {
	c.t.Helper()
	if _, err := c.try(sql); err != nil {
		c.t.Fatalf("%v\n%s", err, sql)
	}
}

// outcome returns a statement's rows in order, or its error's condition.
func (c *client) outcome(sql string) string {
	rows, err := c.try(sql)
	if err != nil {
		return "error " + sqlerr.Class(err)
	}
	slices.Sort(rows)
	return strings.Join(rows, "|")
}
