package engine

// LimitSteps lowers the bound on what the session remembers for its DataFrames.
func (s *Session) LimitSteps(bytes int64) { s.steps.SetLimit(bytes) }
