package examine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// salted returns the user's query with the join salted.
func (j *examined) salted(ctx context.Context, s *salting) (string, error) {
	at, err := j.locate()
	if err != nil {
		return "", err
	}
	// The optimizer may have turned an outer join into an inner one, but it is the text that is edited.
	written := map[syntax.JoinType]plan.JoinType{
		syntax.LeftJoin: plan.LeftOuter, syntax.RightJoin: plan.RightOuter, syntax.FullJoin: plan.FullOuter,
		syntax.SemiJoin: plan.LeftSemi, syntax.AntiJoin: plan.LeftAnti,
	}[at.Syntax.Type]
	switch {
	case !canSalt(written, at.written(s.side)):
		return "", errors.New("as the join is written, it keeps the unmatched rows of the side that would be repeated")
	case at.Block == nil:
		return "", errors.New("the join has no SELECT of its own that could leave the salt out")
	case !j.keysAreWrittenAt(at):
		return "", errors.New("the join's keys are compared in another SELECT")
	}
	// A subquery hides a table's database, which the query may name it by. A lateral join hides nothing.
	var script string
	for _, subqueries := range []bool{true, false} {
		edits, cannot := j.saltEdits(at, s, subqueries)
		if cannot != nil {
			return "", errors.Join(err, cannot)
		}
		script, err = j.source.script(ctx, edits)
		if err == nil {
			break
		}
	}
	return script, err
}

// keysAreWrittenAt reports whether the keys are compared in the join's own FROM or WHERE, and so wherever that is used.
func (j *examined) keysAreWrittenAt(at site) bool {
	columns := j.plan.Columns()
	start := at.Syntax.Text.Sides[0]
	return !slices.ContainsFunc(expr.Conjuncts(j.plan.Condition), func(e *expr.Expr) bool {
		_, isKey := columns.Key(e)
		return isKey && (e.Span.Text != start.Text || e.Span.Start < start.Start || e.Span.End > at.Block.End)
	})
}

// name spells a column of a written side, or returns "".
func (s site) name(written int, id expr.ColumnID) string {
	for _, c := range s.Columns(written) {
		if c.ID != id {
			continue
		}
		if c.Qualifier == "" {
			return quoteName(c.Name)
		}
		return quoteName(c.Qualifier) + "." + quoteName(c.Name)
	}
	return ""
}

// spellKey returns a key of a written side in the user's own words.
func (s site) spellKey(written int, key *expr.Expr) string {
	switch {
	case key.Op == expr.OpColumn:
		return s.name(written, key.Column)
	case key.Op == expr.OpCast && (key.Mode == expr.ImplicitCast || key.Mode == expr.KeyCast):
		return spellCast(key, s.spellKey(written, key.Args[0]))
	}
	return "(" + textOf(key.Span) + ")"
}

// saltEdits gives each side a salt column, compares the two, and keeps both out of every star.
func (j *examined) saltEdits(at site, s *salting, subqueries bool) (edits []edit, err error) {
	join := at.Syntax
	taken := textOf(statementAt(join.Span))
	for _, c := range slices.Concat(at.Columns(0), at.Columns(1)) {
		taken += " " + c.Name
	}
	name := unusedName(taken)
	merged := join.Natural || join.Using != nil
	var names, wrapped [2]string // by written side: the salt column, and the relation that has it
	for written, text := range join.Text.Sides {
		side := at.written(written)
		keys := mapEach(j.keys, func(key plan.Key) string { return at.spellKey(written, key.Sides[side]) })
		hashed := mapEach(s.hashed, func(c expr.Column) string { return at.name(written, c.ID) })
		if slices.Contains(hashed, "") {
			hashed = nil
		}
		item := s.number(keys, hashed)
		generator := "explode(array(" + item + "))"
		names[written] = name
		if side != s.side {
			generator = "explode(" + s.numbers(keys) + ")"
			item = generator
			if !merged {
				names[written] += "_copy"
			}
		}
		relation, single := at.single(written)
		lateral := fmt.Sprintf("\n  JOIN LATERAL %s AS %s_%s(%s)", generator, name, sideName(written), names[written])
		switch {
		case single && subqueries:
			wrapped[written] = relation
			opening := "(SELECT *, " + item + " AS " + names[written] + "\n  FROM "
			edits = append(edits, before(text, opening), after(text, ")"+alias(relation)))
		case side == s.side && len(hashed) == 0:
			return nil, errors.New("the hot side is no single relation, " +
				"and the query reads no column that tells its hot rows apart; make it a subquery")
		case written == 0:
			edits = append(edits, after(text, lateral+"\n "))
		default:
			edits = append(edits, before(text, "("), after(text, lateral+")"))
		}
	}
	return slices.Concat(edits, compareSalts(join, names), hideSalts(at, names, wrapped)), nil
}

func compareSalts(join *syntax.Join, names [2]string) []edit {
	equal := names[0] + " = " + names[1]
	condition := join.Text.Condition
	switch call, _ := join.On.(*syntax.Call); {
	case join.Natural:
		return nil
	case join.Using != nil:
		return []edit{after(join.Using[len(join.Using)-1].Span, ", "+names[0])}
	case call != nil && call.Name == expr.Or:
		return []edit{before(condition, "("), after(condition, ") AND "+equal)}
	case join.On != nil:
		return []edit{after(condition, " AND "+equal)}
	}
	edits := []edit{after(join.Text.Sides[1], " ON "+equal)}
	if comma := join.Span; comma.Text[comma.Start] == ',' {
		comma.End = comma.Start + 1
		edits = append(edits, edit{comma, " JOIN "})
	}
	return edits
}

func hideSalts(at site, names, wrapped [2]string) (edits []edit) {
	for _, star := range at.Block.Stars {
		var hidden []string
		for written, name := range names {
			returned := written == 0 || at.Syntax.Type != syntax.SemiJoin && at.Syntax.Type != syntax.AntiJoin
			isNamed := len(star.Qualifier) == 1 && strings.EqualFold(star.Qualifier[0], wrapped[written])
			if returned && (star.Qualifier == nil || isNamed) {
				hidden = append(hidden, name)
			}
		}
		switch list := strings.Join(slices.Compact(hidden), ", "); {
		case hidden == nil:
		case star.Except != nil:
			edits = append(edits, after(star.Except[len(star.Except)-1].Span, ", "+list))
		default:
			edits = append(edits, after(star.Span, " EXCEPT ("+list+")"))
		}
	}
	return edits
}
