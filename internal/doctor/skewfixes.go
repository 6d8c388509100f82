package doctor

import (
	"fmt"
	"slices"
	"strings"
)

// The range of a salt factor. Each value copies the other side's rows of the hot keys.
const (
	leastSalt = 8
	mostSalt  = 256
)

// outerJoinKeeping has, for each side, the join type that keeps the unmatched rows of that side alone.
var outerJoinKeeping = [2]string{"LeftOuter", "RightOuter"}

const splittingTitle = "Let adaptive execution split the hot partition"

// SplittingFix returns the settings under which a partition of the given size is split, for skew that only
// the data shows.
func SplittingFix(bytes int64) *Fix {
	return settingsFix(splittingTitle, map[string]string{
		skewThresholdKey: roundSize(bytes / 8),
		advisoryKey:      roundSize(bytes / 16),
	})
}

// skewFixes never has more partitions: all rows of a key go to one, however many there are.
func (j *subject) skewFixes(b *imbalance, values map[string]string) (fixes []*Fix) {
	if values != nil {
		fixes = append(fixes, settingsFix(splittingTitle, values))
	}
	s := j.sketch()
	side := b.side
	if len(s.nullSafe) == 0 {
		return fixes
	}
	if side < 0 {
		side = 0
		if j.Sides[1].Rows > j.Sides[0].Rows {
			side = 1
		}
	}
	other := 1 - side
	if bytes := j.bytesOf(other); j.canBroadcast(other) && bytes >= 0 && bytes <= j.q.safeBroadcastBytes() {
		title := fmt.Sprintf("Broadcast %s, %s, so that no rows are grouped by key", j.title(other), size(bytes))
		fixes = append(fixes, s.hintFix(title, "BROADCAST", other))
	}
	switch {
	case j.canSplit(side):
		fixes = append(fixes, s.salted(side, b))
	case s.condition != "":
	case j.is("LeftSemi", "LeftAnti", "ExistenceJoin") && side == 1:
		v := variant{}
		v.relations[1], v.frames[1], v.on = s.distinctKeys(1)
		fixes = append(fixes, s.fix("Reduce the right side to its distinct keys, which is all that this join looks at", v))
	case j.is("LeftOuter", "RightOuter", "FullOuter"):
		fixes = append(fixes, s.splitOuter(side))
	}
	keepsSide := j.is("FullOuter", outerJoinKeeping[side])
	if keepsSide && !slices.Contains(s.nullSafe, true) {
		fixes = append(fixes, s.nullsApart(side))
	}
	return append(fixes, s.topKeys(side))
}

// salted spreads the hot keys of a side over several values, and copies the other side's rows of those keys for each.
func (s *sketch) salted(side int, b *imbalance) *Fix {
	salt := leastSalt
	for salt < min(mostSalt, max(b.tasks, leastSalt)) && float64(salt) < ratio(b.hot.Rows, b.typical.Rows) {
		salt *= 2
	}
	least := max(b.hot.Rows/int64(salt), 1)
	if b.hot.Rows == 0 {
		least = leastHotRows
	}
	var named []string
	var matches [2][]string
	for i, key := range s.keys[side] {
		named = append(named, fmt.Sprintf("%s AS hot_key%d", key, i+1))
		for at := range matches {
			matches[at] = append(matches[at], fmt.Sprintf("%s <=> hot_key%d", s.keys[at][i], i+1))
		}
	}
	var extras [2]string
	extras[side] = fmt.Sprintf("if(hot_rows IS NULL, 0, cast(rand() * %d AS int)) AS salt", salt)
	extras[1-side] = fmt.Sprintf("explode(sequence(0, if(hot_rows IS NULL, 0, %d))) AS salt", salt-1)
	v := variant{on: s.on("l.salt = r.salt")}
	for at, alias := range aliases {
		match := strings.Join(matches[at], " AND ")
		v.relations[at] = fmt.Sprintf(
			"(SELECT /*+ BROADCAST(hot) */ %[1]s.*, %[2]s\n  FROM %[3]s %[1]s LEFT JOIN hot ON %[4]s)",
			alias, extras[at], s.relations[at], match)
		v.frames[at] = fmt.Sprintf(`%[1]s.join(F.broadcast(hot), %[2]s, "left").selectExpr("%[1]s.*", %[3]q)`,
			alias, pyExpr(match), extras[at])
	}
	sql, python := s.write(v)
	title := fmt.Sprintf("Salt the hot keys of the %s side over %d values; this adds columns named salt",
		sideNames[side], salt)
	sql = fmt.Sprintf("WITH hot AS (\n  SELECT %s, count(*) AS hot_rows FROM %s %s GROUP BY %s HAVING count(*) > %d)\n%s;",
		strings.Join(named, ", "), s.relations[side], aliases[side], strings.Join(s.keys[side], ", "), least, sql)
	hotFrame := fmt.Sprintf(`hot = %s.groupBy(%s).agg(F.count("*").alias("hot_rows")).where("hot_rows > %d")`,
		aliases[side], pyList(named, pyExpr), least)
	fix := s.wrap(title, sql, lines(hotFrame, "joined = "+python))
	fix.Action = Action{Salt: salt, Side: side}
	return fix
}

// splitOuter writes an outer join as one whose hot side can be split, and the other side's unmatched rows.
func (s *sketch) splitOuter(hot int) *Fix {
	kept := 1 - hot
	matched := variant{kind: "Inner"}
	if s.kind == "FullOuter" {
		matched.kind = outerJoinKeeping[hot]
	}
	keys, keyFrame, on := s.distinctKeys(hot)
	rest := variant{kind: outerJoinKeeping[kept], on: "false"}
	rest.relations[kept] = fmt.Sprintf("(SELECT * FROM %s %s LEFT ANTI JOIN %s %s ON %s)",
		s.relations[kept], aliases[kept], keys, aliases[hot], on)
	rest.frames[kept] = fmt.Sprintf(`%s.join(%s.alias(%q), %s, "left_anti")`,
		aliases[kept], keyFrame, aliases[hot], pyExpr(on))
	rest.relations[hot], rest.frames[hot] = s.where(hot, "false")
	title := fmt.Sprintf(
		"Use a join that can be split, and add the %s side's unmatched rows from an anti join on distinct keys",
		sideNames[kept])
	return s.fix(title, matched, rest)
}

// nullsApart keeps the rows with a NULL key, which match nothing, out of the shuffle.
func (s *sketch) nullsApart(side int) *Fix {
	hasKey := strings.Join(s.keys[side], " IS NOT NULL AND ") + " IS NOT NULL"
	keyed := variant{}
	rest := variant{kind: outerJoinKeeping[side], on: "false"}
	keyed.relations[side], keyed.frames[side] = s.where(side, hasKey)
	rest.relations[side], rest.frames[side] = s.where(side, "NOT ("+hasKey+")")
	rest.relations[1-side], rest.frames[1-side] = s.where(1-side, "false")
	fix := s.fix("If the hot key is NULL, join only the rows that have a key, and append the rest", keyed, rest)
	fix.ForNullKey = true
	return fix
}

// topKeys lists the commonest keys, for the user to judge.
func (s *sketch) topKeys(side int) *Fix {
	keys := strings.Join(s.keys[side], ", ")
	fix := s.wrap("Find the hot keys, and filter out any that is only a placeholder",
		fmt.Sprintf("SELECT %[1]s, count(*) AS key_rows FROM %[2]s %[3]s GROUP BY %[1]s ORDER BY key_rows DESC LIMIT 10;",
			keys, s.relations[side], aliases[side]),
		fmt.Sprintf(`%s.groupBy(%s).count().orderBy(F.desc("count")).show(10)`, aliases[side], pyList(s.keys[side], pyExpr)))
	fix.ChangesRows = true
	return fix
}
