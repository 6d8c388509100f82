package physical

import (
	"maps"
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// A recursion is a Union that gains a branch, an exchange of the next level, each time that its last has run.
type recursion struct {
	*plan.Recursion
	around map[expr.ColumnID]*Output // the last levels of the recursions that it is within
	enough int64                     // rows, if a limit is above it
}

func (p *Planner) lowerRecursion(n *plan.Recursion, enough int64) *Node {
	union := p.node(&Union{Columns: n.Columns, Loops: true}, p.level(n.Anchor))
	p.recursions[union.ID] = recursion{Recursion: n, around: p.lastLevels, enough: enough}
	return union
}

func (p *Planner) level(n plan.Node) *Node {
	return p.node(&Exchange{Kind: RoundRobin, Count: 1, Exact: true}, p.lower(n, nil))
}

// atLevel returns a step with the seeds for its nth run. What it shares with the rest of the query keeps its own.
func atLevel(step plan.Node, n int) plan.Node {
	if _, ok := step.(*plan.Shared); ok {
		return step
	}
	step = plan.MapInputs(step, func(input plan.Node) plan.Node { return atLevel(input, n) })
	if !slices.ContainsFunc(plan.Exprs(step), (*expr.Expr).IsVolatile) {
		return step
	}
	return plan.MapExprs(step, func(e *expr.Expr) *expr.Expr { return e.AtLevel(n) })
}

// lowerLastLevel reads the exchange of the level before.
func (p *Planner) lowerLastLevel(n *plan.LastLevel) *Node {
	written := p.lastLevels[n.Of]
	columns := &Values{Columns: n.Columns, StandsFor: written.Store}
	return p.node(&Exchange{Kind: RoundRobin, Count: 1, Exact: true, Output: written}, p.node(columns))
}

// limitedRecursion returns the recursion whose rows are n's, if there is one.
func limitedRecursion(n plan.Node) *plan.Recursion {
	if project, ok := n.(*plan.Project); ok {
		return limitedRecursion(project.Input)
	}
	recursion, _ := n.(*plan.Recursion)
	return recursion
}

// unroll adds the next level to each recursion whose last has run and has rows.
func (p *Planner) unroll() {
	before := p.root
	p.root = p.root.transform(func(n *Node) *Node {
		r, ok := p.recursions[n.ID]
		if !ok || n.Inputs[len(n.Inputs)-1].Written() == nil {
			return n
		}
		return p.withNextLevel(n, r)
	})
	if p.root != before {
		p.root = p.require(p.root)
	}
}

// withNextLevel returns the union of a recursion, whose levels have all run, with one more, unless it has ended.
func (p *Planner) withNextLevel(union *Node, r recursion) *Node {
	levels := union.Inputs
	last := levels[len(levels)-1].Written()
	var rows int64
	for _, level := range levels {
		rows += level.Written().Total().Rows
	}
	if last.Total().Rows == 0 || rows >= r.enough {
		delete(p.recursions, union.ID)
		return union
	}
	if err := p.checkRecursion(r, len(levels), rows); err != nil {
		delete(p.recursions, union.ID)
		p.fail(err)
		return union
	}
	p.lastLevels = map[expr.ColumnID]*Output{r.ID: last}
	maps.Copy(p.lastLevels, r.around)
	next := p.level(atLevel(r.Step, len(levels)-1))
	next.Estimate = last.size("the level before")
	return union.with(union.Op, append(slices.Clip(levels), next)...)
}

func (p *Planner) checkRecursion(r recursion, levels int, rows int64) error {
	exceeded := func(condition sqlerr.Condition, what, setting string, limit int) error {
		return condition.New("a recursive CTE has more than %d %s; give it an end, or raise %s", limit, what, setting)
	}
	most := p.config.RecursionLevels
	setting := "spark.sql.cteRecursionLevelLimit"
	if r.Levels != nil {
		most = *r.Levels
		setting = "its MAX RECURSION LEVEL"
	}
	if most >= 0 && levels > most {
		return exceeded(sqlerr.RecursionLevelLimitExceeded, "levels", setting, most)
	}
	if limit := p.config.RecursionRows; limit >= 0 && rows > int64(limit) && r.enough == math.MaxInt64 {
		return exceeded(sqlerr.RecursionRowLimitExceeded, "rows", "spark.sql.cteRecursionRowLimit", limit)
	}
	return nil
}
