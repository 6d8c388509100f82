// Package cli is the dovetail command, built on the public Go API.
//
// Rows go to standard output and everything else to standard error. The exit status is 0, 1 after
// an error, 2 if the doctor finds what --fail-on names, or 128 plus the signal's number after a signal or a closed pipe. Whichever way a command
// ends, it first closes its session, which removes temporary files.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/dovetail/dovetail/internal/base/render"
)

// Main runs the command line, and returns the exit status.
func Main(args []string) int {
	signal.Ignore(syscall.SIGPIPE) // A write to a closed pipe then fails, instead of ending the process.
	root := rootCommand()
	root.SetArgs(args)
	err := root.ExecuteContext(context.Background())
	if err == nil {
		return 0
	}
	if errors.Is(err, syscall.EPIPE) {
		return signalled(syscall.SIGPIPE).status()
	}
	if causes, ok := errors.AsType[found](err); ok {
		note("%v", causes)
		return foundStatus
	}
	if status, ok := err.(exited); ok { //nolint:errorlint // If the server failed too, that is reported.
		return int(status)
	}
	report(err)
	if s, ok := errors.AsType[signalled](err); ok {
		return s.status()
	}
	return 1
}

func report(err error) {
	if s, ok := errors.AsType[signalled](err); ok {
		note("%v", s)
		return
	}
	note("error: %v", err)
}

// note prints a line for the user on standard error. Messages quote data, so they are escaped.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, render.Plain(fmt.Sprintf(format, args...)))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "dovetail",
		Short:         "Spark SQL joins on one machine: Spark's answer, fast, within a memory budget",
		Example:       "  dovetail demo\n  dovetail sql --table a=a.parquet --table b=b/ -e 'SELECT * FROM a JOIN b USING (id)'",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("dovetail {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(demoCommand(), sqlCommand(), serveCommand(), submitCommand(), doctorCommand(), uiCommand(), workerCommand(), &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Println("dovetail", root.Version)
			return err
		},
	})
	return root
}

func version() string {
	module := "(unknown)"
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main.Version
	}
	return fmt.Sprintf("%s %s %s/%s", module, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
