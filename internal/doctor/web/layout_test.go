package web

import (
	"image"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/run/profile"
)

func randomPlan(random *rand.Rand, operators int) *profile.Node {
	n := &profile.Node{ID: random.IntN(4)}
	for left := operators - 1; left > 0; {
		size := left
		if random.IntN(2) == 0 {
			size = 1 + random.IntN(left)
		}
		n.Inputs, left = append(n.Inputs, randomPlan(random, size)), left-size
	}
	return n
}

func TestLayoutIsNarrowAndNothingOverlaps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		operators := 1 + random.IntN(250)
		l := layOut(randomPlan(random, operators),
			grid{boxWidth: 100, gutter: 20, gap: 10, boxHeight: func(n *profile.Node) int { return 20 + 15*n.ID }})
		if len(l.boxes) != operators || len(l.free) > bits.Len(uint(operators)) {
			t.Fatalf("%d operators have %d boxes in %d columns", operators, len(l.boxes), len(l.free))
		}
		var taken []image.Rectangle
		take := func(r image.Rectangle) {
			for _, other := range taken {
				if r.Overlaps(other) || !r.In(image.Rect(0, 0, l.width, l.height)) {
					t.Fatalf("%v overlaps %v, or is outside %dx%d", r, other, l.width, l.height)
				}
			}
			taken = append(taken, r)
		}
		for _, b := range l.boxes {
			take(image.Rect(b.X, b.Y, b.X+b.Width, b.Y+b.Height))
			beside := false
			for i, input := range b.inputs {
				if input.Y <= b.Y+b.Height {
					t.Fatalf("an input at %d is not below its reader at %d", input.Y, b.Y)
				}
				if i == b.spine {
					take(image.Rect(input.Centre(), b.Y+b.Height, input.Centre()+1, input.Y))
				} else if !beside {
					beside = true
					take(image.Rect(b.X+b.Width, b.Y+b.Height/2, input.Centre(), input.Y))
				}
			}
		}
	}
}

func TestChartOfManyTasksIsSmallAndKeepsTheOutlier(t *testing.T) {
	stage := &profile.Stage{Tasks: make([]profile.Task, 100_000)}
	for i := range stage.Tasks {
		stage.Tasks[i] = profile.Task{Bytes: int64(1024 + i%7), Time: time.Second}
	}
	stage.Tasks[54_321].Time, stage.Tasks[54_321].GC = 50*time.Second, 7*time.Second
	v := viewStage(stage, nil)
	times := v.Charts[1]
	if len(times.Bars) > 30*maxBars || times.Ratio != "50×" || v.GC != 7*time.Second {
		t.Errorf("the chart has %d bytes and the ratio %q, with %v of GC", len(times.Bars), times.Ratio, v.GC)
	}
	if full := strings.Count(times.Bars, "v-100.0h"); full != 1 {
		t.Errorf("%d bars have the full height", full)
	}
}

func TestOnlyChangedOperatorsAreMarked(t *testing.T) {
	plan := func(join string, right *profile.Node) *profile.Node {
		return &profile.Node{Name: join, Inputs: []*profile.Node{{Name: "Sort", Inputs: []*profile.Node{{Name: "Scan", Table: "a"}}}, right}}
	}
	b := &profile.Node{Name: "Scan", Table: "b"}
	initial := plan("SortMergeJoin", &profile.Node{Name: "Sort", Inputs: []*profile.Node{b}})
	if comparePlans(initial, initial) != nil {
		t.Error("a plan differs from itself")
	}
	change := comparePlans(initial, plan("BroadcastHashJoin", b))
	var marked []bool
	for _, n := range slices.Concat(change.Initial.Nodes, change.Final.Nodes) {
		marked = append(marked, n.Changed)
	}
	if want := []bool{true, false, false, true, false, true, false, false, false}; !slices.Equal(marked, want) {
		t.Errorf("marked %v, want %v", marked, want)
	}
}
