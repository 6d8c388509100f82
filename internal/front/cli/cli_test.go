package cli

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"dovetail": func() { os.Exit(Main(os.Args[1:])) }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
		env.Setenv("TZ", "UTC")
		logs, err := filepath.Abs("../../../testdata/eventlogs")
		env.Setenv("LOGS", logs)
		return err
	}})
}

const endless = "SELECT id FROM range(1000000000000000)"

// TestEndings stops a command in the middle of its work, in each way that a user can.
func TestEndings(t *testing.T) {
	const writeEndless = "SELECT 1; SELECT id % 2 AS bit FROM range(1000000000000000)"
	for _, c := range []struct {
		name   string
		args   []string
		signal syscall.Signal // SIGPIPE: close the pipe
		stderr string
	}{
		{"closed pipe", []string{"-e", endless}, syscall.SIGPIPE, ""},
		{"interrupt while the pipe is full", []string{"-e", endless}, syscall.SIGINT, "cancelled\n"},
		{"interrupt a write", []string{"-e", writeEndless, "--output", "out"}, syscall.SIGINT, "cancelled\n"},
		{"terminate a write", []string{"-e", writeEndless, "--output", "out"}, syscall.SIGTERM, "cancelled\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var stderr strings.Builder
			cmd := exec.CommandContext(t.Context(), "dovetail", append([]string{"sql", "--format", "tsv", "--scratch", "."}, c.args...)...)
			cmd.Dir, cmd.Stderr, cmd.Env = t.TempDir(), &stderr, append(os.Environ(), keepRunsVariable+"=0")
			stdout := startAndReadLine(t, cmd)
			time.Sleep(100 * time.Millisecond) // Any moment must do; this makes a late one likely.
			stop := func() error { return cmd.Process.Signal(c.signal) }
			if c.signal == syscall.SIGPIPE {
				stop = stdout.Close
			}
			if err := stop(); err != nil {
				t.Fatal(err)
			}
			if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 128+int(c.signal) || stderr.String() != c.stderr {
				t.Errorf("ended with %v and %q", err, stderr.String())
			}
			if left, err := os.ReadDir(cmd.Dir); err != nil || len(left) > 0 {
				t.Errorf("left %v (%v)", left, err)
			}
		})
	}
}

func startAndReadLine(t *testing.T, cmd *exec.Cmd) io.Closer {
	t.Helper()
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		_, err = bufio.NewReader(stdout).ReadString('\n')
	}
	if err != nil {
		t.Fatal(err)
	}
	return stdout
}

func TestNextStepsNameTheProgram(t *testing.T) {
	for program, want := range map[string]string{
		"dovetail":                         "\n  dovetail sql",
		"/tmp/go-build1/b001/exe/dovetail": "\n  go run ./cmd/dovetail sql",
		"/my tools/dovetail":               "\n  '/my tools/dovetail' sql",
	} {
		if got := nextSteps(program); !strings.Contains(got, want) {
			t.Errorf("%s: got\n%s", program, got)
		}
	}
}
