// Package dovetail runs Spark SQL on local files, within a memory budget, and gives Spark's answer.
//
// [Open] a session, run a statement with [Session.SQL], and read its [Result] as Arrow record
// batches or write it as Parquet. Failures that Spark has a name for are of type [*Error].
package dovetail

import (
	"context"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// An Error is a failure with one of Spark's error conditions, or one of dovetail's in the same
// style. Its Condition field is the name, such as "UNRESOLVED_COLUMN.WITH_SUGGESTION", and its
// Span field the position in the SQL text, if it has one. Find it with [errors.AsType].
type Error = sqlerr.Error

// Options are the resources of a session. The zero value of each is a sound default.
type Options struct {
	Memory    int64  // the budget in bytes; by default a share of the machine's or the container's memory
	Threads   int    // by default, one for each core
	Warehouse string // the folder of saved tables; by default dovetail-warehouse, made at the first write
	Scratch   string // the folder for temporary files

	// Master is the connection string of a Spark Connect server, on whose cluster large stages then run.
	// Scratch must be a folder that its executors share with this process, or an s3:// prefix.
	Master string
	// Worker is the path of the dovetail command for the executors to run. By default it is the running program.
	Worker string
}

// A Session holds settings, views and a memory budget.
type Session struct {
	engine  *engine.Engine
	session *engine.Session
}

// Open starts a session, which the caller must close.
func Open(options Options) (*Session, error) {
	e, err := engine.New(engine.Options{
		Memory:    options.Memory,
		Threads:   options.Threads,
		Warehouse: options.Warehouse,
		Scratch:   options.Scratch,
		Master:    options.Master,
		Worker:    options.Worker,
	})
	if err != nil {
		return nil, err
	}
	return &Session{engine: e, session: e.NewSession()}, nil
}

// Close returns the session's memory and removes its temporary files. No query may be running.
func (s *Session) Close() error {
	s.session.Close()
	return s.engine.Close()
}

// Progress is [Result.Progress] for a command that is writing or counting rows, such as INSERT.
func (s *Session) Progress() (done, total int64) { return s.session.Progress() }

// A Profile is what happened in one query: its plan, and what was measured. Its Text method gives
// what EXPLAIN ANALYZE prints. Its fields may change from one release to the next.
type Profile = profile.Profile

// Observe has the observer told of each query, also one within a command, when it starts and when it ends.
// The two profiles have the same ID. It is called on the query's goroutine, and must not change them.
func (s *Session) Observe(observer func(*Profile)) { s.session.Observe(observer) }

// Set changes a setting, as the SET statement does. Before the first statement or table it acts as --conf does:
// the setting may be one of Spark's static ones, and RESET goes back to it.
func (s *Session) Set(key, value string) error { return s.session.Configure(key, value) }

// AddTable makes the file, folder or glob at path a view with the given name. Files that are named
// as CSV or JSON are read through for their layout and types, and all others are taken for Parquet.
func (s *Session) AddTable(ctx context.Context, name, path string) error {
	return s.session.AddTable(ctx, name, path)
}

// Names returns the words that an editor might complete: views, their columns, functions and keywords.
func (s *Session) Names() []string { return s.session.Names() }

// SQL takes one statement. A command, such as SET or CREATE VIEW, is carried out at once.
// A query is only analysed; it runs each time that its result is read or written.
//
// The arguments are the values of the statement's ? markers in order, or, made with [Named], of its
// :name markers. Each is a bool, an integer, a float, a string, a []byte, a time.Time, a
// time.Duration, an arrow.Date32, a pointer to one of those, or nil.
func (s *Session) SQL(ctx context.Context, text string, args ...any) (*Result, error) {
	statements := Split(text)
	if len(statements) != 1 {
		return nil, sqlerr.ParseSyntaxError.New("expected one statement and found %d; use Split and Execute for a script",
			len(statements))
	}
	return s.Execute(ctx, statements[0], args...)
}

// A Statement is one statement of a script. Its errors give line numbers within the script.
type Statement struct{ span sqlerr.Span }

// String returns the statement's text.
func (s Statement) String() string { return s.span.Text[s.span.Start:s.span.End] }

// Split cuts a script into statements at its semicolons. It skips a leading byte-order mark.
func Split(script string) []Statement {
	var statements []Statement
	for _, span := range syntax.Split(strings.TrimPrefix(script, "\uFEFF")) {
		statements = append(statements, Statement{span})
	}
	return statements
}

// Execute is [Session.SQL] for a statement of a script.
func (s *Session) Execute(ctx context.Context, statement Statement, args ...any) (*Result, error) {
	params, err := bindArgs(args)
	if err != nil {
		return nil, err
	}
	query, err := s.session.Prepare(ctx, statement.span, params)
	if err != nil {
		return nil, err
	}
	return &Result{query}, nil
}
