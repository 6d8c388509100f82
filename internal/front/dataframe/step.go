package dataframe

import (
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/engine/frame"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// stepPrefix starts the source_info of a query that spark.sql has returned, and the id that it was sent with follows.
// The client gives the query a new plan id, and keeps the rest.
const stepPrefix = "dovetail.step="

// stepID returns the id under which a relation's meaning is remembered. An action is sent once, and needs none.
func stepID(r *pb.Relation) (id int64, ok bool) {
	switch r.GetRelType().(type) {
	case *pb.Relation_ShowString, *pb.Relation_HtmlString, *pb.Relation_Tail, *pb.Relation_Catalog,
		*pb.Relation_Cov, *pb.Relation_Corr, *pb.Relation_ApproxQuantile:
		return 0, false
	}
	common := r.GetCommon()
	if common == nil || common.PlanId == nil {
		return 0, false
	}
	source := common.GetSourceInfo() //nolint:staticcheck // Being deprecated, it is free for this use.
	if text, isQuery := strings.CutPrefix(source, stepPrefix); isQuery {
		id, err := strconv.ParseInt(text, 10, 64)
		return id, err == nil
	}
	return common.GetPlanId(), true
}

// keepStepID makes a relation keep its step under any plan id.
func keepStepID(r *pb.Relation) {
	if id, ok := stepID(r); ok {
		r.Common.SourceInfo = stepPrefix + strconv.FormatInt(id, 10) //nolint:staticcheck // See stepID.
	}
}

// stepFor returns the record of what a relation meant when it was first seen, or nil if it has none.
func (t *translator) stepFor(r *pb.Relation) (*frame.Step, error) {
	id, ok := stepID(r)
	if !ok {
		return nil, nil
	}
	step, isNew, err := t.session.engine.Step(id, t.newest)
	if err != nil {
		return nil, err
	}
	if isNew {
		t.newest = step
	}
	t.steps[id] = step
	return step, nil
}

// metStep returns the step of a relation that has been translated, or nil if it has none.
func (t *translator) metStep(r *pb.Relation) *frame.Step {
	if id, ok := stepID(r); ok {
		return t.steps[id]
	}
	return nil
}

// pinned translates a relation as the step that it is.
func (t *translator) pinned(r *pb.Relation) (syntax.Relation, error) {
	step, err := t.stepFor(r)
	if err != nil {
		return nil, err
	}
	outer := t.step
	t.step = step
	tree, err := t.untagged(r)
	t.step = outer
	if err != nil || step == nil {
		return tree, err
	}
	isSource := r.GetRead() != nil || r.GetSql() != nil || r.GetWithRelations().GetRoot().GetSql() != nil
	return &syntax.Pinned{Input: tree, Step: step, IsSource: isSource}, nil
}

// collectOnce is collect for rows that decide the current step's columns. The step keeps the first answer.
func (t *translator) collectOnce(tree syntax.Relation, description string) ([]types.Field, [][]types.Value, error) {
	if t.step == nil {
		return t.collect(tree, description)
	}
	answer, err := t.step.Answer(description, func() (frame.Answer, error) {
		fields, rows, err := t.collect(tree, description)
		return frame.Answer{Fields: fields, Rows: rows}, err
	})
	return answer.Fields, answer.Rows, err
}
