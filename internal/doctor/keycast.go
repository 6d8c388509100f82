package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/doctor/plantext"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A keyPart is one side of one equality.
type keyPart struct {
	column
	isColumn bool
	castTo   string // "" if it is not cast
}

// uncast returns what a cast is applied to, or the expression if it is no cast.
func uncast(text string) string {
	operand, _ := plantext.CutCast(text)
	return operand
}

func isIntegral(kind string) bool {
	return slices.Contains([]string{"tinyint", "smallint", "int", "bigint"}, kind)
}

// digits returns how many decimal digits the values of an exact type can have, or 0.
func digits(kind string) (n int) {
	if _, err := fmt.Sscanf(kind, "decimal(%d,", &n); err == nil {
		return n
	}
	return map[string]int{"tinyint": 3, "smallint": 5, "int": 10, "bigint": 19}[kind]
}

// isRounded reports whether a cast can make different keys equal.
func (k keyPart) isRounded(other keyPart) bool {
	exact := map[string]int{"double": 15, "float": 6}[k.castTo]
	isUnknown := k.kind == "" && other.castTo == k.castTo // Only types that have no common one are both cast.
	isText := k.kind == "string" && other.kind != "double" && other.kind != "float"
	return exact > 0 && (isUnknown || isText || digits(k.kind) > exact)
}

// keyCast finds a cast of a key that does harm. Widening an INT to a BIGINT does none, unless it defeats a
// table's buckets.
func keyCast(j *subject) *Finding {
	keys := j.plan.Keys
	if len(keys[0]) != len(keys[1]) || !strings.Contains(strings.Join(slices.Concat(keys[0], keys[1]), ""), "cast(") {
		return nil
	}
	columns := j.columns()
	for i := range keys[0] {
		var parts [2]keyPart
		for side := range parts {
			operand, kind := plantext.CutCast(plantext.Unnormalized(keys[side][i]))
			parts[side].column, parts[side].isColumn = columnOf(operand, columns)
			parts[side].castTo = kind
		}
		for side, part := range parts {
			f := &Finding{Cause: KeyCast}
			switch other := parts[1-side]; {
			case !part.isColumn || part.castTo == "":
				continue
			case part.isRounded(other):
				f.Summary = fmt.Sprintf("The keys are compared as %s, so long numbers that differ in their last digits match.",
					part.castTo)
				f.Fixes = j.exactComparison(parts, i)
			case j.isShuffledDespiteBuckets(side, part.scan):
				f.Summary = sentence("%s is bucketed, but its key is cast to %s, so it was shuffled all the same.",
					j.title(side), part.castTo)
				f.Cost = j.shuffleCost(side)
				f.Fixes = j.retyped(part, true)
				f.addEvidence("%s were shuffled. Values of different types hash to different buckets.", j.amount(side))
			case part.kind == "string" && isIntegral(part.castTo):
				f.Summary = sentence("the key of %s is text that is cast to %s, so '007' matches 7, "+
					"and text that is no number fails or matches nothing.",
					j.title(side), part.castTo)
				f.Fixes = j.retyped(part, false)
			default:
				continue
			}
			described := fmt.Sprintf("The left key is %s, and the right key is %s.", parts[0].describe(), parts[1].describe())
			f.Evidence = append([]string{described}, f.Evidence...)
			if larger := max(j.Sides[0].Rows, j.Sides[1].Rows); larger > 0 && j.Rows > larger && f.Cost == 0 {
				f.addEvidence("The join gave %s rows, from %s on its larger side.", count(j.Rows), count(larger))
				f.Cost = share(wall(j.stage), 1-ratio(larger, j.Rows))
			}
			return f
		}
	}
	return nil
}

// isShuffledDespiteBuckets reports whether a side is the given scan of a bucketed table, and yet was shuffled.
func (j *subject) isShuffledDespiteBuckets(side int, scan *profile.Node) bool {
	if !j.isShuffled() || j.shuffle(side) == nil || scan == nil {
		return false
	}
	return j.q.plainScan(j.Node.Inputs[side]) == scan && strings.Contains(scan.Arguments, "Bucketed: ")
}

func (k keyPart) describe() string {
	text := "an expression"
	if k.isColumn {
		text = k.name
	}
	if k.kind != "" {
		text += " (" + k.kind + ")"
	}
	if k.castTo != "" {
		text += " cast to " + k.castTo
	}
	return text
}

// exactComparison casts both keys to a type that holds every digit.
func (j *subject) exactComparison(parts [2]keyPart, key int) []*Fix {
	s := j.sketch()
	exact := "decimal(38,0)"
	if len(s.nullSafe) != len(j.plan.Keys[0]) {
		return nil
	}
	for _, part := range parts {
		if digits(part.kind) > 0 && isPlain(" as "+part.kind) {
			exact = part.kind
		}
	}
	for side, part := range parts {
		if !part.isColumn || strings.ContainsFunc(part.name, isUnsafe) {
			continue
		}
		s.keys[side][key] = aliases[side] + "." + types.Quote(part.name)
		if part.kind != exact {
			s.keys[side][key] = fmt.Sprintf("cast(%s AS %s)", s.keys[side][key], exact)
		}
	}
	fix := s.fix(fmt.Sprintf("Compare the keys as %s, which drops the false matches", exact), variant{})
	fix.ChangesRows = true
	return []*Fix{fix}
}

// retyped stores a table again with its key in the type that the join compares.
func (j *subject) retyped(part keyPart, bucketed bool) []*Fix {
	if part.scan == nil || !isPlain(" as "+part.castTo) || strings.ContainsFunc(part.name, isUnsafe) {
		return nil
	}
	s := j.sketch()
	name := types.Quote(part.name)
	table := strings.Replace(bucketedName(part.scan.Table), "_bucketed`", "_retyped`", 1)
	relation, _ := tableCode(part.scan)
	if relation == "" || j.q.plainScan(j.Node.Inputs[part.side]) != part.scan {
		return []*Fix{{Title: fmt.Sprintf("Store %s as %s", part.name, part.castTo)}}
	}
	var clause, call string
	if bucketed {
		buckets := partitionsOf(j.shuffle(part.side)) // It follows the other side's buckets, if that has any.
		if buckets == 0 || j.shuffle(1-part.side) != nil {
			buckets = bucketsFor(j.Sides[part.side].Bytes, j.q.app.Cores)
		}
		clause = fmt.Sprintf("\nCLUSTERED BY (%[1]s) SORTED BY (%[1]s) INTO %[2]d BUCKETS", name, buckets)
		call = fmt.Sprintf(".bucketBy(%[1]d, %[2]q).sortBy(%[2]q)", buckets, part.name)
	}
	s.notes = nil
	if !j.q.isDovetail() {
		s.notes = []string{"Before Spark 4, list the other columns in place of * EXCEPT."}
	}
	cast := fmt.Sprintf("cast(%s AS %s)", name, part.castTo)
	sql := fmt.Sprintf("CREATE TABLE %s USING parquet%s\nAS SELECT %s AS %s, * EXCEPT (%s) FROM %s;",
		table, clause, cast, name, name, relation)
	python := fmt.Sprintf("%s.withColumn(%q, %s).write%s.saveAsTable(%q)",
		aliases[part.side], part.name, pyExpr(cast), call, table)
	return []*Fix{s.wrap(fmt.Sprintf("Store %s as %s, and join the new table", part.name, part.castTo), sql, python)}
}
