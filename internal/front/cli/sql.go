package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/dovetail/dovetail"
	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/render"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// maxScriptBytes stops a data file or an endless pipe from being read as SQL.
const maxScriptBytes = 64 << 20

type sqlFlags struct {
	texts, files  []string // at most one between them
	tables, confs []string
	memory        string
	format        string
	options       dovetail.Options
	output        string
	overwrite     bool
}

func sqlCommand() *cobra.Command {
	var f sqlFlags
	cmd := &cobra.Command{
		Use:   "sql [-e SQL | -f FILE]",
		Short: "Run SQL from an argument, a file, standard input or a shell",
		Long: "Run Spark SQL statements, separated by semicolons. With neither -e nor -f they come from\n" +
			"standard input or, on a terminal, from a shell with history and completion.",
		Example: "  dovetail sql --table o=orders/ --table p=payments/ " +
			"-e 'SELECT count(*) FROM o JOIN p USING (order_id)'\n" +
			"  dovetail sql -f job.sql --memory 512MB --output result/",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q; give SQL with -e, or a script with -f", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.check(cmd.Flags().Changed, render.Formats()); err != nil {
				return err
			}
			return f.run(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&f.format, "format", string(render.Table),
		"print rows in this `FORMAT`: "+strings.Join(render.Formats(), ", "))
	f.register(cmd, render.Formats())
	return cmd
}

// register adds the flags that sql and doctor share. Each has a --format of its own, with the given values.
func (f *sqlFlags) register(cmd *cobra.Command, formats []string) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&f.texts, "execute", "e", nil, "run this `SQL`")
	flags.StringArrayVarP(&f.files, "file", "f", nil, "run the SQL in `FILE`")
	f.registerResources(cmd)
	flags.StringVar(&f.output, "output", "", "write the last query's result as `DIR`/*.parquet")
	flags.BoolVar(&f.overwrite, "overwrite", false, "let --output replace a folder of data files")
	cobra.CheckErr(errors.Join(
		cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)),
		cmd.MarkFlagDirname("output"),
	))
}

// registerResources adds the flags of every command that runs queries.
func (f *sqlFlags) registerResources(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.tables, "table", nil,
		"make a Parquet, CSV or JSON file, folder or glob a view, as `NAME=PATH` (repeatable)")
	flags.StringArrayVar(&f.confs, "conf", nil, "change a setting, as `KEY=VALUE` (repeatable)")
	flags.StringVar(&f.memory, "memory", "",
		"the memory budget, a `SIZE` such as 512MB (default: a share of the machine's)")
	flags.IntVar(&f.options.Threads, "threads", 0, "use `N` threads (default: one for each core)")
	flags.StringVar(&f.options.Warehouse, "warehouse", "",
		"keep saved tables in `DIR` (default: spark.sql.warehouse.dir, or ./dovetail-warehouse)")
	flags.StringVar(&f.options.Scratch, "scratch", "",
		"keep temporary files in `DIR`; with --master, a folder that executors share, or an s3:// prefix")
	flags.StringVar(&f.options.Master, "master", "", "run large stages on the Spark cluster at `URL`, sc://HOST:PORT")
	flags.StringVar(&f.options.Worker, "worker", "",
		"the dovetail `PROGRAM` for executors of another architecture (default: this one)")
	cobra.CheckErr(errors.Join(cmd.MarkFlagDirname("warehouse"), cmd.MarkFlagDirname("scratch")))
}

// hasScript reports whether -e or -f was given.
func (f *sqlFlags) hasScript() bool { return len(f.texts)+len(f.files) > 0 }

func (f *sqlFlags) interactive() bool { return !f.hasScript() && isTerminal(os.Stdin) }

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// checkResources also fills in the memory budget.
func (f *sqlFlags) checkResources(given func(flag string) bool) (err error) {
	if given("memory") {
		if f.options.Memory, err = memory.ParseSize(f.memory); err != nil {
			return fmt.Errorf("--memory: %w", err)
		}
	}
	switch {
	case given("memory") && f.options.Memory <= 0:
		return errors.New("--memory must be positive")
	case given("threads") && f.options.Threads <= 0:
		return errors.New("--threads must be positive")
	}
	return nil
}

// check refuses flags that cannot work before any work is done.
func (f *sqlFlags) check(given func(flag string) bool, formats []string) error {
	if err := f.checkResources(given); err != nil {
		return err
	}
	switch {
	case len(f.texts)+len(f.files) > 1:
		return errors.New("give one -e or one -f; semicolons separate statements")
	case !slices.Contains(formats, f.format):
		return fmt.Errorf("--format must be one of %s, not %q", strings.Join(formats, ", "), f.format)
	case f.output == "" && (given("output") || f.overwrite):
		return errors.New("name the folder to write with --output DIR")
	case f.output != "" && f.interactive():
		return errors.New("--output needs a query from -e, -f or a pipe")
	}
	if _, err := os.Lstat(f.output); err == nil && !f.overwrite {
		return sqlerr.PathAlreadyExists.New("%s already exists; add --overwrite to replace it", f.output)
	}
	return nil
}

// run opens a session, and runs the script or the shell in it.
func (f *sqlFlags) run(ctx context.Context) error {
	signals := stopSignals()
	if f.interactive() {
		signals = endSignals() // In the shell, Ctrl-C cancels only a statement.
	}
	defaults, err := sparkDefaults(ctx, "")
	if err != nil {
		return err
	}
	return withSession(ctx, signals, f.options, func(ctx context.Context, session *dovetail.Session) error {
		if err := f.configure(ctx, defaults, configurable{session.Set, session.AddTable}); err != nil {
			return err
		}
		r := runner{session: session, format: render.Format(f.format)}
		recorder := newRecorder(f.newRun("sql"))
		session.Observe(recorder.observe)
		defer recorder.save()
		if f.interactive() {
			return r.shell(ctx, recorder)
		}
		script, err := interruptible(ctx, f.readScript)
		if err != nil {
			return err
		}
		if f.output != "" {
			return r.writeScript(ctx, script, f.output, dovetail.WriteOptions{Overwrite: f.overwrite})
		}
		return r.printScript(ctx, script)
	})
}

// readScript returns the SQL of -e, of -f, or else of standard input.
func (f *sqlFlags) readScript() (string, error) {
	if len(f.texts) > 0 {
		return f.texts[0], nil
	}
	source := os.Stdin
	if len(f.files) > 0 {
		file, err := os.Open(f.files[0])
		if err != nil {
			return "", err
		}
		defer func() { _ = file.Close() }()
		source = file
	}
	script, err := io.ReadAll(io.LimitReader(source, maxScriptBytes+1))
	if len(script) > maxScriptBytes {
		return "", fmt.Errorf("%s is longer than a script may be (%s)", source.Name(), memory.FormatSize(maxScriptBytes))
	}
	return string(script), err
}
