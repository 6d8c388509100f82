package eventlog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/doctor/plantext"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// describeOperator reads an operator's text, which is the only place where Spark puts keys, join types and tables.
func describeOperator(op *operator) *profile.Node {
	name, _, _ := strings.Cut(op.name, " ")
	text := shown(op.text, maxArgumentsLength)
	n := &profile.Node{Name: shown(op.name, maxNameLength), Role: roleOf(name, op)}
	if n.Role == profile.Scanning {
		n.Name = clip(name, maxNameLength) // The rest is the format and the table, which the text repeats.
		if strings.HasPrefix(text, "FileScan ") {
			n.Name = "FileScan"
		}
	}
	n.Arguments = strings.TrimSpace(strings.TrimPrefix(text, n.Name))
	switch n.Role {
	case profile.Joining:
		n.Join = parseJoin(name, n.Arguments)
	case profile.Scanning:
		describeScan(n, op)
	default:
		// The text of any other operator is kept as it is.
	}
	return n
}

func roleOf(name string, op *operator) profile.Role {
	has := func(part string) bool { return strings.Contains(name, part) }
	switch {
	case strategyOf(name) != "" && len(op.children) >= 2:
		return profile.Joining
	case has("Subquery"):
		return profile.Subquerying
	case has("BroadcastExchange"):
		return profile.Broadcasting
	case has("Exchange") && !has("Reused"):
		return profile.Shuffling
	case has("Scan"), name == "Range":
		return profile.Scanning
	case strings.HasSuffix(name, "Sort"):
		return profile.Sorting
	case has("Aggregate"), strings.HasSuffix(name, "Agg"):
		return profile.Aggregating
	}
	return ""
}

// strategyOf returns plain Spark's name for a join of any engine, or "" if the operator is no join.
func strategyOf(name string) string {
	has := func(part string) bool { return strings.Contains(name, part) }
	switch {
	case has("CartesianProduct"):
		return "CartesianProduct"
	case has("NestedLoopJoin"):
		return "BroadcastNestedLoopJoin"
	case has("SortMergeJoin"):
		return "SortMergeJoin"
	case has("HashJoin") && has("Broadcast"):
		return "BroadcastHashJoin"
	case has("HashJoin"):
		return "ShuffledHashJoin"
	}
	return ""
}

// parseJoin tells the arguments apart by their form, since engines differ in their order.
func parseJoin(name, arguments string) *profile.Join {
	j := &profile.Join{Strategy: strategyOf(name), SkewSplit: strings.Contains(name, "skew=true")}
	joinTypes := []string{
		"Inner", "Cross", "LeftOuter", "RightOuter", "FullOuter", "LeftSemi", "LeftAnti", "ExistenceJoin", "LeftSingle",
	}
	keyed := j.Strategy != "CartesianProduct" && j.Strategy != "BroadcastNestedLoopJoin"
	var lists [][]string
	var condition []string
	for _, argument := range plantext.List(arguments) {
		word, _, _ := strings.Cut(argument, "(")
		switch {
		case strings.HasPrefix(argument, "[") && strings.HasSuffix(argument, "]"):
			lists = append(lists, plantext.List(argument[1:len(argument)-1]))
		case j.Type == "" && slices.Contains(joinTypes, word):
			j.Type = word
		case strings.HasSuffix(argument, "BuildLeft"):
			j.Build = "left"
		case strings.HasSuffix(argument, "BuildRight"):
			j.Build = "right"
		case strings.Contains(argument, "#") && !strings.HasPrefix(argument, "["):
			condition = append(condition, argument)
		}
	}
	// Comet lists the output columns first.
	if n := len(lists); keyed && n >= 2 && len(lists[n-2]) == len(lists[n-1]) {
		j.Keys = [2][]string{lists[n-2], lists[n-1]}
	}
	j.Type = cmp.Or(j.Type, "Inner")
	j.Condition = strings.Join(condition, ", ")
	return j
}

// describeScan reads text such as:
//
//	parquet db.orders[id#1L,note#2] Batched: true, Location: InMemoryFileIndex[file:/orders]
func describeScan(n *profile.Node, op *operator) {
	text := n.Arguments
	if strings.HasPrefix(text, "[native_") { // Comet names its reader first.
		_, text, _ = strings.Cut(text, "] ")
	}
	head, _, _ := strings.Cut(text, "[")
	n.Columns = columnsOf(text)
	schema := cmp.Or(op.schema, field(n.Arguments, "ReadSchema: "))
	types := map[string]string{}
	fields := strings.TrimSuffix(strings.TrimPrefix(schema, "struct<"), ">")
	// List knows only round and square brackets, and must not cut within a nested type.
	fields = strings.NewReplacer("<", "[", ">", "]").Replace(fields)
	for _, column := range plantext.List(fields) {
		if name, kind, ok := strings.Cut(column, ":"); ok && !strings.ContainsAny(kind, "[.") {
			types[strings.ToLower(name)] = kind
		}
	}
	for _, column := range n.Columns {
		name, _ := plantext.CutAttribute(column)
		n.Types = append(n.Types, types[strings.ToLower(name)])
	}
	if op.bucketed != "" && !strings.Contains(n.Arguments, "Bucketed: ") { // Spark cuts the text short.
		n.Arguments += ", Bucketed: " + shown(op.bucketed, maxNameLength)
	}
	location := cmp.Or(op.location, field(n.Arguments, "Location: "))
	n.Table = shown(tableOf(n.Name, strings.Fields(head), location), maxFailureLength)
}

// tableOf takes the words of a scan's text before its columns: a format, a name, or both.
func tableOf(operator string, words []string, location string) string {
	if len(words) > 0 && strings.HasPrefix(words[0], "JDBCRelation(") {
		return strings.TrimSuffix(strings.TrimPrefix(strings.Join(words, " "), "JDBCRelation("), ")")
	}
	isV2 := strings.HasSuffix(operator, "BatchScan")
	if isV2 && len(words) == 1 && location == "" {
		return words[0]
	}
	if !isV2 && len(words) == 2 && words[0] != "ExistingRDD" && !strings.Contains(words[1], "/") {
		return words[1]
	}
	if len(words) == 3 && words[0] == "In-memory" {
		return words[2]
	}
	_, paths, _ := strings.Cut(location, "[")
	first, _, _ := strings.Cut(strings.TrimSuffix(paths, "]"), ", ")
	return first
}

// field returns the value after a label in a scan's text.
func field(text, label string) string {
	_, rest, _ := strings.Cut(text, label)
	if label == "Location: " {
		rest, _, _ = strings.Cut(rest, "]")
	}
	return rest
}

// columnsOf returns the first list of attributes in a text.
func columnsOf(text string) []string {
	_, rest, _ := strings.Cut(text, "[")
	list, _, _ := strings.Cut(rest, "]")
	return slices.DeleteFunc(plantext.List(list), func(column string) bool { return !strings.Contains(column, "#") })
}
