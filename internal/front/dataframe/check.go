package dataframe

import (
	"context"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/dovetail/dovetail/internal/engine"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// checkHint is the name of the hint by which the Python module of `dovetail submit` shows each step as it is made.
// It asks for the schema of the hint, whose parameters are the ids of the steps that Python has freed since.
//
// One input of the step may be a relation of the kind "unknown" with the plan id of an earlier step, which then stands
// for that step's outline. After any error the module sends the whole plan, and only that answer counts.
const checkHint = "dovetail.check"

// keptOutlines is how many of the latest steps a session has the outlines of.
const keptOutlines = 64

// checkState is what a session keeps to check steps.
type checkState struct {
	outlines *lru.Cache[int64, *bind.Outline] // by plan id
	named    sync.Map                         // the plan ids that checked steps have taken columns from
}

func newCheckState() *checkState {
	outlines, _ := lru.New[int64, *bind.Outline](keptOutlines) // Only a size below 1 is an error.
	return &checkState{outlines: outlines}
}

// check binds the input of a checkHint.
func (s *Session) check(ctx context.Context, hint *pb.Hint) (*engine.Query, error) {
	for _, parameter := range hint.GetParameters() {
		id := parameter.GetLiteral().GetLong()
		s.engine.ReleaseSteps(id)
		s.checks.outlines.Remove(id)
		s.checks.named.Delete(id)
	}
	t := s.translator(ctx)
	t.isCheck = true
	q, err := t.query(hint.GetInput())
	if err != nil {
		return nil, err
	}
	if outline := q.Outline(); outline != nil {
		isNamed := func(id int64) bool {
			_, ok := s.checks.named.Load(id)
			return ok
		}
		s.checks.outlines.Add(hint.GetInput().GetCommon().GetPlanId(), outline.Keeping(isNamed))
	}
	return q, nil
}

// outlined returns the outline that a relation of the kind "unknown" stands for.
func (t *translator) outlined(r *pb.Relation) (syntax.Relation, error) {
	outline, ok := t.session.checks.outlines.Get(r.GetCommon().GetPlanId())
	if !ok || t.outline != nil {
		return nil, invalidPlan("there is no outline of the plan %d", r.GetCommon().GetPlanId())
	}
	t.outline = outline
	return &syntax.Outlined{Outline: outline}, nil
}

// noteNamed keeps a DataFrame that a column is taken from in the outlines of the steps over it.
func (t *translator) noteNamed(planID *int64) {
	if t.isCheck && planID != nil {
		t.session.checks.named.Store(*planID, true)
	}
}
