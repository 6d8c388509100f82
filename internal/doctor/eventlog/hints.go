package eventlog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dovetail/dovetail/internal/doctor/plantext"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// maxHints bounds the hints taken from one query.
const maxHints = 100

// hintName returns the usual name of a join hint, or "" if the hint is none.
func hintName(name string) string {
	switch strings.ToUpper(name) {
	case "BROADCAST", "BROADCASTJOIN", "MAPJOIN":
		return "BROADCAST"
	case "MERGE", "SHUFFLE_MERGE", "MERGEJOIN":
		return "MERGE"
	case "SHUFFLE_HASH":
		return "SHUFFLE_HASH"
	case "SHUFFLE_REPLICATE_NL":
		return "SHUFFLE_REPLICATE_NL"
	}
	return ""
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	sideHint    = pattern(`(left|right)Hint=\(strategy=(\w+)`)
	hintComment = pattern(`(?s)'(?:[^'\\]|\\.)*'|--[^\n]*|/\*\+(.*?)\*/`) // Strings and comments hold no hints.
	hintCall    = pattern(`(\w+)\s*\(([^)]*)\)`)
	sqlWord     = pattern("(?:[\\w.]|`[^`]*`)+|[,()]")
	requestSQL  = pattern(`(?s)\b(?:query|sql): "((?:[^"\\]|\\.)*)`)
	requestHint = pattern(`\bname: "(\w+)"`)
)

// A hintedJoin is a join of the optimized logical plan, which a log has if spark.sql.ui.explainMode is
// extended or cost.
type hintedJoin struct {
	attributes string
	hints      [2]string
}

func hintedJoins(planText string) (joins []hintedJoin) {
	_, optimized, _ := strings.Cut(planText, "== Optimized Logical Plan ==")
	optimized, _, _ = strings.Cut(optimized, "== Physical Plan ==")
	for line := range strings.Lines(optimized) {
		isJoin := strings.HasPrefix(strings.TrimLeft(line, " :+-"), "Join ")
		if !isJoin || !strings.Contains(line, "Hint=(") || len(joins) == maxHints {
			continue
		}
		_, condition, _ := strings.Cut(clip(line, maxArgumentsLength), ", ") // An existence join's type has an attribute too.
		join := hintedJoin{attributes: attributeSet(condition)}
		for _, match := range sideHint().FindAllStringSubmatch(line, 2) {
			join.hints[slices.Index([]string{"left", "right"}, match[1])] = hintName(match[2])
		}
		joins = append(joins, join)
	}
	return joins
}

// attributeSet identifies a condition, however its terms are arranged.
func attributeSet(text string) string {
	var ids []string
	for _, attribute := range plantext.Attributes(text) {
		ids = append(ids, attribute.ID)
	}
	slices.Sort(ids)
	return strings.Clone(strings.Join(slices.Compact(ids), ","))
}

// attachHints gives each hint to the physical join with the same condition.
func attachHints(plan *profile.Node, hinted []hintedJoin) {
	if len(hinted) == 0 {
		return
	}
	joins := map[string][]*profile.Join{}
	plan.Walk(func(n *profile.Node) {
		if j := n.Join; j != nil {
			set := attributeSet(strings.Join(slices.Concat(j.Keys[0], j.Keys[1], []string{j.Condition}), " "))
			joins[set] = append(joins[set], j)
		}
	})
	for _, h := range hinted {
		if same := joins[h.attributes]; len(same) == 1 {
			same[0].Hints = h.hints
		}
	}
}

// hintsInSQL returns the join hints of a statement, with the table behind each alias where the text shows it.
func hintsInSQL(sql string) (hints []profile.Hint) {
	if !strings.Contains(sql, "/*+") {
		return nil
	}
	tables := tablesByAlias(sql)
	for _, comment := range hintComment().FindAllStringSubmatch(sql, -1) {
		for _, call := range hintCall().FindAllStringSubmatch(comment[1], -1) {
			for _, relation := range plantext.List(call[2]) {
				relation = strings.Trim(relation, "`")
				if name := hintName(call[1]); name != "" && len(hints) < maxHints {
					table := strings.ReplaceAll(cmp.Or(tables[strings.ToLower(relation)], relation), "`", "")
					hints = append(hints, profile.Hint{Name: name, Table: shown(table, maxNameLength)})
				}
			}
		}
	}
	return hints
}

// tablesByAlias maps the word after each table in a FROM clause to that table. Most such words are aliases.
func tablesByAlias(sql string) map[string]string {
	tables := map[string]string{}
	words := slices.DeleteFunc(sqlWord().FindAllString(sql, -1), func(word string) bool {
		return strings.EqualFold(word, "AS")
	})
	inFrom := false
	for i := 0; i+2 < len(words); i++ {
		word := strings.ToUpper(words[i])
		inFrom = word == "FROM" || word == "JOIN" || inFrom && word != "SELECT"
		if word == "FROM" || word == "JOIN" || word == "," && inFrom {
			alias := strings.ToLower(strings.Trim(words[i+2], "`"))
			tables[alias] = cmp.Or(tables[alias], words[i+1])
		}
	}
	return tables
}

// hintsInRequest returns the hints of a Spark Connect request, which is printed as a protocol buffer.
func hintsInRequest(details string) (hints []profile.Hint) {
	details = clip(details, maxSQLLength)
	if strings.Contains(details, "/*+") {
		unescape := strings.NewReplacer(`\n`, "\n", `\t`, " ", `\r`, " ", `\'`, "'", `\"`, `"`, `\\`, `\`)
		for _, match := range requestSQL().FindAllStringSubmatch(details, maxHints) {
			hints = append(hints, hintsInSQL(unescape.Replace(match[1]))...)
		}
	}
	if strings.Contains(details, "hint {") {
		for _, match := range requestHint().FindAllStringSubmatch(details, maxHints) {
			if name := hintName(match[1]); name != "" {
				hints = append(hints, profile.Hint{Name: name})
			}
		}
	}
	return hints
}
