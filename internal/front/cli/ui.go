package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/doctor/rehearsal"
	"github.com/dovetail/dovetail/internal/doctor/runstore"
	"github.com/dovetail/dovetail/internal/doctor/web"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/profile"
)

type uiFlags struct {
	doctorFlags
	port uint16
}

func uiCommand() *cobra.Command {
	var f uiFlags
	cmd := &cobra.Command{
		Use:   "ui [LOG...]",
		Short: "Show the doctor's findings, plans and stages in a browser",
		Long: "Serve pages on Spark event logs or, with no LOG, on dovetail's stored runs, until Ctrl-C.\n" +
			"Only this machine can connect, and only with the link that is printed.",
		Example: "  dovetail ui\n  dovetail ui /var/log/spark/",
		RunE: func(cmd *cobra.Command, sources []string) error {
			return untilSignal(cmd.Context(), stopSignals(), func(ctx context.Context) error { return f.serve(ctx, sources) })
		},
	}
	cmd.Flags().Uint16Var(&f.port, "port", 0, "listen on this `PORT` of 127.0.0.1; by default a free one")
	cmd.Flags().StringArrayVar(&f.confs, "conf", nil, "change a setting, as `KEY=VALUE`, such as those of S3 (repeatable)")
	return cmd
}

// serve ends without an error when it is stopped, as that is how a server ends.
func (f *uiFlags) serve(ctx context.Context, sources []string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(f.port))))
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	source, err := f.source(ctx, sources)
	if err != nil {
		return err
	}
	handler := &web.Handler{Source: source, Token: rand.Text()}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	cancelClose := context.AfterFunc(ctx, func() { _ = server.Close() })
	defer cancelClose()
	if _, err := fmt.Printf("http://%s%s\n", listener.Addr(), handler.Path()); err != nil {
		return err
	}
	note("Open that link in a browser. Ctrl-C stops the server.")
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (f *uiFlags) source(ctx context.Context, sources []string) (web.Source, error) {
	if len(sources) == 0 {
		store, err := runstore.Default()
		return &storedReports{store: store}, err
	}
	var reports web.Fixed
	err := f.withEngineSession(ctx, func(session *engine.Session, _ *rehearsal.Rehearsal) (err error) {
		reports, err = diagnoseSources(ctx, session, sources...)
		return err
	})
	return reports, err
}

// storedReports follows the store, and diagnoses a run again only if its file has changed.
type storedReports struct {
	store runstore.Store
	lock  sync.Mutex
	known map[runstore.Entry]*doctor.Report
}

func (s *storedReports) Reports(context.Context) (reports []*doctor.Report, err error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	entries, err := s.store.List()
	known := map[runstore.Entry]*doctor.Report{}
	for _, entry := range entries {
		report := s.known[entry]
		if report == nil {
			run, err := runstore.Read(entry.Path)
			if errors.Is(err, fs.ErrNotExist) { // A newer run has just pushed it out.
				continue
			}
			if err != nil {
				run = &profile.Application{ID: entry.ID, Engine: profile.Dovetail, Elapsed: -1, Damage: err.Error()}
			}
			report = doctor.Diagnose(run)
		}
		known[entry] = report
		reports = append(reports, report)
	}
	s.known = known
	return reports, err
}
