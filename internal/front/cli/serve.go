package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/dovetail/dovetail/internal/doctor/web"
	"github.com/dovetail/dovetail/internal/front/connect"
)

const tokenVariable = "SPARK_CONNECT_AUTHENTICATE_TOKEN"

type serveFlags struct {
	sqlFlags
	listen    string
	cert, key string
	uiPort    uint16
	python    string // the job's, under submit
}

func serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a Spark Connect server, for PySpark",
		Long: "Serve Spark Connect until Ctrl-C, and print the line that points PySpark at it.\n" +
			"Clients need the token, which is made at the start unless " + tokenVariable + " is set.",
		Example: "  dovetail serve --memory 4GB",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.checkResources(cmd.Flags().Changed); err != nil {
				return err
			}
			return untilSignal(cmd.Context(), stopSignals(), f.serve)
		},
	}
	cmd.Flags().StringVar(&f.listen, "listen", "127.0.0.1:15002",
		"listen on `HOST:PORT`; any host but localhost needs TLS")
	cmd.Flags().StringVar(&f.cert, "tls-cert", "", "serve TLS with the certificate chain in this PEM `FILE`")
	cmd.Flags().StringVar(&f.key, "tls-key", "", "the certificate's private key, a PEM `FILE`")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	f.register(cmd)
	return cmd
}

// register adds the flags that serve and submit share.
func (f *serveFlags) register(cmd *cobra.Command) {
	f.registerResources(cmd)
	cmd.Flags().Uint16Var(&f.uiPort, "ui-port", 0, "serve the pages on this `PORT` of 127.0.0.1; by default a free one")
}

func (f *serveFlags) serve(ctx context.Context) error {
	given := os.Getenv(tokenVariable)
	token := cmp.Or(given, rand.Text())
	queries := newHistory(f.newRun("serve"), runRecorder{})
	return f.withServer(ctx, token, queries, func(ctx context.Context, at endpoint) error {
		if given != "" {
			token = "" // It is the user's, and output often goes to a log.
		}
		if _, err := fmt.Printf("export SPARK_REMOTE='%s'\n", at.url(token)); err != nil {
			return err
		}
		if given != "" {
			note("Clients need the same %s.", tokenVariable)
		}
		note("Paste that line where the job runs. Ctrl-C stops the server.")
		<-ctx.Done()
		return nil
	})
}

// withServer serves Spark Connect and the pages while work runs. If a listener fails, work's context ends.
func (f *serveFlags) withServer(
	ctx context.Context, token string, queries *history, work func(context.Context, endpoint) error,
) (err error) {
	options := connect.Options{Token: token, Observer: queries.observer}
	if f.cert != "" {
		pair, err := tls.LoadX509KeyPair(f.cert, f.key)
		if err != nil {
			return fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		options.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	}
	at, err := listen(ctx, f.listen, options.TLS)
	if err != nil {
		return err
	}
	defer at.close()
	e, err := f.newEngine()
	if err != nil {
		return err
	}
	defer func() {
		if leak := e.Close(); leak != nil {
			err = errors.Join(err, leak)
		}
	}()
	options.Template = e.NewSession()
	defaults, err := sparkDefaults(ctx, f.python)
	if err != nil {
		return err
	}
	template := configurable{options.Template.Configure, options.Template.AddTable}
	if err := f.configure(ctx, defaults, template); err != nil {
		return err
	}
	server, err := connect.New(e, options)
	if err != nil {
		return err
	}
	defer server.Close()
	pages, err := servePages(ctx, f.uiPort, queries)
	if err != nil {
		return err
	}
	defer func() { _ = pages.Close() }()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	failed := make(chan error, len(at.listeners))
	for _, listener := range at.listeners {
		go func() {
			failed <- server.Serve(listener)
			cancel()
		}()
	}
	err = work(ctx, at)
	if len(failed) > 0 {
		return <-failed
	}
	return err
}

// servePages serves them on loopback whatever --listen says, under a token that runs no queries.
func servePages(ctx context.Context, port uint16, source web.Source) (*http.Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
	if err != nil {
		return nil, fmt.Errorf("--ui-port: %w", err)
	}
	handler := &web.Handler{Source: source, Token: rand.Text(), Live: true}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // Queries go on without their pages.
	note("Queries and findings: http://%s%s", listener.Addr(), handler.Path())
	return server, nil
}
