package physical

// Ops returns an operator of each type, for what carries plans between processes.
func Ops() []any {
	return []any{
		&Scan{}, &Values{}, &Range{}, &Filter{}, &RuntimeFilter{}, &Project{}, &Aggregate{}, &Window{}, &Sort{},
		&Top{}, &Limit{}, &Generate{}, &Expand{}, &Union{}, &Coalesce{}, &Exchange{}, &ShuffleRead{}, &Join{},
	}
}

// Fragment returns the stage that n is the top of, without the plans under the exchanges that it reads.
func (n *Node) Fragment() *Node {
	fragment := *n
	fragment.Inputs = nil
	if !n.IsExchange() {
		for _, input := range n.Inputs {
			fragment.Inputs = append(fragment.Inputs, input.Fragment())
		}
	}
	return &fragment
}
