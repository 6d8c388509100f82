package web

import (
	"hash/maphash"
	"math"
	"slices"
	"time"

	"github.com/dovetail/dovetail/internal/run/profile"
)

// A graph is the final plan, with what was measured.
type graph struct {
	Width, Height int
	Nodes         []graphNode
}

type graphNode struct {
	*box
	Operator  *operator
	Line      string  // its subject, cut to fit
	EdgeWidth float64 // grows with the logarithm of the rows
	TimeBar   int     // in pixels, against the slowest operator
	Label     string  // its first cause
	LabelSize int
}

const (
	boxWidth      = 272
	boxPadding    = 12
	lineHeight    = 17
	subjectLength = 37 // the monospaced characters that fit in a box
)

// measuredGraph draws operators, which are in the order of Node.Walk.
func measuredGraph(operators []*operator) *graph {
	var slowest time.Duration
	for _, o := range operators {
		slowest = max(slowest, o.Time())
	}
	l := layOut(operators[0].Node, grid{boxWidth: boxWidth, gutter: 32, gap: 24, boxHeight: func(n *profile.Node) int {
		o := operator{Node: n}
		height := 34
		for _, present := range []bool{o.Subject() != "", o.Measures() != "", n.Metrics != nil && n.Metrics.Spilled > 0} {
			if present {
				height += lineHeight
			}
		}
		return height
	}})
	g := &graph{Width: l.width, Height: l.height}
	for i, o := range operators {
		n := graphNode{box: l.boxes[i], Operator: o, Line: clip(o.Subject(), subjectLength), EdgeWidth: 1.25}
		if o.Table != "" {
			n.Line = clipStart(o.Table, subjectLength)
		}
		if o.Metrics != nil && o.Metrics.Rows > 0 {
			n.EdgeWidth = math.Round(10*min(max(math.Log10(float64(o.Metrics.Rows))/2.5, n.EdgeWidth), 4)) / 10
		}
		if slowest > 0 {
			n.TimeBar = int((boxWidth - 2*boxPadding) * o.Time().Seconds() / slowest.Seconds())
		}
		if len(o.Causes) > 0 {
			n.Label = string(o.Causes[0])
			if len(o.Causes) > 1 {
				n.Label += " +" + formatCount(int64(len(o.Causes)-1))
			}
			n.LabelSize = 7*len(n.Label) + 14
		}
		g.Nodes = append(g.Nodes, n)
	}
	return g
}

// A planChange is the initial plan beside the final one.
type planChange struct {
	Initial, Final outline
	// Notable says that the plans are short, and differ in more than Spark's conversions between rows and columns.
	Notable bool
}

// An outline is a plan's operators by name alone.
type outline struct {
	Width, Height int
	Nodes         []outlineNode
}

type outlineNode struct {
	*box
	Name    string
	Changed bool // the other plan lacks it
}

// comparePlans returns nil if the plans have the same operators.
func comparePlans(initial, final *profile.Node) *planChange {
	if initial == nil {
		return nil
	}
	seed := maphash.MakeSeed()
	before := identify(initial, seed)
	after := identify(final, seed)
	a, removed := drawOutline(initial, before, after)
	b, added := drawOutline(final, after, before)
	if !removed && !added {
		return nil
	}
	const short = 40
	matters := func(n outlineNode) bool { return n.Changed && n.node.Role != "" }
	return &planChange{a, b, len(b.Nodes) <= short && slices.ContainsFunc(slices.Concat(a.Nodes, b.Nodes), matters)}
}

// An identity tells an operator across plans, whose IDs and arguments differ: by its name and the tables below it.
type identity struct {
	name   string
	tables uint64
}

// identify returns the identities in the order of Node.Walk.
func identify(root *profile.Node, seed maphash.Seed) (list []identity) {
	var visit func(*profile.Node) uint64
	visit = func(n *profile.Node) (tables uint64) {
		at := len(list)
		list = append(list, identity{name: n.Name})
		if n.Table != "" {
			tables = maphash.String(seed, n.Table)
		}
		for _, input := range n.Inputs {
			tables += visit(input)
		}
		list[at].tables = tables
		return tables
	}
	visit(root)
	return list
}

func drawOutline(root *profile.Node, own, other []identity) (o outline, changed bool) {
	unmatched := map[identity]int{}
	for _, id := range other {
		unmatched[id]++
	}
	l := layOut(root, grid{boxWidth: 232, gutter: 28, gap: 16, boxHeight: func(*profile.Node) int { return 28 }})
	o.Width = l.width
	o.Height = l.height
	for i, b := range l.boxes {
		unmatched[own[i]]--
		n := outlineNode{b, clip(b.node.Name, 30), unmatched[own[i]] < 0}
		o.Nodes = append(o.Nodes, n)
		changed = changed || n.Changed
	}
	return o, changed
}
