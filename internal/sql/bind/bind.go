// Package bind turns an unresolved tree into a logical plan, with Spark's rules for names, types,
// nullability and errors. Names ignore case.
//
// One pass binds the tree from its leaves. Each relation becomes a plan node and the columns that
// names can reach, which need not be all of the node's, nor in its order: so an alias or a USING
// join changes names without adding an operator. Views and CTEs are bound anew at each use.
//
// A SELECT becomes these nodes, of which only the last Project is always there:
//
//	Aggregate   GROUP BY and the aggregate calls, wherever they were written
//	Project...  items that later items or HAVING refer to, each computed once
//	Filter      HAVING
//	Window...   window calls; before the Projects if there is no HAVING
//	Project     the select list, and any input columns that ORDER BY needs
//	Aggregate   DISTINCT
//
// A DataFrame's column may name the relation that it was taken from (trace.go), and its filters and
// sorts may read columns that were dropped on the way (order.go).
//
// MaxDepth and MaxSize bound the plan, so later passes may recurse over it and walk it as a tree.
package bind

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/sql/unnest"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Limits of a query with its views and CTEs written out.
const (
	// MaxDepth is how deeply relations and expressions may nest. It lets through all that the parser does.
	MaxDepth = 4 * syntax.MaxDepth
	// MaxColumns is how long a select list may be.
	MaxColumns = 100_000
	// MaxSize is how many columns and expression nodes there may be. A relation counts as 50.
	MaxSize      = 2_000_000
	relationSize = 50
)

// A Catalog is what names in FROM refer to.
type Catalog interface {
	// View returns the temporary view of a name, which is in lower case.
	View(name string) (*View, bool)
	ViewNames() []string
	// Stored returns a table or a view of a database, or nil. The names are in lower case.
	Stored(ctx context.Context, database, table string) (*View, error)
	StoredNames(database string) []string
	// StoredMetadata returns, by name, the JSON of the columns that have any, of what Stored has returned.
	StoredMetadata(database, table string) map[string]string
	// Traits returns those of a provider, whose name is in lower case.
	Traits(provider string) table.Traits
	// ReadsPaths reports whether name.`path` means the table at a path. The name is in lower case.
	ReadsPaths(name string) bool
	// OpenFiles opens a table with a provider. Its name and the options' keys are in lower case, and "path" is
	// among those unless the provider takes none. A nil schema takes the table's own.
	OpenFiles(ctx context.Context, provider string, options map[string]string, schema []types.Field) (table.Table, error)
	// OpenNamed opens a table whose name starts with its catalog, as the options of an AS OF say that it was.
	// It returns nil if there is no such catalog, or if there are options and the table has no versions.
	// For the session's catalog it also does without options.
	OpenNamed(ctx context.Context, name []string, asOf map[string]string) (table.Table, error)
}

// Options are all that a query's meaning depends on.
type Options struct {
	Catalog    Catalog
	Sources    Sources
	Functions  *fn.Catalog
	Database   string // that a bare name is in
	Dialect    expr.Dialect
	Env        expr.Env
	IDs        *expr.IDs
	Named      map[string]*expr.Expr // the values of :name
	Positional []*expr.Expr          // the values of question marks
	// NullHasNoSize makes size(NULL) NULL in the legacy dialect too, where it is otherwise -1.
	NullHasNoSize bool

	// NextSeed chooses the seed of a random function at a position in its text. If nil, seeds are random.
	NextSeed func(position int) int64

	cteSeeds *rand.Rand // within a CTE, draws the same seeds at each of its uses
	inView   bool

	// A stored view does not see temporary views, and cannot be defined while one hides a name that it uses.
	inStoredView, storing bool
}

// A Result is a bound query.
type Result struct {
	Plan     plan.Node // its Output has the names that the user sees
	Metadata []string  // of each column, as JSON, or ""
	Outline  *Outline
	Warnings []string
	Joins    []WrittenJoin // once for each time that it was bound
}

// Query binds a query.
func Query(ctx context.Context, query *syntax.Query, options Options) (Result, error) {
	b := newBinder(ctx, options)
	r, err := b.relation(query.Relation, frame{})
	if err != nil {
		return Result{}, err
	}
	outline := &Outline{visible: r.visible, hidden: r.hidden, traces: r.traces, ids: *b.IDs}
	root, err := b.subqueries.Replace(b.visibleOnly(r))
	if err != nil {
		return Result{}, err
	}
	metadata := make([]string, len(r.visible))
	for i, c := range r.visible {
		metadata[i] = c.metadata
	}
	result := Result{Plan: root, Metadata: metadata, Outline: outline, Warnings: b.warnings, Joins: b.joins}
	return result, checkSize(root)
}

// A binder is the state of one query's binding.
type binder struct {
	Options
	ctx             context.Context
	sessionZone     *time.Location // Env.Zone is that of the view being bound
	sessionDatabase string         // Database is that of the view being bound
	current         frame          // of the relation being bound
	subqueries      *unnest.Subqueries
	depth           int
	size            int
	filesScanned    int
	sizes           map[*expr.Expr]int
	files           map[[2]string]table.Table // by format and path, so that every use sees the same files
	defining        string                    // the view being defined, in lower case
	seeds           map[syntax.Node]int64
	joins           []WrittenJoin
	traces          []*trace // of the tagged relations that have been bound within the innermost open one
	warnings        []string
	warned          map[string]bool

	namedWindows map[string]*syntax.Window // by lower-case name
}

func newBinder(ctx context.Context, options Options) *binder {
	return &binder{
		Options:         options,
		ctx:             ctx,
		subqueries:      unnest.New(options.IDs, options.Env),
		sessionDatabase: options.Database,
		sessionZone:     options.Env.Zone,
		sizes:           map[*expr.Expr]int{},
		files:           map[[2]string]table.Table{},
		seeds:           map[syntax.Node]int64{},
		warned:          map[string]bool{},
	}
}

func (b *binder) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !b.warned[warning] {
		b.warned[warning] = true
		b.warnings = append(b.warnings, warning)
	}
}

// enter opens a level of nesting. The caller must leave it, even after an error.
func (b *binder) enter() error {
	b.depth++
	return b.checkDepth()
}

func (b *binder) checkDepth() error {
	if b.depth > MaxDepth {
		return tooComplex("nests more than %d levels deep", MaxDepth)
	}
	return nil
}

func (b *binder) leave() { b.depth-- }

// grow counts parts of the plan.
func (b *binder) grow(size int) error {
	b.size += size
	return b.checkRoom(0)
}

func (b *binder) checkRoom(size int) error {
	if b.size+size > MaxSize {
		return tooComplex("has more than %d parts", MaxSize)
	}
	return nil
}

// sizeOf counts the nodes of e as a walk would, though operators such as BETWEEN share their operands.
func (b *binder) sizeOf(e *expr.Expr) int {
	if len(e.Args) == 0 {
		return 1
	}
	size, known := b.sizes[e]
	if !known {
		size = 1
		for _, arg := range e.Args {
			size += b.sizeOf(arg)
		}
		b.sizes[e] = size
	}
	return size
}

// checkSize counts the plan again once its subqueries are joins, some of which repeat their outer query.
func checkSize(root plan.Node) error {
	size := 0
	var fits func(n plan.Node) bool
	fits = func(n plan.Node) bool {
		size += relationSize / 5
		return size <= MaxSize && !slices.ContainsFunc(n.Inputs(), func(input plan.Node) bool { return !fits(input) })
	}
	if !fits(root) {
		return tooComplex("has more than %d parts", MaxSize)
	}
	return nil
}

func tooComplex(excess string, limit int) error {
	return sqlerr.QueryTooComplex.New("with its views, CTEs and aliases written out, the query "+excess+
		"; write a part of it to files first", limit)
}
