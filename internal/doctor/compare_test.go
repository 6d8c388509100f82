package doctor_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// reportOfJoins numbers joins from 1. Each is "left tables, right tables, left key, right key".
func reportOfJoins(joins ...string) *doctor.Report {
	q := &doctor.Query{Profile: &profile.Profile{}}
	for i, join := range joins {
		parts := strings.Split(join, ",")
		node := &profile.Node{ID: i + 1, Join: &profile.Join{Type: "Inner", Keys: [2][]string{strings.Fields(parts[2]), strings.Fields(parts[3])}}}
		q.Joins = append(q.Joins, &doctor.Join{
			Node: node, Sides: [2]doctor.Side{{Tables: strings.Fields(parts[0])}, {Tables: strings.Fields(parts[1])}},
		})
	}
	return &doctor.Report{Queries: []*doctor.Query{q}}
}

func TestCompareMatchesJoins(t *testing.T) {
	for name, c := range map[string]struct {
		before, after []string
		want          string
	}{
		"sides swapped, ids and databases changed": {[]string{"c,d,k#1,k#2", "a,b,x#3L,y#4L"}, []string{"db.b,/data/a.parquet,y#9,x#8", "d,c,k#5,k#6"}, "2=1 1=2"},
		"the same tables on other keys":            {[]string{"a,b,x,x", "a,b,y,y"}, []string{"a,b,y,y", "a,b,x,x"}, "2=1 1=2"},
		"salted":                                   {[]string{"a,b,x,x", "c,d,z,z"}, []string{"a,b,x salt,x salt"}, "1=1 2=0"},
		"reordered":                                {[]string{"a b,c,x,x", "a,b,y,y"}, []string{"a c,b,y,y", "e,f,z,z"}, "1=1 0=2 2=0"},
		"nothing in common but having no names":    {[]string{",,x,x", ",,y,y"}, []string{",,z,z"}, "0=1 1=0 2=0"},
		"only one each, unrelated":                 {[]string{"a,b,x,x"}, []string{"c,d,y,y"}, "0=1 1=0"},
		"only one each, with a table in common":    {[]string{"a,b,x,x"}, []string{"db.a,b_retyped,y,y"}, "1=1"},
	} {
		var got []string
		for _, pair := range doctor.Compare(reportOfJoins(c.before...), reportOfJoins(c.after...)).Pairs {
			var ids [2]int
			for i, outcome := range []*doctor.Outcome{pair.Before, pair.After} {
				if outcome != nil {
					ids[i] = outcome.Join.Node.ID
				}
			}
			got = append(got, fmt.Sprintf("%d=%d", ids[0], ids[1]))
		}
		if !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}
