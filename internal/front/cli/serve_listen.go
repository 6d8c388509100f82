package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// An endpoint is where the server listens, and what clients call it.
type endpoint struct {
	listeners []net.Listener
	host      string
	port      int
	hasTLS    bool
}

func listen(ctx context.Context, address string, config *tls.Config) (at endpoint, err error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return at, fmt.Errorf("--listen takes HOST:PORT: %w", err)
	}
	hosts := []string{host}
	// PySpark sends a token without TLS only to the name localhost. That has two addresses, and whoever held
	// the other one would be sent the token.
	at.host = "localhost"
	at.hasTLS = config != nil
	switch {
	case host == "127.0.0.1" || host == "localhost":
		hosts = []string{"127.0.0.1", "::1"}
	case host == "::1":
		hosts = []string{"::1", "127.0.0.1"}
	case config == nil:
		return at, fmt.Errorf("--listen %s is not localhost, so it needs --tls-cert and --tls-key", address)
	default:
		at.host = publicName(host, config)
	}
	for i, host := range hosts {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, port))
		if err != nil {
			if i > 0 && !errors.Is(err, syscall.EADDRINUSE) {
				continue // The machine may lack the other loopback address.
			}
			at.close()
			return at, fmt.Errorf("%w; --listen names another address", err)
		}
		at.listeners = append(at.listeners, listener)
		at.port = listener.Addr().(*net.TCPAddr).Port
		port = strconv.Itoa(at.port) // If any free port was asked for, the other address needs the same one.
	}
	return at, nil
}

// publicName returns a name that the certificate is good for, if the host does not say which.
func publicName(host string, config *tls.Config) string {
	if host != "" && !net.ParseIP(host).IsUnspecified() {
		return host
	}
	for _, name := range config.Certificates[0].Leaf.DNSNames {
		if !strings.ContainsAny(name, "*'") {
			return name
		}
	}
	name, _ := os.Hostname()
	return name
}

// url returns the connection string, with the token unless that is empty.
func (at endpoint) url(token string) string {
	url := "sc://" + net.JoinHostPort(at.host, strconv.Itoa(at.port)) + "/"
	if at.hasTLS {
		url += ";use_ssl=true"
	}
	if token != "" {
		url += ";token=" + token
	}
	return url
}

func (at endpoint) close() {
	for _, listener := range at.listeners {
		_ = listener.Close() // The server may have closed it.
	}
}
