package sparkconnect

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

const (
	defaultPort   = "15002"
	tokenVariable = "SPARK_CONNECT_AUTHENTICATE_TOKEN"
	// maxMessageBytes is PySpark's limit.
	maxMessageBytes = 128 << 20
	// pingAfter is the silence after which a connection is tested. Java's gRPC hangs up on a client that pings sooner.
	pingAfter = 5 * time.Minute
)

// An address is Spark's connection string, sc://HOST[:PORT][/;NAME=VALUE...], taken apart.
type address struct {
	endpoint        string
	useTLS          bool
	user, userAgent string
	headers         map[string]string
}

// parseAddress never quotes the text, which may hold a token.
func parseAddress(text string) (a address, err error) {
	invalid := func(why string) error {
		return sqlerr.InvalidConnectURL.New("the master must be sc://HOST:PORT, perhaps with /;NAME=VALUE after it: %s", why)
	}
	place, parameters, _ := strings.Cut(text, ";")
	u, err := url.Parse(place)
	switch {
	case !strings.HasPrefix(text, "sc://"):
		return a, invalid("name the cluster's Spark Connect server, not its own master")
	case err != nil || u.Hostname() == "" || u.User != nil || u.RawQuery != "" || strings.Trim(u.Path, "/") != "":
		return a, invalid("this has no host, or more than a host and a port")
	}
	values := map[string]string{}
	for parameter := range strings.FieldsFuncSeq(parameters, func(r rune) bool { return r == ';' }) {
		name, value, ok := strings.Cut(parameter, "=")
		if values[strings.ToLower(name)], err = url.PathUnescape(value); !ok || err != nil {
			return a, invalid("a parameter is not NAME=VALUE")
		}
	}
	take := func(name string) string {
		defer delete(values, name)
		return values[name]
	}
	if take("session_id") != "" {
		return a, invalid("dovetail starts a session of its own, so leave out session_id")
	}
	ssl, token := strings.ToLower(take("use_ssl")), cmp.Or(take("token"), os.Getenv(tokenVariable))
	if ssl != "" && ssl != "true" && ssl != "false" {
		return a, invalid("use_ssl is true or false")
	}
	a = address{
		endpoint: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort)),
		useTLS:   ssl == "true" || token != "" && u.Hostname() != "localhost", // As in PySpark.
		user:     take("user_id"), userAgent: cmp.Or(take("user_agent"), "dovetail"), headers: values,
	}
	if token != "" {
		a.headers["authorization"] = "Bearer " + token
	}
	return a, nil
}

func (a address) String() string { return fmt.Sprint("sc://", a.endpoint) }

func (a address) dial() (*grpc.ClientConn, error) {
	transport := insecure.NewCredentials()
	if a.useTLS {
		transport = credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12})
	}
	return grpc.NewClient("passthrough:///"+a.endpoint, grpc.WithTransportCredentials(transport), grpc.WithPerRPCCredentials(a),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingAfter}), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageBytes)))
}

// GetRequestMetadata implements credentials.PerRPCCredentials.
func (a address) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return a.headers, nil
}

// RequireTransportSecurity implements credentials.PerRPCCredentials.
func (a address) RequireTransportSecurity() bool { return a.useTLS }
