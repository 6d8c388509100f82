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
	p.Description, p.SQL, p.Failure, p.Changes = change(p.Description), change(p.SQL), change(p.Failure), all(p.Changes)
	for _, root := range []*Node{p.Plan, p.Initial} {
		if root == nil {
			continue
		}
		root.Walk(func(n *Node) {
			n.Arguments, n.Reason, n.Table, n.Columns, n.Notes = change(n.Arguments), change(n.Reason), change(n.Table), all(n.Columns), all(n.Notes)
			if j := n.Join; j != nil {
				j.Condition, j.Keys = change(j.Condition), [2][]string{all(j.Keys[0]), all(j.Keys[1])}
			}
		})
	}
}
