package engine

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/bind"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/plan"
	"github.com/dovetail/dovetail/internal/settings"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/syntax"
	"github.com/dovetail/dovetail/internal/types"
)

const timeZoneKey = "spark.sql.session.timeZone"

func (s *statement) prepare(ctx context.Context, parsed syntax.Statement) (*Query, error) {
	switch c := parsed.(type) {
	case *syntax.Query:
		return s.bind(ctx, c)
	case *syntax.Explain:
		return s.explain(ctx, c)
	case *syntax.Describe:
		return s.describe(ctx, c)
	case *syntax.Show:
		return s.show(c), nil
	case *syntax.ShowSettings:
		return s.showSettings(c), nil
	}
	return s.newQuery(&plan.Values{}), sqlerr.Locate(s.carryOut(ctx, parsed), parsed.Where())
}

// carryOut runs a command that gives no rows.
func (s *statement) carryOut(ctx context.Context, command syntax.Statement) error {
	switch c := command.(type) {
	case *syntax.CreateView:
		view, err := bind.DefineView(ctx, c, s.bindOptions())
		if err != nil {
			return err
		}
		return s.session.addView(view, c.Replace)
	case *syntax.DropView:
		return s.session.dropView(c)
	case *syntax.Set:
		return s.session.Set(c.Key, c.Value)
	case *syntax.SetTimeZone:
		if c.Zone != "" {
			return s.session.Set(timeZoneKey, c.Zone)
		}
		s.session.reset(timeZoneKey)
	case *syntax.Reset:
		s.session.reset(c.Key)
	default:
		return sqlerr.Unsupported("the statement %T", c)
	}
	return nil
}

func (s *Session) reset(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.settings.Reset(key); key == "" {
		s.settings = settings.Settings{}
	}
}

func (s *Session) dropView(c *syntax.DropView) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := strings.ToLower(c.Name)
	if s.views[key] == nil && !c.IfExists {
		return sqlerr.New("TABLE_OR_VIEW_NOT_FOUND", "there is no view `%s`", c.Name)
	}
	delete(s.views, key)
	return nil
}

func (s *statement) bind(ctx context.Context, query *syntax.Query) (*Query, error) {
	bound, err := bind.Query(ctx, query, s.bindOptions())
	if err != nil {
		return nil, err
	}
	q := s.newQuery(bound.Plan)
	q.state.warn(bound.Warnings)
	return q, nil
}

func text(s string) *expr.Expr { return expr.Literal(types.Of(types.String), types.Value{Str: s}) }

// listing returns a plan of the rows. Its columns are strings, except where the first row says otherwise.
func (s *statement) listing(rows [][]*expr.Expr, names ...string) *plan.Values {
	values := &plan.Values{Rows: rows}
	for i, name := range names {
		c := expr.Column{ID: s.ids.Next(), Name: name, Type: types.Of(types.String)}
		if len(rows) > 0 {
			c.Type, c.Nullable = rows[0][i].Type, rows[0][i].Nullable
		}
		values.Columns = append(values.Columns, c)
	}
	return values
}

func (s *statement) describe(ctx context.Context, c *syntax.Describe) (*Query, error) {
	described, err := s.bind(ctx, c.Query)
	if err != nil {
		return nil, err
	}
	var rows [][]*expr.Expr
	for _, field := range described.Fields() {
		rows = append(rows, []*expr.Expr{text(field.Name), text(field.Type.String()), expr.Literal(types.Of(types.String), types.Value{Null: true})})
	}
	return s.newQuery(s.listing(rows, "col_name", "data_type", "comment")), nil
}

func (s *statement) show(c *syntax.Show) *Query {
	pattern := strings.NewReplacer(`\*`, ".*", `\|`, "|").Replace(regexp.QuoteMeta(strings.TrimSpace(c.Pattern)))
	matches, err := regexp.Compile("(?i)^(?:" + pattern + ")$")
	var rows [][]*expr.Expr
	for _, name := range s.ViewNames() {
		if err == nil && matches.MatchString(name) { // As in Spark, a pattern that is no pattern matches nothing.
			rows = append(rows, []*expr.Expr{text(""), text(name), expr.Literal(types.Of(types.Boolean), types.BoolValue(true))})
		}
	}
	listing := s.listing(rows, "namespace", "tableName", "isTemporary")
	if listing.Columns[2].Type = types.Of(types.Boolean); c.Views {
		listing.Columns[1].Name = "viewName"
	}
	return s.newQuery(listing)
}

func (s *statement) showSettings(c *syntax.ShowSettings) *Query {
	entries := s.settings.List()
	if c.Key != "" {
		entries = []settings.Entry{s.settings.Show(c.Key)}
	} else if c.Verbose {
		entries = nil
		for _, key := range slices.Sorted(slices.Values(settings.Names())) {
			entries = append(entries, s.settings.Show(key))
		}
	}
	var rows [][]*expr.Expr
	for _, entry := range entries {
		rows = append(rows, []*expr.Expr{text(entry.Key), text(entry.Value)})
	}
	return s.newQuery(s.listing(rows, "key", "value"))
}
