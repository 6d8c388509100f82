package engine

import (
	"github.com/dovetail/dovetail/internal/engine/frame"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// Step returns the step of a DataFrame by the client's id for it. At first sight it is made as by NewStep.
func (s *Session) Step(id int64, like *frame.Step) (step *frame.Step, isNew bool, err error) {
	return s.steps.Find(id, func() *frame.State { return s.stateFor(like) })
}

// NewStep returns a step that has no id, and so keeps no checkpoint from being released.
// It has the settings of another step or, if that is nil, the session's present ones.
func (s *Session) NewStep(like *frame.Step) *frame.Step { return s.steps.New(s.stateFor(like)) }

// ReleaseSteps forgets steps that the client will not send again.
func (s *Session) ReleaseSteps(ids ...int64) { s.steps.Release(ids...) }

// ForgetSteps forgets all steps, for a new client that numbers its own from the start.
func (s *Session) ForgetSteps() { s.steps.Clear() }

func (s *Session) stateFor(like *frame.Step) *frame.State {
	if like != nil {
		return like.State()
	}
	now := s.newStatement(Params{})
	return &frame.State{Settings: now.settings, Values: now.values, Env: now.env, Database: now.database}
}

// asOfStep returns a copy of the statement that has the step's settings.
func (s *statement) asOfStep(step *frame.Step) *statement {
	state := step.State()
	then := *s
	then.settings = state.Settings
	then.values = state.Values
	then.database = state.Database
	then.env = state.Env
	then.env.Now = s.env.Now // The current time is that of each action.
	return &then
}

// WasFoundBy reports whether a bound step that reads one name found this very table or view by it.
// The database is the session's present one.
func (t TableInfo) WasFoundBy(step *frame.Step, database string) bool {
	if t.view != nil {
		recorded, _ := step.View(t.key())
		return recorded == t.view
	}
	hiddenBy, _ := step.View(catalog.Name{Table: t.Name})
	return hiddenBy == nil && step.State().Database == database
}
