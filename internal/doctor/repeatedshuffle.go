package doctor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/doctor/plantext"
	"github.com/dovetail/dovetail/internal/value/types"
)

// leastRepeats is where bucketing has surely paid: writing the buckets takes one shuffle, and more than a join does.
const leastRepeats = 3

// A layout is a table partitioned by some of its columns.
type layout struct{ table, columns string }

// repeatedShuffles finds tables that several queries shuffle by the same keys to join them.
func repeatedShuffles(joins []*subject) {
	layouts := make([][2]layout, len(joins))
	queries := map[layout]map[*queryCase]bool{}
	for i, j := range joins {
		for side := range j.Sides {
			if l, ok := j.layoutOf(side); ok {
				layouts[i][side] = l
				if queries[l] == nil {
					queries[l] = map[*queryCase]bool{}
				}
				queries[l][j.q] = true
			}
		}
	}
	for i, j := range joins {
		repeats := [2]int{len(queries[layouts[i][0]]), len(queries[layouts[i][1]])}
		if max(repeats[0], repeats[1]) >= leastRepeats {
			j.report(j.repeatedShuffle(layouts[i], repeats))
		}
	}
}

// layoutOf returns what a side was shuffled into, if that was most of a large table, by its own columns.
func (j *subject) layoutOf(side int) (layout, bool) {
	exchange := j.shuffle(side)
	scan := j.q.plainScan(j.Node.Inputs[side])
	if !j.isShuffled() || exchange == nil || scan == nil || scan.Table == "" {
		return layout{}, false
	}
	isSmall := j.Sides[side].Bytes <= max(j.q.smallBytes(), leastShuffleBytes)
	isMostlyFiltered := j.Sides[side].Rows < measuredRows(scan)/2
	if isSmall || isMostlyFiltered || j.has(MissedBroadcast) || j.has(KeyCast) {
		return layout{}, false
	}
	var columns []string
	for _, key := range j.plan.Keys[side] {
		name, _ := plantext.CutAttribute(key)
		if !slices.Contains(scanNames(scan), name) || strings.ContainsFunc(name, isUnsafe) {
			return layout{}, false
		}
		columns = append(columns, name)
	}
	return layout{scan.Table, lines(columns...)}, len(columns) > 0
}

func (j *subject) repeatedShuffle(layouts [2]layout, repeats [2]int) *Finding {
	f := &Finding{Cause: RepeatedShuffle}
	s := j.sketch()
	buckets := bucketsFor(max(j.Sides[0].Bytes, j.Sides[1].Bytes), j.q.app.Cores)
	var tables, sql, python []string
	for side, l := range layouts {
		if repeats[side] < leastRepeats || side == 1 && l == layouts[0] {
			continue
		}
		columns := strings.Split(l.columns, "\n")
		tables = append(tables, shortName(l.table))
		f.Cost += j.shuffleCost(side)
		f.addEvidence("%d queries shuffle %s by %s; this one moved %s.",
			repeats[side], shortName(l.table), strings.Join(columns, ", "), j.amount(side))
		name := bucketedName(l.table)
		keys := pyList(columns, func(c string) string { return types.Quote(c) })
		sql = append(sql, fmt.Sprintf("CREATE TABLE %[1]s USING parquet\n"+
			"CLUSTERED BY (%[2]s) SORTED BY (%[2]s) INTO %[3]d BUCKETS\n"+
			"AS SELECT /*+ REPARTITION(%[3]d, %[2]s) */ * FROM %[4]s;",
			name, keys, buckets, s.relations[side]))
		quotedKeys := pyList(columns, func(c string) string { return strconv.Quote(types.Quote(c)) })
		python = append(python,
			fmt.Sprintf("%[1]s.repartition(%[2]d, %[5]s).write.bucketBy(%[2]d, %[3]s).sortBy(%[3]s).saveAsTable(%[4]q)",
				aliases[side], buckets, pyList(columns, strconv.Quote), name, quotedKeys))
	}
	f.Summary = fmt.Sprintf("%d queries shuffle %s by the same key, which a bucketed table would spare them.",
		max(repeats[0], repeats[1]), strings.Join(tables, " and "))
	// Every query's rows belong in the table.
	s.notes = slices.DeleteFunc(s.notes, func(note string) bool { return strings.HasPrefix(note, "Keep") })
	title := fmt.Sprintf("Store once in %d buckets, and join the new tables", buckets)
	f.Fixes = []*Fix{s.wrap(title, lines(sql...), lines(python...))}
	return f
}

// bucketsFor returns a power of two, so that tables of other sizes get counts that divide each other.
func bucketsFor(bytes int64, cores int) int {
	buckets := 8
	for buckets < 1<<16 && (buckets < cores || int64(buckets)*200_000_000 < bytes) {
		buckets *= 2
	}
	return buckets
}

// bucketedName returns a name for a table's bucketed copy. Spark's catalog takes only letters, digits and underscores.
func bucketedName(table string) string {
	return types.Quote(strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z' {
			return r
		}
		return '_'
	}, shortName(table)) + "_bucketed")
}
