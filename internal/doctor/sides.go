package doctor

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/table/sparksource"
)

var sideNames = [2]string{"left", "right"}

// original returns the operator that a reused one stands for.
func (q *queryCase) original(n *profile.Node) *profile.Node {
	if first := q.nodes[n.Reuses]; n.Name == profile.Reused && first != nil {
		return first
	}
	return n
}

// inputs returns the operators that give a node its rows, which leaves out subqueries.
func inputs(n *profile.Node) []*profile.Node {
	isSubquery := func(input *profile.Node) bool { return input.Role == profile.Subquerying }
	if end := slices.IndexFunc(n.Inputs, isSubquery); end >= 0 {
		return n.Inputs[:end]
	}
	return n.Inputs
}

// below returns a node and all that its rows come from, each once.
func (q *queryCase) below(top *profile.Node) (nodes []*profile.Node) {
	seen := map[*profile.Node]bool{}
	var visit func(*profile.Node)
	visit = func(n *profile.Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		nodes = append(nodes, n)
		visit(q.original(n))
		for _, input := range inputs(n) {
			visit(input)
		}
	}
	visit(top)
	return nodes
}

func named(n *profile.Node, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(n.Name, part) })
}

func isExchange(n *profile.Node) bool {
	return n.Role == profile.Shuffling || n.Role == profile.Broadcasting
}

// onlyCarries reports whether an operator passes on its input's rows, in the partitions that they came in.
func onlyCarries(n *profile.Node) bool {
	if len(inputs(n)) != 1 || isExchange(n) {
		return false
	}
	return n.Role == profile.Sorting ||
		named(n, "ShuffleRead", "Columnar", "CoalesceBatches", "ShuffleCoalesce", "Adapter", "RuntimeFilter")
}

func measuredRows(n *profile.Node) int64 {
	if n.Metrics == nil {
		return -1
	}
	return n.Metrics.Rows
}

// measure describes a join's input, and returns the exchange that feeds it directly, if one does.
func (q *queryCase) measure(input *profile.Node) (Side, *profile.Node) {
	side := Side{Rows: q.rowsOf(input), Bytes: -1}
	for _, n := range q.below(input) {
		if n.Table != "" && !slices.Contains(side.Tables, n.Table) {
			side.Tables = append(side.Tables, n.Table)
			side.Source, _ = sparksource.OfScan(n.Arguments)
		}
		if name := generatedName(n); name != "" && !slices.Contains(side.Generated, name) {
			side.Generated = append(side.Generated, name)
		}
	}
	n := input
	for onlyCarries(n) {
		n = n.Inputs[0]
	}
	source := q.original(n)
	moved := n
	if !isExchange(source) {
		moved = nil
	} else if source.Metrics != nil && source.Metrics.Rows >= 0 { // A reader may stop early, or read a partition twice.
		side.Rows = source.Metrics.Rows
	}
	if source.Metrics != nil && (moved != nil || q.isDovetail()) {
		side.Bytes = source.Metrics.Bytes
	}
	return side, moved
}

// generatedName names a source of rows that is no table. Any other operator has no such name.
func generatedName(n *profile.Node) string {
	switch {
	case n.Role != profile.Scanning || n.Table != "" || len(n.Inputs) > 0:
		return ""
	case n.Name == "Range":
		bounds, _, _ := strings.Cut(n.Arguments, ", step=")
		return "range" + strings.TrimSuffix(bounds, ")") + ")"
	case named(n, "LocalTableScan"):
		return "inline rows"
	case strings.Contains(n.Arguments, "RDD") || strings.HasPrefix(n.Arguments, "[obj#"):
		return "an RDD"
	}
	return n.Name
}

// Name lists the first few sources of the side. A path's folders are left out.
func (s Side) Name() string {
	const most = 4
	var names []string
	for _, name := range s.Tables {
		if strings.HasPrefix(name, "/") || strings.Contains(name, ":/") {
			name = path.Base(name)
		}
		name = strings.TrimPrefix(name, "spark_catalog.")
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	names = append(names, s.Generated...)
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return cmp.Or(strings.Join(names, ", "), "unnamed rows")
}

// rowsOf returns the rows that an operator gave, or -1. Spark does not count them where they cannot change.
func (q *queryCase) rowsOf(n *profile.Node) int64 {
	n = q.original(n)
	if rows := measuredRows(n); rows >= 0 {
		return rows
	}
	keepsRows := onlyCarries(n) || isExchange(n) || named(n, "Project", "Coalesce", "Union", "EvalPython") ||
		strings.HasSuffix(n.Name, "Window")
	if !keepsRows || len(inputs(n)) == 0 {
		return -1
	}
	var sum int64
	for _, input := range inputs(n) {
		rows := int64(-1)
		if input.Name != profile.Reused { // Reuse is not followed twice, as a damaged profile could make it a circle.
			rows = q.rowsOf(input)
		} else if first := q.original(input); first != input {
			rows = measuredRows(first)
		}
		if rows < 0 {
			return -1
		}
		sum += rows
	}
	return sum
}

// bytesOf returns the size of a side, or -1. For one that was not moved, it takes the width of the rows further down.
func (j *subject) bytesOf(side int) int64 {
	s := j.Sides[side]
	if s.Bytes >= 0 || s.Rows < 0 {
		return s.Bytes
	}
	n := j.Node.Inputs[side]
	for len(inputs(n)) == 1 && !isExchange(n) {
		n = n.Inputs[0]
	}
	if m := j.q.original(n).Metrics; m != nil && m.Rows > 0 && m.Bytes > 0 {
		const leastRowBytes = 16 // Files can hold a row in far less than memory does.
		return int64(max(ratio(m.Bytes, m.Rows), leastRowBytes) * float64(s.Rows))
	}
	return -1
}

func (j *subject) smallerSideIsUnknown() bool {
	side := 1
	if j.Sides[0].Rows < j.Sides[1].Rows {
		side = 0
	}
	return j.bytesOf(side) < 0
}

// shuffle returns the exchange that partitions a side for this join, or nil.
func (j *subject) shuffle(side int) *profile.Node {
	if n := j.moved[side]; n != nil && j.q.original(n).Role == profile.Shuffling {
		return j.q.original(n)
	}
	return nil
}

// isRequested reports whether the user asked for an exchange, so that no change to the join removes it.
func isRequested(exchange *profile.Node) bool {
	return strings.Contains(exchange.Arguments, ", REPARTITION") || strings.Contains(exchange.Arguments, ", REBALANCE")
}

// writer returns the stage that filled an exchange, or nil.
func (q *queryCase) writer(exchange *profile.Node) *profile.Stage {
	if exchange == nil || len(exchange.Inputs) == 0 {
		return nil
	}
	return q.stages[exchange.Inputs[0].ID]
}

// plainScan returns the scan under a node if there are only filters, projections and exchanges between, or nil.
func (q *queryCase) plainScan(top *profile.Node) *profile.Node {
	for _, n := range q.below(top) {
		if n.Role == profile.Scanning {
			return n
		}
		if !onlyCarries(n) && !isExchange(n) && !named(n, "Filter", "Project", profile.Reused) {
			break
		}
	}
	return nil
}

func (j *subject) isShuffled() bool {
	return j.plan.Strategy == "SortMergeJoin" || j.plan.Strategy == "ShuffledHashJoin"
}

func (j *subject) isBroadcast() bool { return strings.HasPrefix(j.plan.Strategy, "Broadcast") }

// built returns the side that is hashed or broadcast, or -1.
func (j *subject) built() int { return slices.Index(sideNames[:], j.plan.Build) }

func (j *subject) is(types ...string) bool { return slices.Contains(types, j.plan.Type) }

func (j *subject) isInner() bool { return j.is("Inner", "Cross") }

// canCopy reports whether Spark may give every task all of a side: it may not if that side returns rows by themselves.
func (j *subject) canCopy(side int) bool {
	if side == 0 {
		return j.isInner() || j.is("RightOuter")
	}
	return !j.is("RightOuter", "FullOuter")
}

func (j *subject) canBroadcast(side int) bool { return j.q.isAuto() || j.canCopy(side) }

// title names a side in a sentence.
func (j *subject) title(side int) string {
	const most = 3
	var names []string
	for _, table := range j.Sides[side].Tables {
		names = append(names, shortName(table))
	}
	if len(names) > most {
		names = append(names[:most], "...")
	}
	if len(names) == 0 {
		return "the " + sideNames[side] + " side"
	}
	return fmt.Sprintf("the %s side (%s)", sideNames[side], strings.Join(names, ", "))
}

// amount says how much a side holds, as far as that is known.
func (j *subject) amount(side int) string {
	s := j.Sides[side]
	switch {
	case s.Rows < 0 && s.Bytes < 0:
		return "an unknown number of rows"
	case s.Rows < 0:
		return size(s.Bytes)
	case s.Bytes < 0:
		return count(s.Rows) + " rows"
	}
	return fmt.Sprintf("%s rows (%s)", count(s.Rows), size(s.Bytes))
}

func isPath(table string) bool { return strings.Contains(table, "/") }

// shortName returns the last part of a table's name or path.
func shortName(table string) string {
	table = strings.TrimRight(table, "/")
	if isPath(table) {
		return table[strings.LastIndexByte(table, '/')+1:]
	}
	parts := nameParts(table)
	return parts[len(parts)-1]
}

func sentence(format string, args ...any) string {
	text := fmt.Sprintf(format, args...)
	return strings.ToUpper(text[:1]) + text[1:]
}
