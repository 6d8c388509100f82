package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// hintIgnored finds a join that does not use the strategy that a hint asks for.
func hintIgnored(j *subject) *Finding {
	hints := j.hints()
	for side, hint := range hints {
		// Where both sides ask for the same, one of them gets it.
		if hint == "" || j.follows(hint, side) || hints[1-side] == hint && j.follows(hint, 1-side) {
			continue
		}
		ranAs := fmt.Sprintf("The join ran as a %s, with %s on the left and %s on the right.",
			j.plan.Strategy, j.amount(0), j.amount(1))
		f := &Finding{
			Cause:    HintIgnored,
			Summary:  fmt.Sprintf("The %s hint on %s was not followed: %s.", hint, j.title(side), j.whyIgnored(hints, side)),
			Evidence: []string{ranAs},
			Fixes:    j.hintFixes(hint, side),
		}
		if hint == "BROADCAST" && j.shuffle(1-side) != nil {
			f.Cost = j.shuffleCost(1 - side)
		}
		return f
	}
	return j.strayHint()
}

func (j *subject) follows(hint string, side int) bool {
	switch hint {
	case "BROADCAST":
		return !j.isShuffled() && j.built() == side
	case "MERGE":
		return j.plan.Strategy == "SortMergeJoin"
	case "SHUFFLE_HASH":
		return j.plan.Strategy == "ShuffledHashJoin" && j.built() == side
	}
	return j.plan.Strategy == "CartesianProduct"
}

// hints returns those of each side: from the plan or, if it has none, from the query's text. A hint there
// counts only if just one join reads its table by itself.
func (j *subject) hints() [2]string {
	hints := j.plan.Hints
	if slices.ContainsFunc(j.q.joins, func(other *subject) bool { return other.plan.Hints != [2]string{} }) {
		return hints
	}
	for _, hint := range j.q.Profile.Hints {
		if readers := j.q.sidesReading(hint.Table); len(readers) == 1 && readers[0].join == j {
			side := readers[0].side
			hints[side] = cmp.Or(hints[side], hint.Name)
		}
	}
	return hints
}

type joinSide struct {
	join *subject
	side int
}

// sidesReading returns the sides that read the table and no other.
func (q *queryCase) sidesReading(table string) (readers []joinSide) {
	for _, j := range q.joins {
		for side, s := range j.Sides {
			if table != "" && len(s.Tables) == 1 && strings.EqualFold(shortName(s.Tables[0]), shortName(table)) {
				readers = append(readers, joinSide{j, side})
			}
		}
	}
	return readers
}

// strayHint reports, at the top join, a hint that belongs to no join in particular and that none follows.
func (j *subject) strayHint() *Finding {
	q := j.q
	if j != q.joins[len(q.joins)-1] {
		return nil
	}
	f := &Finding{Cause: HintIgnored, Evidence: []string{fmt.Sprintf("The join ran as a %s.", j.plan.Strategy)}}
	for _, note := range q.Profile.Plan.Notes {
		if strings.HasPrefix(note, "the hint ") && strings.Contains(note, "is ignored") {
			f.Summary = sentence("%s.", strings.TrimSuffix(note, "."))
			f.Fixes = []*Fix{{Title: "Correct the hint. If the table has an alias, the hint must name that"}}
			return f
		}
	}
	for _, hint := range q.Profile.Hints {
		isExplained := slices.ContainsFunc(q.joins, func(other *subject) bool {
			return other.follows(hint.Name, 0) || other.follows(hint.Name, 1) || other.has(HintIgnored)
		})
		if !isExplained {
			f.Summary = fmt.Sprintf("The query has a %s hint, and no join follows it: it names no table of its SELECT, "+
				"or a side that the join type rules out.",
				hint.Name)
			f.Fixes = []*Fix{
				j.sketch().fix("Drop the hint, or give it the alias of a side that the join type allows", variant{}),
			}
			return f
		}
	}
	return nil
}

func (j *subject) whyIgnored(hints [2]string, side int) string {
	for _, note := range j.Node.Notes {
		if _, why, found := strings.Cut(note, "hint on the "+sideNames[side]+" is not followed: "); found {
			return why
		}
	}
	hint := hints[side]
	keyed := len(j.plan.Keys[0]) > 0
	switch {
	case !keyed && (hint == "MERGE" || hint == "SHUFFLE_HASH"):
		return "the condition has no equality between the sides"
	case hint == "BROADCAST" && keyed && !j.canBroadcast(side):
		return fmt.Sprintf("Spark cannot broadcast that side of a %s join", j.plan.Type)
	case hint == "SHUFFLE_HASH" && side == 0 && j.is("LeftSemi", "LeftAnti", "ExistenceJoin"):
		return fmt.Sprintf("Spark cannot hash that side of a %s join", j.plan.Type)
	case hint == "SHUFFLE_REPLICATE_NL" && !j.isInner():
		return "it is only for inner and cross joins"
	case hints[1-side] != "" && j.follows(hints[1-side], 1-side):
		return fmt.Sprintf("the %s hint on the other side comes first", hints[1-side])
	case j.q.isDovetail() && hint == "BROADCAST":
		return "that side does not fit in the memory budget"
	case j.plan.Hints[side] == "":
		return "if the table has an alias, a hint must name that"
	}
	return "this version of Spark cannot use that strategy for this join"
}

func (j *subject) hintFixes(hint string, side int) (fixes []*Fix) {
	s := j.sketch()
	other := 1 - side
	isSmall := func(side int) bool { return j.bytesOf(side) >= 0 && j.bytesOf(side) <= j.q.safeBroadcastBytes() }
	switch {
	case hint != "BROADCAST" || !j.isShuffled() || len(s.nullSafe) == 0:
	case j.canBroadcast(side) && isSmall(side) && j.plan.Hints[side] == "":
		fixes = append(fixes, s.hintFix("Name the side by its alias", hint, side))
	case j.canBroadcast(other) && isSmall(other) && j.bytesOf(other) < j.bytesOf(side):
		fixes = append(fixes, s.hintFix("Broadcast "+j.title(other)+" instead", hint, other))
	case j.canBroadcast(other) && isSmall(side):
		// The other side's rows that match no key are dropped anyway.
		keys, frame, on := s.distinctKeys(side)
		var v variant
		v.relations[other] = fmt.Sprintf(
			"(SELECT /*+ BROADCAST(%[1]s) */ * FROM %[2]s %[3]s LEFT SEMI JOIN %[4]s %[1]s ON %[5]s)",
			aliases[side], s.relations[other], aliases[other], keys, on)
		v.frames[other] = fmt.Sprintf(`%s.join(F.broadcast(%s.alias(%q)), %s, "left_semi")`,
			aliases[other], frame, aliases[side], pyExpr(on))
		title := fmt.Sprintf("First cut %s down by a semi join to the broadcast keys of the %s",
			j.title(other), sideNames[side])
		fixes = append(fixes, s.fix(title, v))
	}
	return append(fixes, s.fix("Drop the hint", variant{}))
}
