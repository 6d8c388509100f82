package cli

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/doctor/printer"
)

// pythonModules is what Python runs before the job, which is then started just as it would be by hand.
//
//go:embed submit_*.py
var pythonModules embed.FS

// exited is the status of a job that failed. The job has said why.
type exited int

func (e exited) Error() string { return fmt.Sprintf("the job ended with status %d", int(e)) }

func submitCommand() *cobra.Command {
	f := serveFlags{listen: "127.0.0.1:0"}
	cmd := &cobra.Command{
		Use:   "submit [flags] JOB.py [ARGS...]",
		Short: "Run a PySpark job on a server of its own, and print the doctor's findings",
		Long: "Run a PySpark job with PYSPARK_PYTHON, or else python3 or python, and exit with its status.\n" +
			"Flags go before the job: all that follows it is the job's.",
		Example:               "  dovetail submit --memory 4GB job.py --date 2026-01-01",
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the job's Python file; see `dovetail submit --help`")
			}
			if err := f.checkResources(cmd.Flags().Changed); err != nil {
				return err
			}
			return f.submit(cmd.Context(), args)
		},
	}
	cmd.Flags().SetInterspersed(false)
	f.register(cmd)
	return cmd
}

func (f *serveFlags) submit(ctx context.Context, args []string) error {
	if _, err := os.Stat(args[0]); err != nil {
		return err
	}
	python, err := findPython()
	if err != nil {
		return err
	}
	f.python = python
	run := f.newRun("submit " + args[0])
	token := rand.Text()
	recorder := newRecorder(run)
	queries := newHistory(run, recorder)
	err = f.withServer(ctx, token, queries, func(ctx context.Context, at endpoint) error {
		job := exec.CommandContext(ctx, python, append([]string{"--"}, args...)...)
		job.Env = append(os.Environ(), "SPARK_REMOTE="+at.url(""), tokenVariable+"="+token)
		return runJob(job)
	})
	recorder.save()
	if whole := queries.whole(); len(whole.Queries) > 0 {
		// The status is the job's, whatever becomes of this.
		_ = printer.Text(os.Stderr, []*doctor.Report{doctor.Diagnose(whole)}, nil)
	}
	return err
}

func findPython() (string, error) {
	if name := os.Getenv("PYSPARK_PYTHON"); name != "" {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", fmt.Errorf("PYSPARK_PYTHON: %w", err)
		}
		return path, nil
	}
	for _, name := range []string{"python3", "python"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("neither python3 nor python is on the PATH; " +
		"set PYSPARK_PYTHON to a Python that has pyspark[connect]")
}

// runJob runs Python to its end, and passes signals on to it.
func runJob(job *exec.Cmd) error {
	site, err := os.MkdirTemp("", "dovetail-submit-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(site) }()
	if err := writeModules(site); err != nil {
		return err
	}
	path := site
	if users := os.Getenv("PYTHONPATH"); users != "" {
		path += string(os.PathListSeparator) + users
	}
	job.Env = append(job.Env, "PYTHONPATH="+path)
	job.Stdin = os.Stdin
	job.Stdout = os.Stdout
	job.Stderr = os.Stderr

	signals := make(chan os.Signal, 8)
	signal.Notify(signals, append(stopSignals(), syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2)...)
	defer signal.Stop(signals)
	if err := job.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- job.Wait() }()
	for {
		select {
		case s := <-signals:
			// A terminal sends the signals of its keys to the job itself.
			isFromKey := s == os.Interrupt || s == syscall.SIGQUIT
			if !isFromKey || !isInForeground() {
				_ = job.Process.Signal(s) // It may have just ended.
			}
		case err := <-ended:
			return statusOfJob(err)
		}
	}
}

// writeModules puts the Python modules in a folder. The one named sitecustomize imports the others.
func writeModules(dir string) error {
	if err := os.CopyFS(dir, pythonModules); err != nil {
		return err
	}
	return os.Rename(filepath.Join(dir, "submit_site.py"), filepath.Join(dir, "sitecustomize.py"))
}

func statusOfJob(err error) error {
	failed, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return err
	}
	if status := failed.Sys().(syscall.WaitStatus); status.Signaled() {
		return exited(signalled(status.Signal()).status())
	}
	return exited(failed.ExitCode())
}

func isInForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}
