package eventlog

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/run/profile"
)

func TestJoinsOfEveryEngine(t *testing.T) {
	for _, c := range [][3]string{
		{"SortMergeJoin(skew=true)", "[a#1, coalesce(b#2, 0)], [c#3, coalesce(d#4, 0)], LeftOuter, (e#5 > f#6)", "SortMergeJoin LeftOuter [[a#1 coalesce(b#2, 0)] [c#3 coalesce(d#4, 0)]] (e#5 > f#6)  true"},
		{"BroadcastHashJoin", "[a#1], [c#3], ExistenceJoin(exists#9), BuildRight, false", "BroadcastHashJoin ExistenceJoin [[a#1] [c#3]]  right false"},
		{"BroadcastNestedLoopJoin", "BuildLeft, FullOuter, a#1 IN (1,2)", "BroadcastNestedLoopJoin FullOuter [[] []] a#1 IN (1,2) left false"},
		{"CartesianProduct", "(a#1 < c#3)", "CartesianProduct Inner [[] []] (a#1 < c#3)  false"},
		{"CometHashJoin", "[a#1], [c#3], Inner, BuildLeft", "ShuffledHashJoin Inner [[a#1] [c#3]]  left false"},
		{"CometBroadcastHashJoin", "[a#1, c#3], [a#1], [c#3], LeftSemi, (a#1 > 2), BuildRight", "BroadcastHashJoin LeftSemi [[a#1] [c#3]] (a#1 > 2) right false"},
		{"GpuShuffledSymmetricHashJoin", "Inner, [a#1], [c#3], false", "ShuffledHashJoin Inner [[a#1] [c#3]]  false"},
		{"GpuBroadcastHashJoin", "[a#1], [c#3], LeftAnti, GpuBuildRight", "BroadcastHashJoin LeftAnti [[a#1] [c#3]]  right false"},
		{"PhotonShuffledHashJoin", "[a#1], [c#3], RightOuter, BuildLeft", "ShuffledHashJoin RightOuter [[a#1] [c#3]]  left false"},
	} {
		j := parseJoin(c[0], c[1])
		if got := fmt.Sprintf("%s %s %v %s %s %t", j.Strategy, j.Type, j.Keys, j.Condition, j.Build, j.SkewSplit); !sameWords(got, c[2]) {
			t.Errorf("%s %s gives %s", c[0], c[1], got)
		}
	}
}

func sameWords(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }

func TestTablesOfScans(t *testing.T) {
	for _, c := range [][3]string{
		{"Scan parquet db.t", "FileScan parquet db.t[a#1L,b c#2] Location: InMemoryFileIndex[s3://b/t], ReadSchema: struct<a:bigint,b c:decimal(9,2)>", "db.t [bigint decimal(9,2)]"},
		{"Scan csv", "FileScan csv [a#1] Location: InMemoryFileIndex(2 paths)[file:/x y, file:/z], ReadSchema: struct<a:struct<b:int,c:int>>", "file:/x y []"},
		{"BatchScan lake.db.t", "BatchScan lake.db.t[a#1] lake.db.t (branch=null) [filters=] RuntimeFilters: []", "lake.db.t []"},
		{"Scan hive db.t", "Scan hive db.t [a#1], HiveTableRelation [`db`.`t`]", "db.t []"},
		{"Scan ExistingRDD", "Scan ExistingRDD[a#1]", " []"},
		{"Scan JDBCRelation(t) [numPartitions=1]", "Scan JDBCRelation(t) [numPartitions=1] [a#1]", "t []"},
		{"CometScan parquet db.t", "CometScan [native_comet] parquet db.t[a#1] ReadSchema: struct<a:int>", "db.t [int]"},
	} {
		if n := describeOperator(&operator{name: c[0], text: c[1]}); fmt.Sprint(n.Table, " ", n.Types) != c[2] {
			t.Errorf("%s gives %q %v", c[1], n.Table, n.Types)
		}
	}
}

func TestHintsInText(t *testing.T) {
	want := []profile.Hint{{Name: "BROADCAST", Table: "db.stores"}, {Name: "MERGE", Table: "orders"}}
	sql := "SELECT /*+ mapjoin(s), REPARTITION(3) */ /*+ SHUFFLE_MERGE(orders) */ '/*+ BROADCAST(x) */' FROM orders JOIN `db`.stores AS s -- /*+ MERGE(y) */"
	if got := hintsInSQL(sql); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
	if got := hintsInRequest(fmt.Sprintf("plan {\n sql {\n query: %q\n }\n}", sql)); !reflect.DeepEqual(got, want) {
		t.Errorf("a request with SQL gives %v", got)
	}
	if got := hintsInRequest("join { left { hint {\n input { }\n name: \"broadcast\"\n } } }"); !reflect.DeepEqual(got, []profile.Hint{{Name: "BROADCAST"}}) {
		t.Errorf("a request with a hint gives %v", got)
	}
}

func TestPlanTextIsDroppedWhole(t *testing.T) {
	const start = `{"physicalPlanDescription":"`
	for rest, want := range map[string]string{
		`a \"b\" \\","c":"d"}`: `","c":"d"}`, `"}`: `"}`, `cut \"`: `cut \"`, `leftHint=("}`: `leftHint=("}`,
	} {
		if got := string(withoutPlanText([]byte(start + rest))); got != start+want {
			t.Errorf("%s gives %s", rest, got)
		}
	}
}

func TestSampleKeepsWhatRulesRead(t *testing.T) {
	s := &profile.Stage{}
	for i := range 10_000 {
		s.Tasks = append(s.Tasks, profile.Task{Partition: i, Rows: int64(i * 7919 % 10_000), Bytes: 3})
	}
	s.Tasks[77].Time = time.Hour
	sum := s.Sum()
	s.SampleTasks(coarseSample)
	n := len(s.Tasks)
	if median := s.Tasks[n/2].Rows; n > coarseSample+3 || s.Count() != 10_000 || s.Sum() != sum ||
		s.Tasks[n-1].Rows != 9999 || s.Tasks[n-2].Rows != 9998 ||
		median < 4400 || median > 5600 ||
		!slices.ContainsFunc(s.Tasks, func(task profile.Task) bool { return task.Partition == 77 }) {
		t.Errorf("the sample is %v", s.Tasks)
	}
}

func TestKeeperGivesUpShortQueriesWithoutJoinsFirst(t *testing.T) {
	k := keeper{limit: 100 * nodeBytes}
	var all []*profile.Profile
	for i := range 400 {
		p := &profile.Profile{Plan: &profile.Node{}, State: profile.Succeeded, Elapsed: time.Duration(i * 7919 % 400)}
		if i%10 == 0 {
			p.Plan.Join = &profile.Join{}
		}
		all = append(all, p)
		k.keep(p)
	}
	whole := 0
	for i, p := range all {
		if !p.Abridged {
			whole++
		} else if i%10 == 0 || p.Elapsed > 380 {
			t.Errorf("query %d, of %d ns, was abridged", i, p.Elapsed)
		}
	}
	if whole > 100 {
		t.Errorf("%d queries are whole", whole)
	}
}

func TestQueriesThatNeverEndAreBounded(t *testing.T) {
	r := newRecorder("", &keeper{limit: maxKeptBytes})
	for id := range 40 {
		r.startExecution(&executionStart{ID: id})
		r.charge(r.running[id], 4<<20)
		r.record([]byte(`{"Event":"Other"}`), location{"log", id})
	}
	if r.runningBytes > maxRunningBytes || r.running[39] == nil || r.running[0] != nil || !strings.Contains(r.finish().Damage, "query 0 was not followed") {
		t.Errorf("%d bytes in %d queries", r.runningBytes, len(r.running))
	}
}
