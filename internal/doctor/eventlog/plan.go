package eventlog

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/run/profile"
)

const (
	maxPlanDepth       = 2000
	maxArgumentsLength = 8 << 10
)

// An operator is a node of Spark's plan, with only what a profile needs, in memory of its own.
type operator struct {
	name, text                 string
	location, schema, bucketed string
	metrics                    []metric
	children                   []*operator
}

// compact adds about what the result takes to bytes.
func compact(info *planInfo, depth int, bytes *int) *operator {
	if depth == maxPlanDepth {
		return &operator{name: "TooDeepToShow"}
	}
	own := func(text string) string {
		text = strings.Clone(clip(text, maxArgumentsLength))
		*bytes += len(text)
		return text
	}
	op := &operator{
		name:     own(strings.TrimSpace(info.Name)),
		text:     own(info.Text),
		location: own(info.Metadata.Location),
		schema:   own(info.Metadata.ReadSchema),
		bucketed: own(info.Metadata.Bucketed),
	}
	for _, m := range info.Metrics {
		if meaning := meaningOf(m.Name); meaning != ignored {
			unit := time.Millisecond
			if m.Type == "nsTiming" {
				unit = time.Nanosecond
			}
			op.metrics = append(op.metrics, metric{id: m.ID, meaning: meaning, unit: unit})
		}
	}
	*bytes += nodeBytes
	for i := range info.Children {
		op.children = append(op.children, compact(&info.Children[i], depth+1, bytes))
	}
	return op
}

// isWrapper reports whether an operator only marks how its child is run.
func (op *operator) isWrapper() bool {
	wrappers := []string{
		"InputAdapter", "AdaptiveSparkPlan", "ReusedExchange", "ReusedSubquery",
		"PhotonResultStage", "PhotonShuffleMapStage", "PhotonShuffleExchangeSource",
	}
	return len(op.children) == 1 &&
		(slices.Contains(wrappers, op.name) || strings.HasSuffix(op.name, "QueryStage") || op.isPipeline())
}

func (op *operator) isPipeline() bool { return strings.HasPrefix(op.name, "WholeStageCodegen") }

// A region is the operators that run in the same tasks. An exchange is in the region that writes it.
type region struct {
	parent  *region
	nodes   []*measuredNode
	readers map[int64]int64 // how many of its operators read each exchange, by accumulator
	// witnesses are accumulators that only its own tasks update.
	witnesses []int64
	stages    []*stage
}

// A measuredNode is a node and what its metrics are to be taken from.
type measuredNode struct {
	*profile.Node
	metrics []metric
	reader  *region // of an exchange
	// productSide is 1 or 2 under the left or right of a cartesian product.
	productSide int
}

// A describedPlan is a plan in the profile's terms. Wrappers are left out, and each repeated subtree is shown once.
type describedPlan struct {
	root      *profile.Node
	adaptive  bool
	regions   []*region
	seen      map[int64]*profile.Node // by the first accumulator
	nodes     int
	pipelines int
}

// A position is what an operator takes from those above it.
type position struct {
	region      *region
	pipeline    int
	productSide int
	broadcast   bool   // the next exchange is a join's broadcast side
	reuse       string // the text of a ReusedExchange just above, which renames the columns
}

func describePlan(root *operator) *describedPlan {
	d := &describedPlan{seen: map[int64]*profile.Node{}}
	d.root = d.describe(root, position{region: d.newRegion(nil)})
	return d
}

func (d *describedPlan) newRegion(parent *region) *region {
	d.regions = append(d.regions, &region{parent: parent, readers: map[int64]int64{}})
	return d.regions[len(d.regions)-1]
}

func (d *describedPlan) describe(op *operator, at position) *profile.Node {
	if op.isWrapper() {
		return d.describe(op.children[0], d.enter(op, at))
	}
	d.nodes++
	n := describeOperator(op)
	n.ID = d.nodes
	n.Pipeline = at.pipeline
	measured := &measuredNode{Node: n, metrics: op.metrics, productSide: at.productSide}
	if n.Role == profile.Shuffling {
		for _, m := range op.metrics {
			at.region.readers[m.id]++
		}
		measured.reader = at.region
		if at.broadcast { // Photon broadcasts by a shuffle to one partition.
			n.Role = profile.Broadcasting
		}
	}
	if len(op.metrics) > 0 {
		if first := d.seen[op.metrics[0].id]; first != nil {
			arguments := shown(cmp.Or(at.reuse, first.Name+" "+first.Arguments), maxArgumentsLength)
			*n = profile.Node{ID: n.ID, Name: profile.Reused, Arguments: arguments, Reuses: first.ID}
			if first.Role == profile.Subquerying {
				n.Role = first.Role
			}
			at.region.nodes = append(at.region.nodes, measured)
			return n
		}
		d.seen[op.metrics[0].id] = n
	}
	if at.reuse != "" {
		n.Columns = columnsOf(shown(at.reuse, maxArgumentsLength))
	}
	if n.Role == profile.Shuffling || n.Role == profile.Broadcasting || n.Role == profile.Subquerying {
		at = position{region: d.newRegion(at.region)}
		n.Pipeline = 0
		measured.productSide = 0
	}
	at.region.nodes = append(at.region.nodes, measured)
	at.region.addWitnesses(op.metrics)
	for i, child := range op.children {
		below := position{region: at.region, pipeline: at.pipeline, productSide: at.productSide}
		switch {
		case n.Role == profile.Scanning: // A cached plan may have run in an earlier query.
			below = position{region: d.newRegion(at.region)}
		case n.Join != nil && i < 2:
			below.broadcast = strings.HasPrefix(n.Join.Strategy, "Broadcast") && n.Join.Build == [...]string{"left", "right"}[i]
			if n.Join.Strategy == "CartesianProduct" {
				below.productSide = i + 1
			}
		}
		n.Inputs = append(n.Inputs, d.describe(child, below))
	}
	return n
}

// enter returns the position under a wrapper.
func (d *describedPlan) enter(op *operator, at position) position {
	switch {
	case op.isPipeline():
		d.pipelines++
		number, _ := strconv.Atoi(strings.Trim(strings.TrimPrefix(op.name, "WholeStageCodegen"), " ()"))
		at.pipeline = cmp.Or(number, d.pipelines)
		at.region.addWitnesses(op.metrics)
	case op.name == "InputAdapter":
		at.pipeline = 0
	case op.name == "AdaptiveSparkPlan":
		d.adaptive = true
	case op.name == "ReusedExchange":
		at.reuse = strings.TrimPrefix(op.text, "ReusedExchange ")
	}
	return at
}

func (r *region) addWitnesses(metrics []metric) {
	for _, m := range metrics {
		if m.meaning != rowsRead {
			r.witnesses = append(r.witnesses, m.id)
		}
	}
}

// changes says what adaptive execution did to the joins.
func changes(initial, final *profile.Node) (sentences []string) {
	identify := func(j *profile.Join) string { return fmt.Sprint(j.Keys, j.Condition) }
	planned := map[string]string{}
	initial.Walk(func(n *profile.Node) {
		if n.Join != nil {
			planned[identify(n.Join)] = n.Join.Strategy
		}
	})
	final.Walk(func(n *profile.Node) {
		j := n.Join
		if j == nil {
			return
		}
		title := strings.TrimSuffix(fmt.Sprintf("the %s join on %s", j.Type, strings.Join(j.Keys[0], ", ")), " on ")
		if was := planned[identify(j)]; was != "" && was != j.Strategy {
			sentences = append(sentences, fmt.Sprintf("%s: %s became %s", title, was, j.Strategy))
		}
		if j.SkewSplit {
			sentences = append(sentences, title+": split its skewed partitions")
		}
	})
	return sentences
}
