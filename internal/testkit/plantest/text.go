package plantest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/run/profile"
)

// outline keeps of a physical plan the operators that decide its speed, each indented under the nearest that is kept.
func outline(plan string) string {
	operator := regexp.MustCompile(`^([ :+-]*)(?:\*\(\d+\) )?([A-Z]\w+)(.*)`)
	kept := regexp.MustCompile(`Join|Cartesian|^Exchange|Reused|Scan|RuntimeFilter|Window|Union`)
	noise := regexp.MustCompile(`#\d+|, ENSURE_REQUIREMENTS.*| Batched:.*`)
	var out strings.Builder
	var above []int // how far each kept operator above this line is indented in the plan
	for line := range strings.Lines(plan) {
		match := operator.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		indent := len(match[1])
		above = slices.DeleteFunc(above, func(other int) bool { return other >= indent })
		if kept.MatchString(match[2]) {
			arguments := noise.ReplaceAllString(match[3], "")
			if strings.Contains(match[2], "Scan") {
				arguments, _, _ = strings.Cut(arguments, "[")
			}
			fmt.Fprintf(&out, "%s%.120s\n", strings.Repeat(" ", len(above)), match[2]+arguments)
			above = append(above, indent)
		}
	}
	return out.String()
}

// stages shows what does not vary between runs of a query: its stages in the order that they ran, the rows of
// their operators from the leaves up, and what the planner changed.
func stages(p *profile.Profile) string {
	var nodes []*profile.Node
	p.Plan.Walk(func(n *profile.Node) { nodes = append(nodes, n) })
	var out strings.Builder
	for i, stage := range p.Stages {
		fmt.Fprintf(&out, "stage %d, tasks: %d\n", i+1, stage.Count())
		for _, n := range slices.Backward(nodes) {
			if !slices.Contains(stage.Nodes, n.ID) || n.Metrics == nil {
				continue
			}
			// A partial aggregate has rows for each worker that got a task, and an exchange may carry those.
			if n.Role == profile.Aggregating || n.Role == profile.Shuffling {
				fmt.Fprintf(&out, "  %s\n", n.Name)
			} else {
				fmt.Fprintf(&out, "  %s, rows: %d\n", n.Name, n.Metrics.Rows)
			}
		}
	}
	for _, change := range p.Changes {
		fmt.Fprintf(&out, "changed: %s\n", change)
	}
	return out.String()
}
