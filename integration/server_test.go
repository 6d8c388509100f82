//go:build integration

package integration_test

import (
	"bufio"
	"bytes"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// dovetailPath is where the command is built, once for all tests.
var dovetailPath string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "dovetail-integration-")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	dovetailPath = filepath.Join(dir, "dovetail")
	m.Run()
}

var build = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-o", dovetailPath, "../cmd/dovetail").CombinedOutput()
})

// buildDovetail returns the path of the command.
func buildDovetail(t *testing.T) string {
	t.Helper()
	if out, err := build(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return dovetailPath
}

// A server is a running `dovetail serve`, whose working folder and warehouse are its own.
type server struct {
	remote  string // for SPARK_REMOTE
	dir     string
	process *os.Process
}

// startServer serves on a free port. When the test ends, SIGTERM must end the server with nothing left in its budget.
func startServer(t *testing.T, binary string, flags ...string) server {
	t.Helper()
	dir := t.TempDir()
	cmd := exec.Command(binary, append([]string{"serve", "--listen", "127.0.0.1:0", "--scratch", t.TempDir()}, flags...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr, cmd.Env = dir, &stderr, append(os.Environ(), "SPARK_CONNECT_AUTHENTICATE_TOKEN=")
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		if err := cmd.Wait(); err != nil {
			t.Errorf("the server: %v\n%s", err, &stderr)
		}
	})
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal("the server did not start")
	}
	return server{remote: strings.Trim(strings.TrimPrefix(line, "export SPARK_REMOTE="), "'\n"), dir: dir, process: cmd.Process}
}

// clientPython returns an interpreter that has PySpark.
func clientPython(t *testing.T) string {
	t.Helper()
	env := os.Getenv("DOVETAIL_SPARK_ENV")
	if env == "" {
		t.Fatal("DOVETAIL_SPARK_ENV is not set; run integration/run")
	}
	return filepath.Join(env, "bin/python")
}

// python returns the command that runs a script against the server.
func (s server) python(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), clientPython(t), args...)
	cmd.Env = append(os.Environ(), "SPARK_REMOTE="+s.remote, "PYTHONUTF8=1")
	return cmd
}

// stdoutOf runs a command that must succeed.
func stdoutOf(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s\n%s", err, out, &stderr)
	}
	return string(out)
}
