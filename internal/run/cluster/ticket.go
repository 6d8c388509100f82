package cluster

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/run/cluster/scratch"
)

// WorkerCommand is the argument that makes the dovetail command a worker. It reads one line, a [Task],
// and prints one, an [Answer]. An exit status other than 0 asks for another attempt.
const WorkerCommand = "worker"

// A Ticket tells a worker how to find its assignment. It shows in Spark's logs, so it holds no secret and no SQL.
type Ticket struct {
	Folder  string            // the run's, in scratch storage
	Plan    scratch.File      // the assignment
	Dir     string            // that relative paths start from
	Access  map[string]string // the settings with which to reach object stores
	Memory  int64
	Threads int
}

// String returns the ticket in base64's URL alphabet, which needs no quoting in SQL or a shell.
func (t Ticket) String() string {
	text, _ := json.Marshal(t) // It has no value that could fail.
	return base64.RawURLEncoding.EncodeToString(text)
}

// A Task is the line that a worker is given: a ticket, a space and a number.
type Task struct {
	Ticket
	Number int
}

// ParseTask reads that line.
func ParseTask(line string) (Task, error) {
	invalid := func(err error) error { return fmt.Errorf("the input is no task from a driver: %w", err) }
	ticket, number, _ := strings.Cut(strings.TrimSpace(line), " ")
	text, err := base64.RawURLEncoding.DecodeString(ticket)
	if err != nil {
		return Task{}, invalid(err)
	}
	var task Task
	if err := json.Unmarshal(text, &task.Ticket); err != nil {
		return Task{}, invalid(err)
	}
	task.Number, err = strconv.Atoi(number)
	if err != nil {
		return Task{}, invalid(err)
	}
	return task, nil
}

// An Answer is the line that a worker prints, as JSON: where its report is, or why it could write none.
type Answer struct {
	Task    int
	Report  scratch.File
	Failure *Failure `json:",omitempty"`
}
