package engine_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// warehouseVariable makes the test binary a process that runs the statements on its standard input in that warehouse.
const warehouseVariable = "DOVETAIL_TEST_WAREHOUSE"

// testLease spares the tests a long wait for a dead writer in an object store.
const testLease = 400 * time.Millisecond

func TestMain(m *testing.M) {
	warehouse := os.Getenv(warehouseVariable)
	if warehouse == "" {
		os.Exit(m.Run())
	}
	if err := serveStatements(warehouse); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// An answer is what a process says to a statement.
type answer struct {
	Rows             []string
	Error, Condition string
}

func serveStatements(warehouse string) error {
	e, err := engine.New(engine.Options{
		Warehouse: warehouse,
		Scratch:   warehouse + "-scratch",
		Memory:    testMemory,
		Threads:   2,
		Testing:   engine.Testing{Lease: testLease},
	})
	if err != nil {
		return err
	}
	session := e.NewSession()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var a answer
		if err := runInto(&a, session, lines.Text()); err != nil {
			a = answer{Error: err.Error(), Condition: sqlerr.Class(err)}
		}
		if err := json.NewEncoder(os.Stdout).Encode(a); err != nil {
			return err
		}
	}
	return e.Close()
}

func runInto(a *answer, session *engine.Session, sql string) error {
	ctx := context.Background()
	q, err := session.Prepare(ctx, sqlerr.Span{Text: sql, End: len(sql)}, engine.Params{})
	if err != nil {
		return err
	}
	return q.AsText().Run(ctx, func(b *vector.Batch) error {
		vectors, err := b.LoadAll(nil)
		for row := 0; row < b.Len && err == nil; row++ {
			a.Rows = append(a.Rows, strings.Clone(rowLine(vectors, row)))
		}
		return err
	})
}

// A process is another dovetail on the same warehouse.
type process struct {
	command *exec.Cmd
	in      io.Writer
	out     *json.Decoder
}

func startProcess(t *testing.T, warehouse string) (*process, error) {
	p := &process{command: exec.CommandContext(t.Context(), os.Args[0])}
	p.command.Env = append(os.Environ(), warehouseVariable+"="+warehouse)
	p.command.Stderr = os.Stderr
	var err error
	if p.in, err = p.command.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := p.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.out = json.NewDecoder(out)
	return p, p.command.Start()
}

// ask reports false if the process died first.
func (p *process) ask(sql string) (a answer, ok bool) {
	if _, err := fmt.Fprintln(p.in, sql); err != nil {
		return a, false
	}
	err := p.out.Decode(&a)
	return a, err == nil
}

func (p *process) kill() { _ = p.command.Process.Kill() } // It may be dead already.

func (p *process) stop() {
	p.kill()
	_ = p.command.Wait() // Its status says that it was killed.
}
