package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/run/profile"
)

// These bound a page's size, however many stages and tasks ran.
const (
	openStages = 5
	maxStages  = 100
	maxBars    = 80
)

type stageList struct {
	Open, Folded []stageView // the longest first
	Count        int
	Omitted      int
}

type stageView struct {
	*profile.Stage
	Operators []*operator // the few that say what it does
	Tone      string
	GC        time.Duration // of the slowest task
	Charts    []chart
}

// A chart has a bar for each task or, past maxBars, for the largest of each run of tasks.
type chart struct {
	Title           string
	Bars            string // an SVG path, 100 high
	Width           int
	MedianY         float64
	Median, Largest string
	Ratio           string // of the largest to the median, if it is notable
}

func listStages(stages []*profile.Stage, byID map[int]*operator) stageList {
	stages = slices.Clone(stages)
	slices.SortStableFunc(stages, func(a, b *profile.Stage) int { return cmp.Compare(b.Elapsed, a.Elapsed) })
	list := stageList{Count: len(stages), Omitted: max(len(stages)-maxStages, 0)}
	for _, stage := range first(stages, maxStages) {
		v := viewStage(stage, byID)
		if len(list.Open) < openStages || v.Tone != "" {
			list.Open = append(list.Open, v)
		} else {
			list.Folded = append(list.Folded, v)
		}
	}
	return list
}

func viewStage(stage *profile.Stage, operators map[int]*operator) stageView {
	v := stageView{Stage: stage}
	for _, id := range stage.Nodes {
		o := operators[id]
		if o != nil && (o.Role == profile.Joining || o.Role == profile.Scanning || o.Role == profile.Aggregating) {
			v.Operators = append(v.Operators, o)
			if v.Tone != fault {
				v.Tone = cmp.Or(o.Tone(), v.Tone)
			}
		}
	}
	slices.SortStableFunc(v.Operators, func(a, b *operator) int { return cmp.Compare(len(b.Causes), len(a.Causes)) })
	v.Operators = first(v.Operators, 4)
	if len(stage.Tasks) == 0 {
		return v
	}

	title := "Rows read"
	size := func(t profile.Task) int64 { return t.Rows }
	format := formatCount
	if slices.ContainsFunc(stage.Tasks, func(t profile.Task) bool { return t.Bytes > 0 }) {
		title = "Bytes read"
		size = func(t profile.Task) int64 { return t.Bytes }
		format = formatBytes
	}
	// Both charts have the tasks in one order, so a slow task that is not large stands out.
	tasks := slices.Clone(stage.Tasks)
	slices.SortFunc(tasks, func(a, b profile.Task) int {
		return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(b.Time, a.Time))
	})
	sizes := make([]int64, len(tasks))
	times := make([]time.Duration, len(tasks))
	for i, t := range tasks {
		sizes[i] = size(t)
		times[i] = t.Time
	}
	v.GC = tasks[slices.Index(times, slices.Max(times))].GC
	v.Charts = []chart{newChart(title, sizes, format), newChart("Time", times, formatDuration)}
	return v
}

func newChart[T ~int64](title string, values []T, format func(T) string) chart {
	const pitch, fewestSlots, notableRatio = 10, 16, 2
	sorted := slices.Sorted(slices.Values(values))
	median := sorted[(len(sorted)-1)/2]
	largest := sorted[len(sorted)-1]
	height := func(value T) float64 { return 100 * float64(max(value, 0)) / float64(max(largest, 1)) }
	bars := min(len(values), maxBars)
	var path strings.Builder
	for i := range bars {
		tallest := slices.Max(values[i*len(values)/bars : (i+1)*len(values)/bars])
		fmt.Fprintf(&path, "M%d 100v-%.1fh%dV100z", i*pitch, max(height(tallest), 1.5), pitch-2)
	}
	c := chart{
		Title:   title,
		Bars:    path.String(),
		Width:   pitch * max(bars, fewestSlots),
		MedianY: float64(int(100 - height(median))),
		Median:  format(median),
		Largest: format(largest),
	}
	if median > 0 && largest/median >= notableRatio {
		c.Ratio = formatCount(int64(largest/median)) + "×"
	}
	return c
}
