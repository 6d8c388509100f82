package web

import (
	"fmt"
	"slices"

	"github.com/dovetail/dovetail/internal/run/profile"
)

// A plan is laid out to grow downwards and not sideways, since a page scrolls that way. Of an
// operator's inputs, the one that needs the most columns goes straight below it, and the others
// go one below the other in the next column:
//
//	Join ───────┐
//	 │        Scan c
//	Join ───────┐
//	 │        Scan b
//	Scan a
//
// So a plan of n operators has at most 1 + log2(n) columns.

// A box is where an operator is drawn.
type box struct {
	X, Y, Width, Height int
	// Edge is the SVG path from the box to the operator that reads it. It is "" for the top one.
	Edge string
	// Side names the box's side of a join, which its position does not show.
	Side  string
	SideY int

	node    *profile.Node
	inputs  []*box
	columns int // that its tree needs
	spine   int // the input that goes straight below
}

// A grid is the measures of a layout, in pixels.
type grid struct {
	boxWidth, gutter, gap int
	boxHeight             func(*profile.Node) int
}

const margin = 14 // leaves room for a focus ring and for the labels on a box's edge

type layout struct {
	grid
	boxes         []*box // in the order of Node.Walk
	free          []int  // for each column, where the next box may start
	width, height int
}

func layOut(root *profile.Node, g grid) *layout {
	l := &layout{grid: g}
	top := l.measure(root)
	l.free = slices.Repeat([]int{margin}, top.columns)
	l.place(top, 0, margin)
	l.width = 2*margin + top.columns*(g.boxWidth+g.gutter) - g.gutter
	l.height = slices.Max(l.free) - g.gap + margin
	return l
}

func (l *layout) measure(n *profile.Node) *box {
	b := &box{node: n, Width: l.boxWidth, Height: l.boxHeight(n), columns: 1}
	l.boxes = append(l.boxes, b)
	for i, input := range n.Inputs {
		b.inputs = append(b.inputs, l.measure(input))
		if b.inputs[i].columns > b.inputs[b.spine].columns {
			b.spine = i
		}
	}
	for i, input := range b.inputs {
		if i == b.spine {
			b.columns = max(b.columns, input.columns)
		} else {
			b.columns = max(b.columns, input.columns+1)
		}
	}
	if n.Join != nil && len(b.inputs) >= 2 {
		for i, side := range []string{"left", "right"} {
			b.inputs[i].Side = side
			if n.Join.Build == side {
				b.inputs[i].Side += ", built"
			}
		}
	}
	return b
}

func (l *layout) place(b *box, column, top int) {
	b.X = margin + column*(l.boxWidth+l.gutter)
	b.Y = max(top, l.free[column])
	if len(b.inputs) > 1 {
		b.Y = max(b.Y, l.free[column+1]) // An edge crosses the next column beside it.
	}
	below := b.Y + b.Height + l.gap
	l.free[column] = below
	stacked := false
	for i, input := range b.inputs {
		if i != b.spine {
			l.place(input, column+1, below)
			input.SideY = input.Y - 6
			input.Edge = l.sideEdge(input, b, stacked)
			stacked = true
		}
	}
	if len(b.inputs) > 0 {
		input := b.inputs[b.spine]
		l.place(input, column, below)
		input.SideY = below - 6
		input.Edge = fmt.Sprintf("M%d %dV%dm-4 6l4-5l4 5", input.Centre(), input.Y, b.Y+b.Height+1)
	}
}

// sideEdge goes up from the input and left to its reader, through the gutter if other inputs are in the way.
func (l *layout) sideEdge(input, reader *box, stacked bool) string {
	right := reader.X + reader.Width
	middle := reader.Y + reader.Height/2
	const arrow = "m6-4l-5 4l5 4"
	if stacked {
		return fmt.Sprintf("M%d %dH%dq-6 0-6-6V%dq0-6-6-6H%d%s",
			input.X, input.Y+input.Height/2, right+l.gutter/2+8, middle+6, right+1, arrow)
	}
	return fmt.Sprintf("M%d %dV%dq0-10-10-10H%d%s", input.Centre(), input.Y, middle+10, right+1, arrow)
}

// Centre is where the box's edges meet it.
func (b *box) Centre() int { return b.X + b.Width/2 }
