package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/doctor/examine"
	"github.com/dovetail/dovetail/internal/engine"
)

// dataFlags are those that have the doctor look at the tables.
type dataFlags struct{ verify, dryRun bool }

func (f *doctorFlags) registerData(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.verify, "verify", false, "run the query again with each fix that keeps its rows, and compare")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false,
		"count the keys of each join, and the rows that it would give, without running it")
}

func (f *doctorFlags) checkData() error {
	switch {
	case (f.verify || f.dryRun) && !f.hasScript():
		return errors.New("--verify and --dry-run need SQL, from -e or -f; " +
			"to count the keys of a log, give its tables with --table")
	case f.verify && f.dryRun:
		return errors.New("--verify runs the query, and --dry-run does not; give one of them")
	case f.dryRun && f.output != "":
		return errors.New("--dry-run gives no rows for --output")
	}
	return nil
}

// examineRecords counts the keys of recorded joins, if --table gives tables for them.
func (f *doctorFlags) examineRecords(ctx context.Context, session *engine.Session, reports []*doctor.Report) error {
	if len(f.tables) == 0 {
		return nil
	}
	var tables []examine.Table
	for _, table := range f.tables {
		name, path, _ := strings.Cut(table, "=")
		tables = append(tables, examine.Table{Name: name, Path: path})
	}
	for _, report := range reports {
		if err := examine.Log(ctx, session, report, tables); err != nil {
			return err
		}
	}
	return nil
}
