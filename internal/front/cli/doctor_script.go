package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/dovetail/dovetail"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/doctor/examine"
	"github.com/dovetail/dovetail/internal/doctor/rehearsal"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// diagnoseScript rehearses the statements, and diagnoses their queries.
// A query that fails as it runs ends the script, and is diagnosed. Any other error leaves nothing to diagnose.
func (f *doctorFlags) diagnoseScript(ctx context.Context, r *rehearsal.Rehearsal) (*doctor.Report, error) {
	script, err := interruptible(ctx, f.readScript)
	if err != nil {
		return nil, err
	}
	statements := syntax.Split(strings.TrimPrefix(script, "\uFEFF"))
	outputIndex := -1
	if f.output != "" {
		if outputIndex, err = lastQuery(dovetail.Split(script)); err != nil {
			return nil, err
		}
	}
	run := f.newRun("doctor")
	recorder := newRecorder(run)
	defer recorder.save()
	r.DryRun = f.dryRun
	r.Session.KeepQueries()
	for i, statement := range statements {
		isOutput := i == outputIndex
		rest := ""
		if i+1 < len(statements) && !isOutput { // The output is written last, so nothing reads it.
			rest = statement.Text[statements[i+1].Start:]
		}
		profiles, err := f.rehearse(ctx, r, statement, rest, isOutput)
		for _, p := range profiles {
			recorder.observe(p)
			run.Elapsed += p.Elapsed
		}
		hasFailed := slices.ContainsFunc(profiles, func(p *profile.Profile) bool { return p.State == profile.Failed })
		if err != nil && (!hasFailed || ctx.Err() != nil) {
			return nil, err
		}
		run.Queries = append(run.Queries, profiles...)
		if hasFailed {
			note("warning: the script stopped at a query that failed: %v", err)
			break
		}
	}
	report := doctor.Diagnose(&run)
	return report, examine.Run(ctx, r.Session, report, f.verify)
}

// rehearse runs a statement without printing its rows, and returns the profiles of its queries.
func (f *doctorFlags) rehearse(
	ctx context.Context, r *rehearsal.Rehearsal, statement sqlerr.Span, rest string, isOutput bool,
) (profiles []*profile.Profile, err error) {
	session := r.Session
	session.Observe(func(p *profile.Profile) {
		if p.State != profile.Unfinished {
			profiles = append(profiles, p)
		}
	})
	defer session.Observe(nil)
	stopProgress := showProgress(session.Progress)
	query, err := r.Prepare(ctx, statement, rest)
	stopProgress()
	if err != nil {
		return profiles, err
	}
	stopProgress = showProgress(query.Progress)
	defer stopProgress()
	if isOutput {
		_, err = query.Write(ctx, f.output, f.overwrite)
	} else {
		err = query.Discard(ctx)
	}
	return profiles, err
}
