package eventlog

import (
	"bytes"
	"strconv"

	json "github.com/goccy/go-json"
)

// The fields of Spark's events that a diagnosis needs. A decoded string shares the memory of its whole
// line, so one that is kept must be cloned.

// eventName returns the type of a line's event without its Java package, or nil.
func eventName(line []byte) []byte {
	rest, first := bytes.CutPrefix(line, []byte(`{"Event":"`))
	name, _, closed := bytes.Cut(rest, []byte(`"`))
	if !first || !closed { // Another program has written the log again.
		var event struct{ Event string }
		if !decode(line, &event) || event.Event == "" {
			return nil
		}
		name = []byte(event.Event)
	}
	return name[bytes.LastIndexByte(name, '.')+1:]
}

// decode reports whether the line is JSON of the event's shape. The library refuses more than 10,000 levels.
func decode(line []byte, event any) bool { return json.Unmarshal(line, event) == nil }

// withoutPlanText empties the printed plan of a line, in place, unless it shows hints. It can be most of the
// line, and decoding would copy it twice.
func withoutPlanText(line []byte) []byte {
	_, text, found := bytes.Cut(line, []byte(`"physicalPlanDescription":"`))
	for end := 0; found; end++ {
		quote := bytes.IndexByte(text[end:], '"')
		if quote < 0 {
			break
		}
		end += quote
		if backslashes := end - len(bytes.TrimRight(text[:end], `\`)); backslashes%2 == 1 {
			continue
		}
		if bytes.Contains(text[:end], []byte("Hint=(")) {
			break
		}
		copy(text, text[end:])
		return line[:len(line)-end]
	}
	return line
}

type applicationEvent struct {
	Version    string            `json:"Spark Version"`
	Name       string            `json:"App Name"`
	ID         string            `json:"App ID"`
	Timestamp  int64             `json:"Timestamp"`
	Properties map[string]string `json:"Spark Properties"`
	Executor   string            `json:"Executor ID"`
	Resources  struct {
		Cores int `json:"Total Cores"`
	} `json:"Executor Info"`
}

type executionStart struct {
	ID          int               `json:"executionId"`
	Description string            `json:"description"`
	Details     string            `json:"details"`
	Plan        *planInfo         `json:"sparkPlanInfo"`
	PlanText    string            `json:"physicalPlanDescription"`
	Time        int64             `json:"time"`
	Settings    map[string]string `json:"modifiedConfigs"`
}

// An executionEvent is any later event of a query.
type executionEvent struct {
	ID      int        `json:"executionId"`
	Plan    *planInfo  `json:"sparkPlanInfo"`
	Updates [][2]int64 `json:"accumUpdates"`
	Time    int64      `json:"time"`
	Error   *string    `json:"errorMessage"` // nil before Spark 3.4
}

type planInfo struct {
	Name     string     `json:"nodeName"`
	Text     string     `json:"simpleString"`
	Children []planInfo `json:"children"`
	Metadata struct {
		Location, ReadSchema, Bucketed string
	} `json:"metadata"`
	Metrics []struct {
		Name string `json:"name"`
		ID   int64  `json:"accumulatorId"`
		Type string `json:"metricType"`
	} `json:"metrics"`
}

type jobEvent struct {
	ID         int               `json:"Job ID"`
	Stages     []int             `json:"Stage IDs"`
	Properties map[string]string `json:"Properties"`
	Result     struct {
		Exception struct{ Message string }
	} `json:"Job Result"`
}

type stageEvent struct {
	Info struct {
		ID        int       `json:"Stage ID"`
		Tasks     int       `json:"Number of Tasks"`
		RDDs      []rddInfo `json:"RDD Info"`
		Submitted int64     `json:"Submission Time"`
		Completed int64     `json:"Completion Time"`
		Failure   string    `json:"Failure Reason"`
	} `json:"Stage Info"`
}

type rddInfo struct {
	ID         int    `json:"RDD ID"`
	Name       string `json:"Name"`
	Parents    []int  `json:"Parent IDs"`
	Partitions int64  `json:"Number of Partitions"`
}

type taskEnd struct {
	Stage   int `json:"Stage ID"`
	Attempt int `json:"Stage Attempt ID"`
	End     struct {
		Reason, Description string
		Class               string `json:"Class Name"`
		Loss                string `json:"Loss Reason"`
	} `json:"Task End Reason"`
	Info struct {
		Index        int           `json:"Index"`
		Partition    int           `json:"Partition ID"` // since Spark 3.3
		Launched     int64         `json:"Launch Time"`
		Finished     int64         `json:"Finish Time"`
		Accumulables []accumulable `json:"Accumulables"`
	} `json:"Task Info"`
	Metrics struct {
		GC      int64 `json:"JVM GC Time"`
		Spilled int64 `json:"Memory Bytes Spilled"`
		Shuffle struct {
			Remote int64 `json:"Remote Bytes Read"`
			Local  int64 `json:"Local Bytes Read"`
			Rows   int64 `json:"Total Records Read"`
		} `json:"Shuffle Read Metrics"`
		Input struct {
			Bytes int64 `json:"Bytes Read"`
			Rows  int64 `json:"Records Read"`
		} `json:"Input Metrics"`
	} `json:"Task Metrics"`
}

type accumulable struct {
	ID     int64  `json:"ID"`
	Name   string `json:"Name"`
	Update amount `json:"Update"`
}

// An amount is a metric's value, which SQL metrics write as a string. Any other accumulator, and an
// unset metric, which is negative, counts as 0.
type amount int64

func (a *amount) UnmarshalJSON(text []byte) error {
	*a = 0
	if digits := bytes.Trim(text, `"`); len(digits) > 0 && digits[0]-'0' <= 9 {
		n, _ := strconv.ParseInt(string(digits), 10, 64)
		*a = amount(n)
	}
	return nil
}
