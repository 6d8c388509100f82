package profile

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A caption gives the line of a node in a drawing, and any lines to go under it.
type caption func(*Node) (line string, details []string)

// draw writes a tree as Spark does.
func draw(out *strings.Builder, n *Node, branch, indent string, of caption) {
	line, details := of(n)
	fmt.Fprintf(out, "%s%s\n", branch, line)
	stem := []string{"", ":", ":"}[min(len(n.Inputs), 2)]
	for _, detail := range details {
		fmt.Fprintf(out, "%s%-2s%s\n", indent, stem, detail)
	}
	for i, input := range n.Inputs {
		if i < len(n.Inputs)-1 {
			draw(out, input, indent+":- ", indent+":  ", of)
		} else {
			draw(out, input, indent+"+- ", indent+"   ", of)
		}
	}
}

func (n *Node) line() string { return strings.TrimSpace(n.Name + " " + n.Arguments) }

func (n *Node) reasons() (lines []string) {
	if n.Reason != "" {
		lines = append(lines, "reason: "+n.Reason)
	}
	for _, note := range n.Notes {
		lines = append(lines, "note: "+note)
	}
	return lines
}

// Tree draws a logical plan, with each node's estimate if it has one. Its Reason is then the estimate's source.
func Tree(root *Node) string {
	var out strings.Builder
	draw(&out, root, "", "", func(n *Node) (string, []string) {
		if n.Estimate != nil {
			return n.line() + ", " + n.Estimate.statistics("") + " from " + n.Reason, nil
		}
		return n.line(), nil
	})
	return out.String()
}

func (s Size) String() string {
	switch {
	case s.Rows < 0 && s.Bytes < 0:
		return "not counted"
	case s.Rows < 0:
		return FormatBytes(s.Bytes)
	case s.Bytes < 0:
		return fmt.Sprintf("%.0f rows", s.Rows)
	}
	return fmt.Sprintf("%.0f rows, %s", s.Rows, FormatBytes(s.Bytes))
}

func (s Size) statistics(more string) string {
	if s.Rows >= 0 {
		more = fmt.Sprintf(", rowCount=%.0f%s", s.Rows, more)
	}
	return fmt.Sprintf("Statistics(sizeInBytes=%s%s)", FormatBytes(s.Bytes), more)
}

// root returns the plan under the node that Spark puts over an adaptive one.
func (p *Profile) root() *Node {
	if !p.Adaptive {
		return p.Plan
	}
	return &Node{
		Name:      "AdaptiveSparkPlan",
		Arguments: fmt.Sprint("isFinalPlan=", p.Initial != nil),
		Columns:   p.Plan.Columns,
		Inputs:    []*Node{p.Plan},
	}
}

// showsPipelines is false for a plan that may yet change, as in Spark.
func (p *Profile) showsPipelines(n *Node) bool {
	return n.Pipeline > 0 && (!p.Adaptive || p.Initial != nil)
}

// Text returns the plan as EXPLAIN shows it or, if the query has run, as EXPLAIN ANALYZE does.
func (p *Profile) Text() string {
	var out strings.Builder
	out.WriteString("== Physical Plan ==\n")
	draw(&out, p.root(), "", "", func(n *Node) (string, []string) {
		line := n.line()
		if p.showsPipelines(n) {
			line = fmt.Sprintf("*(%d) %s", n.Pipeline, line)
		}
		return line, append(n.reasons(), n.measurements()...)
	})
	if p.Initial == nil {
		return out.String()
	}
	if len(p.Changes) > 0 {
		fmt.Fprintf(&out, "\n== Changes While Running ==\n- %s\n", strings.Join(p.Changes, "\n- "))
	}
	fmt.Fprintf(&out, "\n== Summary ==\nTime: %s\nPeak memory: %s of %s\nSpilled: %s\n",
		FormatDuration(p.Elapsed), FormatBytes(float64(p.PeakMemory)), FormatBytes(float64(p.Budget)),
		FormatBytes(float64(p.Spilled())))
	return out.String()
}

func (n *Node) measurements() []string {
	m := n.Metrics
	if m == nil {
		return nil
	}
	actual := Size{Rows: float64(m.Rows), Bytes: float64(m.Bytes)}
	line := "actual: " + actual.String()
	if n.Estimate != nil {
		line += "; estimated: " + n.Estimate.String()
	}
	lines := []string{fmt.Sprintf("%s; time: %s; peak memory: %s; spill: %s",
		line, FormatDuration(m.Time), FormatBytes(float64(m.PeakMemory)), FormatBytes(float64(m.Spilled)))}
	var events []string
	if strings.HasSuffix(n.Name, "Exchange") {
		events = append(events, actual.statistics(", isRuntime=true"))
	}
	if rows := slices.Sorted(slices.Values(m.PartitionRows)); len(rows) > 1 {
		events = append(events, fmt.Sprintf("partitions: %d (rows: largest %d, median %d)",
			len(rows)+m.OmittedPartitions, rows[len(rows)-1], rows[len(rows)/2]))
	}
	for _, phrase := range slices.Sorted(maps.Keys(m.Events)) {
		events = append(events, fmt.Sprintf("%s: %d", phrase, m.Events[phrase]))
	}
	if events != nil {
		lines = append(lines, strings.Join(events, "; "))
	}
	return lines
}

// Formatted returns the plan as EXPLAIN FORMATTED shows it: an outline, and then each operator by its number.
func (p *Profile) Formatted() string {
	var outline, sections strings.Builder
	numbers := map[*Node]int{}
	var describe func(n *Node)
	describe = func(n *Node) {
		for _, input := range n.Inputs {
			describe(input)
		}
		numbers[n] = len(numbers) + 1
		fmt.Fprintf(&sections, "\n(%d) %s", numbers[n], n.Name)
		if p.showsPipelines(n) {
			fmt.Fprintf(&sections, " [codegen id : %d]", n.Pipeline)
		}
		fmt.Fprintf(&sections, "\nOutput [%d]: [%s]\n", len(n.Columns), strings.Join(n.Columns, ", "))
		if n.Arguments != "" {
			fmt.Fprintf(&sections, "Arguments: %s\n", n.Arguments)
		}
		for _, line := range n.reasons() {
			fmt.Fprintln(&sections, line)
		}
	}
	root := p.root()
	describe(root)
	draw(&outline, root, "", "", func(n *Node) (string, []string) {
		if p.showsPipelines(n) {
			return fmt.Sprintf("* %s (%d)", n.Name, numbers[n]), nil
		}
		return fmt.Sprintf("%s (%d)", n.Name, numbers[n]), nil
	})
	return "== Physical Plan ==\n" + outline.String() + "\n" + sections.String()
}

// FormatBytes writes a size as Spark does: "572.0 MiB".
func FormatBytes(bytes float64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	for bytes >= 1024 && len(units) > 1 {
		bytes /= 1024
		units = units[1:]
	}
	if units[0] == "B" {
		return fmt.Sprintf("%.0f B", bytes)
	}
	return fmt.Sprintf("%.1f %s", bytes, units[0])
}

// FormatDuration writes a time to about three digits.
func FormatDuration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

// FormatCount writes a number with commas: 1,234,567.
func FormatCount(n int64) string {
	text := strconv.FormatInt(n, 10)
	for at := len(text) - 3; at > 0 && text[at-1] != '-'; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}
