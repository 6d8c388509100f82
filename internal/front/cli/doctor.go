package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/doctor/printer"
	"github.com/dovetail/dovetail/internal/doctor/rehearsal"
	"github.com/dovetail/dovetail/internal/doctor/web"
	"github.com/dovetail/dovetail/internal/engine"
)

type doctorFlags struct {
	sqlFlags
	dataFlags
	compare string
	failOn  []string
	list    bool
}

type reportWriter func(io.Writer, []*doctor.Report, *doctor.Comparison) error

func reportWriters() map[string]reportWriter {
	return map[string]reportWriter{"text": printer.Text, "json": printer.JSON, "html": web.WriteFile}
}

func doctorCommand() *cobra.Command {
	var f doctorFlags
	cmd := &cobra.Command{
		Use:   "doctor [LOG... | -e SQL | -f FILE]",
		Short: "Name the cause of a slow join, in Spark's event logs or in a run of dovetail, and give a fix",
		Long: "Diagnose the joins of Spark event logs, of SQL that is run here, " +
			"or of dovetail's last run that had a join.\n" +
			"A LOG is a file, a folder, a zip or an s3:// path. @2 is the run before the last, and --list shows all.\n" +
			"The doctor never changes a table or a path: what a statement writes goes to scratch space, or nowhere.",
		Example: "  dovetail doctor /var/log/spark/app-1234.zstd\n" +
			"  dovetail doctor -f job.sql --table o=orders/ --fail-on skew,row-explosion\n" +
			"  dovetail doctor --compare @2",
		RunE: func(cmd *cobra.Command, sources []string) error {
			if err := f.check(sources, cmd.Flags().Changed); err != nil {
				return err
			}
			return untilSignal(cmd.Context(), stopSignals(), func(ctx context.Context) error { return f.run(ctx, sources) })
		},
	}
	formats := slices.Sorted(maps.Keys(reportWriters()))
	flags := cmd.Flags()
	flags.StringVar(&f.format, "format", "text", "write the report in this `FORMAT`: "+strings.Join(formats, ", "))
	flags.StringVar(&f.compare, "compare", "", "set an earlier log or run, `OTHER`, beside this one, join by join")
	flags.StringSliceVar(&f.failOn, "fail-on", nil,
		fmt.Sprintf("exit with status %d if a finding has one of these `CAUSES`, separated by commas", foundStatus))
	flags.BoolVar(&f.list, "list", false, "list the stored runs")
	f.registerData(cmd)
	f.register(cmd, formats)
	completeCauses := cobra.FixedCompletions(causeNames(), cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("fail-on", completeCauses))
	return cmd
}

func causeNames() (names []string) {
	for _, cause := range doctor.Causes() {
		names = append(names, string(cause))
	}
	return names
}

func (f *doctorFlags) check(sources []string, given func(flag string) bool) error {
	for i, cause := range f.failOn {
		f.failOn[i] = strings.TrimSpace(cause)
		if !slices.Contains(causeNames(), f.failOn[i]) {
			return fmt.Errorf("--fail-on: %q is not a cause; they are %s", cause, strings.Join(causeNames(), ", "))
		}
	}
	hasReportFlag := slices.ContainsFunc([]string{"format", "compare", "fail-on"}, given)
	switch {
	case given("fail-on") && len(f.failOn) == 0:
		return errors.New("--fail-on needs a cause")
	case given("compare") && f.compare == "":
		return errors.New("--compare needs a log, or a stored run such as @2")
	case f.hasScript() && len(sources) > 0:
		return errors.New("give logs or SQL, not both; --compare sets a log beside a run")
	case !f.hasScript() && given("output"):
		return errors.New("--output goes with -e or -f; to save a report, redirect standard output")
	case f.list && (f.hasScript() || len(sources) > 0 || hasReportFlag):
		return errors.New("--list goes alone")
	}
	return cmp.Or(f.checkData(), f.sqlFlags.check(given, slices.Sorted(maps.Keys(reportWriters()))))
}

func (f *doctorFlags) run(ctx context.Context, sources []string) error {
	if f.list {
		return listRuns()
	}
	return f.withEngineSession(ctx, func(session *engine.Session, script *rehearsal.Rehearsal) error {
		var other, reports []*doctor.Report
		var err error
		if f.compare != "" { // First, as a new run would change what @1 means.
			if other, err = diagnoseSources(ctx, session, f.compare); err != nil {
				return err
			}
			if err := requireOne(other, f.compare); err != nil {
				return err
			}
		}
		if reports, err = f.diagnose(ctx, session, script, sources); err != nil {
			return err
		}
		var comparison *doctor.Comparison
		if other != nil {
			if err := requireOne(reports, strings.Join(sources, " ")); err != nil {
				return err
			}
			comparison = doctor.Compare(other[0], reports[0])
		}
		if err := reportWriters()[f.format](interruptibleWriter{ctx, os.Stdout}, reports, comparison); err != nil {
			return err
		}
		return f.verdict(reports)
	})
}

func (f *doctorFlags) diagnose(
	ctx context.Context, session *engine.Session, script *rehearsal.Rehearsal, sources []string,
) ([]*doctor.Report, error) {
	if f.hasScript() {
		report, err := f.diagnoseScript(ctx, script)
		return []*doctor.Report{report}, err
	}
	if len(sources) == 0 {
		sources = []string{"@1"}
	}
	reports, err := diagnoseSources(ctx, session, sources...)
	if err != nil {
		return nil, err
	}
	return reports, f.examineRecords(ctx, session, reports)
}

func requireOne(reports []*doctor.Report, source string) error {
	if len(reports) != 1 {
		return fmt.Errorf("--compare takes one application on each side, and %s has %d", source, len(reports))
	}
	return nil
}

// withEngineSession gives work a configured session which, if there is SQL to run, is that of a rehearsal.
func (f *doctorFlags) withEngineSession(
	ctx context.Context, work func(*engine.Session, *rehearsal.Rehearsal) error,
) (err error) {
	e, err := f.newEngine()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	session := e.NewSession()
	var script *rehearsal.Rehearsal
	if f.hasScript() {
		script, err = rehearsal.New(e)
		if err != nil {
			return err
		}
		session = script.Session
	}
	defer session.Close()
	// A setting that only running a query would refuse must not stop the reading of a log.
	var defaults []startSetting
	if f.hasScript() || len(f.tables) > 0 {
		if defaults, err = sparkDefaults(ctx, ""); err != nil {
			return err
		}
	}
	if err := f.configure(ctx, defaults, configurable{session.Configure, session.AddTable}); err != nil {
		return err
	}
	return work(session, script)
}

// foundStatus tells a finding from a failure to look for one.
const foundStatus = 2

// foundCauses is the error that lists the causes that --fail-on matched.
type foundCauses []string

func (f foundCauses) Error() string { return "found " + strings.Join(f, ", ") }

func (f *doctorFlags) verdict(reports []*doctor.Report) error {
	var matched foundCauses
	for _, report := range reports {
		for _, q := range report.Queries {
			for _, finding := range q.Findings {
				cause := string(finding.Cause)
				if slices.Contains(f.failOn, cause) && !slices.Contains(matched, cause) {
					matched = append(matched, cause)
				}
			}
		}
	}
	if matched == nil {
		return nil
	}
	return matched
}
