package schedule

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/exec/sort"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/run/scratch"
	"github.com/dovetail/dovetail/internal/run/wire"
)

// A Ticket tells a worker how to find its assignment. It shows in Spark's logs, so it holds no secret and no SQL.
type Ticket struct {
	Folder  string
	Plan    scratch.File
	Dir     string
	Access  map[string]string
	Memory  int64
	Threads int
}

func (t Ticket) String() string {
	text, _ := json.Marshal(t) // It has no value that could fail.
	return base64.RawURLEncoding.EncodeToString(text)
}

// A Task is the line that a worker is given.
type Task struct {
	Ticket
	Number int
}

// ParseTask reads that line.
func ParseTask(line string) (t Task, err error) {
	ticket, number, _ := strings.Cut(strings.TrimSpace(line), " ")
	text, err := base64.RawURLEncoding.DecodeString(ticket)
	if err == nil {
		err = json.Unmarshal(text, &t.Ticket)
	}
	if err == nil {
		t.Number, err = strconv.Atoi(number)
	}
	if err != nil {
		return t, fmt.Errorf("the input is no task from a driver: %w", err)
	}
	return t, nil
}

// An assignment is a job for a cluster, as plain data. Its tasks are coarse: each is a span of the stage's own.
type assignment struct {
	Prefix     string // of the names of its files
	Config     physical.Config
	Conditions Conditions
	Stores     map[int]sharedStore // that it reads, by ID

	Root, Owner *physical.Node
	Tasks       int // of the stage
	Spans       []span
	Order       order
}

// A span is the tasks [From, To).
type span struct{ From, To int }

// A sharedStore is a store whose rows are in files.
type sharedStore struct {
	Columns    []expr.Column
	Partitions int
	Summary    shuffle.Summary // without sizes, which the files have
	Files      []shuffle.File
	Readers    int
}

// An order says what a worker is to make. It is the plain data of a sink.
type order interface {
	// fulfil runs a task, and notes what it made in the attempt's report.
	fulfil(ctx context.Context, a *attempt) error
}

// A report is what an attempt at a task made.
type report struct {
	Rows    shuffle.File
	Summary shuffle.Summary
	Sample  []sort.Sampled
	Files   []madeFile
	Written Written

	Metrics    map[int]*profile.Metrics
	Tasks      []profile.Task
	PeakMemory int64
	Failure    *failure // what came after the rows
}

func assignmentCodec() wire.Codec[assignment] {
	return wire.NewCodec[assignment](append(physical.Ops(), routing{}, delivery{}, FileLayout{}, counting{}, merging{})...)
}

func reportCodec() wire.Codec[report] { return wire.NewCodec[report]() }

// An answer is the line that a worker prints: where its report is, or why it could write none.
type answer struct {
	Task    int
	Report  scratch.File
	Failure *failure `json:",omitempty"`
}

func (a answer) read(folder scratch.Folder, codec wire.Codec[report]) (*report, error) {
	if a.Failure != nil {
		return nil, a.Failure.err()
	}
	data, err := folder.Read(a.Report)
	if err != nil {
		return nil, err
	}
	r, err := codec.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("the report %s in %s: %w", a.Report.Name, folder.Path, err)
	}
	return r, nil
}
