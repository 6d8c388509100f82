package web

import "slices"

// maxChoices keeps the lists usable, and every query's page small.
const maxChoices = 500

// A picker is the form that chooses two queries to compare.
type picker struct{ Before, After choice }

type choice struct {
	Label, Name, Selected string
	Groups                []choiceGroup
}

type choiceGroup struct {
	Application *application
	Queries     []*query
}

// picker selects the queries of these pages, or suggests some for "". It is nil if there are not two to choose from.
func (s *site) picker(before, after string) *picker {
	var offered []*query
	for _, q := range s.Queries {
		if len(q.Joins) > 0 && len(offered) < maxChoices || q.Page == before || q.Page == after {
			offered = append(offered, q)
		}
	}
	if len(offered) < 2 {
		return nil
	}
	if before == "" {
		before = offered[0].Page
	}
	if after == "" {
		others := slices.DeleteFunc(slices.Clone(offered), func(q *query) bool { return q.Page == before })
		title := s.query(before).Title
		after = others[max(slices.IndexFunc(others, func(q *query) bool { return q.Title == title }), 0)].Page
	}
	byApplication := map[*application][]*query{}
	for _, q := range offered {
		byApplication[q.Application] = append(byApplication[q.Application], q)
	}
	var groups []choiceGroup
	for _, a := range s.Applications {
		if queries := byApplication[a]; queries != nil {
			groups = append(groups, choiceGroup{a, queries})
		}
	}
	return &picker{choice{"Before", "before", before, groups}, choice{"After", "after", after, groups}}
}
