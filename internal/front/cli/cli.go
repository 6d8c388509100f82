// Package cli is the dovetail command. Each subcommand has a file of its name.
//
// A query given to `dovetail sql` goes this way, on the public Go API:
//
//  1. Main (cli.go) parses the command line, and calls sqlFlags.run (sql.go).
//  2. withSession (session.go) opens a dovetail.Session, and sqlFlags.configure gives it Spark's
//     defaults, each --conf and each --table.
//  3. runner.printScript (runner.go) splits the script into statements. On a terminal, runner.shell
//     (shell.go) reads them from the user instead.
//  4. runner.execute gives a statement to dovetail.Session.Execute, and package engine plans it.
//  5. runner.printResult ranges over dovetail.Result.Batches, which runs the query, and a printer of
//     package render writes the rows. With --output, runner.writeScript writes them to files instead.
//
// The commands doctor, ui, serve and submit need more than the public API has, and open the engine
// themselves. The hidden command worker runs one task of a cluster's stage.
//
// Rows go to standard output and everything else to standard error. The exit status is 0, 1 after
// an error, 2 if the doctor finds what --fail-on names, or 128 plus the signal's number after a signal
// or a closed pipe. Whichever way a command ends, it first closes its session, which removes temporary files.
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
	if causes, ok := errors.AsType[foundCauses](err); ok {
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
		Use:   "dovetail",
		Short: "Spark SQL joins on one machine: Spark's answer, fast, within a memory budget",
		Example: "  dovetail demo\n" +
			"  dovetail sql --table a=a.parquet --table b=b/ -e 'SELECT * FROM a JOIN b USING (id)'",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("dovetail {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		demoCommand(), sqlCommand(), serveCommand(), submitCommand(),
		doctorCommand(), uiCommand(), workerCommand(), versionCommand(),
	)
	return root
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Println("dovetail", version())
			return err
		},
	}
}

func version() string {
	module := "(unknown)"
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main.Version
	}
	return fmt.Sprintf("%s %s %s/%s", module, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
