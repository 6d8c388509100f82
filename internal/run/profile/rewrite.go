package profile

// Rewrite replaces each text that can hold a part of the query by what change returns for it.
// Lists are made anew, as a profile may share them with the plan that it describes.
func (p *Profile) Rewrite(change func(string) string) {
	all := func(texts []string) (changed []string) {
		for _, text := range texts {
			changed = append(changed, change(text))
		}
		return changed
	}
	p.Description = change(p.Description)
	p.SQL = change(p.SQL)
	p.Failure = change(p.Failure)
	p.Changes = all(p.Changes)
	for _, root := range []*Node{p.Plan, p.Initial} {
		if root == nil {
			continue
		}
		root.Walk(func(n *Node) {
			n.Arguments = change(n.Arguments)
			n.Reason = change(n.Reason)
			n.Table = change(n.Table)
			n.Columns = all(n.Columns)
			n.Notes = all(n.Notes)
			if j := n.Join; j != nil {
				j.Condition = change(j.Condition)
				j.Keys = [2][]string{all(j.Keys[0]), all(j.Keys[1])}
			}
		})
	}
}
