package main

import (
	"fmt"
	"slices"
	"strings"
)

// A strategy is a way to join that dovetail and Spark can be told to take.
type strategy struct {
	name string
	hint string   // "" leaves the choice to the engine
	conf []string // KEY=VALUE
}

// noBroadcasts also keeps adaptive execution from turning a shuffled join into a broadcast.
const noBroadcasts = "spark.sql.autoBroadcastJoinThreshold=-1"

var strategies = []strategy{
	{name: "auto"},
	{name: "broadcast", hint: "BROADCAST"},
	{name: "shuffle_hash", hint: "SHUFFLE_HASH", conf: []string{noBroadcasts}},
	{name: "merge", hint: "MERGE", conf: []string{noBroadcasts}},
}

func strategyNames() []string {
	var names []string
	for _, s := range strategies {
		names = append(names, s.name)
	}
	return names
}

// chooseStrategies reads "all", or names with commas between.
func chooseStrategies(list string) ([]strategy, error) {
	if list == "all" {
		return strategies, nil
	}
	var chosen []strategy
	for name := range strings.SplitSeq(list, ",") {
		i := slices.Index(strategyNames(), name)
		if i < 0 {
			return nil, fmt.Errorf("no strategy %q; give all, or some of %v", name, strategyNames())
		}
		chosen = append(chosen, strategies[i])
	}
	return chosen, nil
}

// force returns the job with the strategy's hint and settings. The job's own settings win.
func (s strategy) force(j job) job {
	if s.hint != "" && j.buildSides != "" {
		j.sql = strings.Replace(j.sql, "SELECT ", fmt.Sprintf("SELECT /*+ %s(%s) */ ", s.hint, j.buildSides), 1)
	}
	j.conf = slices.Concat(s.conf, j.conf)
	return j
}
