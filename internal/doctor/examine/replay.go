package examine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/doctor/plantext"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Table is a temporary view that the user gave to stand for a table of a log.
type Table struct{ Name, Path string }

// maxOperators bounds a plan with its reused parts written out.
const maxOperators = 1000

// A replay builds the plan of a recorded join over the given tables. No path in the record is opened.
type replay struct {
	probe     *engine.Probe
	functions *fn.Catalog
	tables    []Table
	root      *profile.Node
	columns   *regexp.Regexp
	operators int
	scanned   []expr.ColumnID // that the record reads
	notes     []string
	loose     bool               // a filter was left out
	joins     map[*plan.Join]int // the ID of each in the record
}

// replayed is the plan of a recorded operator, and its columns.
type replayed struct {
	node    plan.Node
	printed map[string]*expr.Expr // by name#id; nil for one that could not be read
}

func (r *replay) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

func (r *replay) reader(inputs ...replayed) reader {
	column := func(text string) (*expr.Expr, bool) {
		text = strings.TrimSuffix(text, "L") // Spark marks a BIGINT so.
		var named []expr.Column
		match := r.columns.FindStringSubmatch(text)
		for _, input := range inputs {
			if e, ok := input.printed[text]; ok {
				return e, e != nil
			}
			for _, c := range input.node.Output() {
				if match != nil && match[0] == text && strings.EqualFold(c.Name, match[1]) {
					named = append(named, c)
				}
			}
		}
		if len(named) != 1 {
			return nil, false
		}
		// Spark cuts long lists of columns short, and gives those of a reused exchange new ids.
		r.note("The log does not show where %s comes from, so it was taken for the column of that name.", text)
		return expr.Ref(named[0]), true
	}
	return reader{env: r.probe.Env(), functions: r.functions, columns: r.columns, column: column}
}

func (r *replay) operator(ctx context.Context, n *profile.Node) (replayed, error) {
	r.operators++
	if r.operators > maxOperators {
		return replayed{}, fmt.Errorf("its sides have more than %d operators", maxOperators)
	}
	own := *n
	own.Inputs = slices.DeleteFunc(slices.Clone(n.Inputs), func(input *profile.Node) bool {
		return input.Role == profile.Subquerying
	})
	n = &own
	if n.Name == profile.Reused && len(n.Inputs) == 0 {
		return r.reused(ctx, n)
	}
	if n.Role == profile.Scanning && n.Table != "" && len(n.Inputs) == 0 {
		return r.scan(ctx, n)
	}
	if n.Join != nil && len(n.Inputs) == 2 {
		return r.join(ctx, n)
	}
	is := func(names ...string) bool {
		return len(n.Inputs) == 1 &&
			slices.ContainsFunc(names, func(name string) bool { return strings.Contains(n.Name, name) })
	}
	onlyMoves := is("Exchange", "Shuffle", "QueryStage", "InputAdapter", "WholeStageCodegen", "Columnar", "Coalesce",
		"AdaptiveSparkPlan")
	keepsRows := onlyMoves || n.Role == profile.Sorting && is("Sort") || is("Window") && !is("Limit")
	if !keepsRows && !is("Filter", "Project", "Aggregate") {
		return replayed{}, fmt.Errorf("a side comes through %s, which cannot be repeated from the record", n.Name)
	}
	input, err := r.operator(ctx, n.Inputs[0])
	switch {
	case err != nil:
	case is("Filter"):
		input.node = r.filter(input, n.Arguments)
	case is("Project"):
		input = r.project(input, n.Arguments)
	case is("Aggregate"):
		return r.aggregate(input, n.Arguments)
	}
	return input, err
}

func (r *replay) reused(ctx context.Context, n *profile.Node) (replayed, error) {
	var original *profile.Node
	r.root.Walk(func(other *profile.Node) {
		if other.ID == n.Reuses && other.Name != profile.Reused {
			original = other
		}
	})
	if original == nil {
		return replayed{}, errors.New("a side reuses a result that the record does not show")
	}
	input, err := r.operator(ctx, original)
	if err != nil || len(n.Columns) == 0 || len(n.Columns) != len(original.Columns) {
		return input, err
	}
	printed := map[string]*expr.Expr{}
	for i, name := range n.Columns {
		printed[strings.TrimSuffix(name, "L")], _ = r.reader(input).column(original.Columns[i])
	}
	return replayed{input.node, printed}, nil
}

func (r *replay) scan(ctx context.Context, n *profile.Node) (replayed, error) {
	// Filters on a scan can name the columns of other tables; those that it reads are in its first list.
	listed := r.columns.FindAllStringSubmatch(strings.Join(slices.Concat(n.Columns, listAfter(n.Arguments, "")), " "), -1)
	node, err := r.match(ctx, n.Table, mapEach(listed, func(match []string) string { return match[1] }))
	if err != nil {
		return replayed{}, err
	}
	scan := replayed{node, map[string]*expr.Expr{}}
	for _, match := range listed {
		if c, ok := columnNamed(node, match[1]); ok {
			scan.printed[match[0]] = expr.Ref(c)
			r.scanned = append(r.scanned, c.ID)
		}
	}
	for _, label := range []string{"PartitionFilters: ", "RequiredDataFilters: "} { // No operator repeats these.
		conditions := listAfter(n.Arguments, label)
		for _, condition := range conditions {
			scan.node = r.filter(scan, condition)
		}
		if conditions == nil && strings.Contains(n.Arguments, label) && !strings.Contains(n.Arguments, label+"[]") {
			r.leaveOut("of the scan of " + n.Table)
		}
	}
	// A source such as Iceberg or JDBC can take a filter over, and prints it in words of its own.
	if taken := regexp.MustCompile(`filters=[^,\]]|PushedFilters: \[[^\]]*\*`); taken.MatchString(n.Arguments) {
		r.leaveOut("of the scan of " + n.Table)
	}
	return scan, nil
}

// read returns those columns of a plan that the record reads from its tables.
func (r *replay) read(node plan.Node) []expr.Column {
	return slices.DeleteFunc(slices.Clone(node.Output()), func(c expr.Column) bool {
		return !slices.Contains(r.scanned, c.ID)
	})
}

func hasColumns(node plan.Node, names []string) bool {
	for _, name := range names {
		if _, ok := columnNamed(node, name); !ok {
			return false
		}
	}
	return true
}

func columnNamed(node plan.Node, name string) (expr.Column, bool) {
	columns := node.Output()
	if at := slices.IndexFunc(columns, func(c expr.Column) bool { return strings.EqualFold(c.Name, name) }); at >= 0 {
		return columns[at], true
	}
	return expr.Column{}, false
}

// match finds the given table that a scan read: by its name, by the last part of its path, or as the only one with
// its columns.
func (r *replay) match(ctx context.Context, table string, columns []string) (plan.Node, error) {
	last := path.Base(table)
	if !strings.Contains(table, "/") {
		last = table[strings.LastIndexByte(table, '.')+1:]
	}
	var byName, byPath, byColumns []plan.Node
	var fitting string
	for _, given := range r.tables {
		node, err := r.probe.Table(ctx, given.Name)
		switch {
		case err != nil:
			return nil, err
		case strings.EqualFold(given.Name, table) || strings.EqualFold(given.Name, last):
			byName = append(byName, node)
		case path.Base(given.Path) == last:
			byPath = append(byPath, node)
		case len(columns) > 0 && hasColumns(node, columns):
			byColumns = append(byColumns, node)
			fitting = given.Name
		}
	}
	switch {
	case len(byName) > 0:
		return byName[0], nil
	case len(byPath) == 1:
		return byPath[0], nil
	case len(byColumns) == 1:
		r.note("The table %s was taken for %s, since it has the same columns.", fitting, table)
		return byColumns[0], nil
	}
	return nil, fmt.Errorf("no one --table stands for %s; add --table %s=PATH", table, last)
}

func (r *replay) filter(input replayed, condition string) plan.Node {
	var readable []*expr.Expr
	for _, text := range conjuncts(condition) {
		if e, err := r.reader(input).read(text); err == nil && e.Type.Kind == types.Boolean {
			readable = append(readable, e)
		} else {
			r.leaveOut(text)
		}
	}
	return plan.Where(input.node, readable...)
}

func (r *replay) leaveOut(filter string) {
	r.loose = true
	r.note("The filter %s could not be read, so the counts include the rows that it dropped.", shorten(filter))
}

// project adds the columns that a projection computes. It keeps the others, since the list may have been cut short.
func (r *replay) project(input replayed, list string) replayed {
	project := &plan.Project{Input: input.node, Columns: expr.KeepAll(input.node.Output())}
	printed := maps.Clone(input.printed)
	for _, item := range listAfter(list, "") {
		if parts := plantext.Split(item, " AS "); len(parts) > 1 {
			name := strings.TrimSuffix(parts[len(parts)-1], "L")
			printed[name] = nil
			if e, err := r.reader(input).read(strings.Join(parts[:len(parts)-1], " AS ")); err == nil {
				printed[name] = r.define(&project.Columns, name, e)
			}
		}
	}
	return replayed{project, printed}
}

func (r *replay) define(columns *[]expr.Named, printed string, e *expr.Expr) *expr.Expr {
	name, _, _ := strings.Cut(printed, "#")
	named := expr.Named{ID: r.probe.NewID(), Name: name, Expr: e}
	*columns = append(*columns, named)
	return expr.Ref(named.Column())
}

// aggregate keeps the groups, and none of their results.
func (r *replay) aggregate(input replayed, arguments string) (replayed, error) {
	aggregate := &plan.Aggregate{Input: input.node}
	printed := map[string]*expr.Expr{}
	for _, key := range slices.Concat(listAfter(arguments, "keys="), listAfter(arguments, "key=")) {
		parts := plantext.Split(key, " AS ")
		e, err := r.reader(input).read(parts[0])
		if err != nil {
			return replayed{}, fmt.Errorf("a side is grouped by %s, and %w", shorten(key), errUnreadable)
		}
		name := strings.TrimSuffix(parts[len(parts)-1], "L")
		printed[name] = r.define(&aggregate.Keys, name, e)
	}
	if aggregate.Keys == nil {
		return replayed{}, fmt.Errorf("a side comes through the aggregate %s, which cannot be repeated from the record",
			shorten(arguments))
	}
	return replayed{aggregate, printed}, nil
}

func (r *replay) join(ctx context.Context, n *profile.Node) (_ replayed, err error) {
	join := &plan.Join{}
	for !strings.HasPrefix(n.Join.Type, join.Type.String()) {
		join.Type++
		if join.Type > plan.LeftSingle {
			return replayed{}, fmt.Errorf("the join type %s is unknown", n.Join.Type)
		}
	}
	join.NullAware = join.Type == plan.LeftAnti && n.Join.Strategy == "BroadcastHashJoin" &&
		strings.HasSuffix(n.Arguments, "true")
	join.Mark = expr.Column{ID: r.probe.NewID(), Name: "exists", Type: types.Of(types.Boolean)}
	var sides [2]replayed
	for side := range sides {
		sides[side], err = r.operator(ctx, n.Inputs[side])
		if err != nil {
			return replayed{}, err
		}
		join.Sides[side] = sides[side].node
	}
	var conditions []*expr.Expr
	for i := range min(len(n.Join.Keys[0]), len(n.Join.Keys[1])) {
		var keys [2]*expr.Expr
		for side := range keys {
			keys[side], err = r.reader(sides[side]).read(n.Join.Keys[side][i])
			if err != nil {
				return replayed{}, fmt.Errorf("the key %s cannot be computed from the given tables", shorten(n.Join.Keys[side][i]))
			}
		}
		equal, err := expr.Call(expr.Equal, keys[:]...)
		if err != nil {
			return replayed{}, err
		}
		conditions = append(conditions, equal)
	}
	if n.Join.Condition != "" {
		condition, err := r.reader(sides[:]...).read(n.Join.Condition)
		if err != nil || condition.Type.Kind != types.Boolean {
			r.loose = true
			condition = expr.Literal(types.Of(types.Boolean), types.BoolValue(true))
			r.note("The condition %s could not be read, and was left out.", shorten(n.Join.Condition))
		}
		conditions = append(conditions, condition)
	}
	join.Condition = expr.Conjunction(conditions...)
	r.joins[join] = n.ID
	printed := maps.Clone(sides[0].printed)
	if join.Type.ReturnsPairs() {
		for name, e := range sides[1].printed {
			if _, taken := printed[name]; !taken {
				printed[name] = e
			}
		}
	}
	for _, c := range join.Output() { // An outer join makes columns nullable.
		for name, e := range printed {
			if e != nil && e.Column == c.ID {
				printed[name] = expr.Ref(c)
			}
		}
	}
	return replayed{join, printed}, nil
}

func shorten(text string) string {
	if len(text) > maxShownBytes {
		return strings.ToValidUTF8(text[:maxShownBytes], "") + "..."
	}
	return text
}
