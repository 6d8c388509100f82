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
	endpoint  string
	useTLS    bool
	user      string
	userAgent string
	headers   map[string]string
}

// invalidAddress never quotes the text, which may hold a token.
func invalidAddress(why string) error {
	return sqlerr.InvalidConnectURL.New("the master must be sc://HOST:PORT, perhaps with /;NAME=VALUE after it: %s", why)
}

func parseAddress(text string) (address, error) {
	if !strings.HasPrefix(text, "sc://") {
		return address{}, invalidAddress("name the cluster's Spark Connect server, not its own master")
	}
	server, parameters, _ := strings.Cut(text, ";")
	u, err := url.Parse(server)
	if err != nil || u.Hostname() == "" || u.User != nil || u.RawQuery != "" || strings.Trim(u.Path, "/") != "" {
		return address{}, invalidAddress("this has no host, or more than a host and a port")
	}
	values, err := parseParameters(parameters)
	if err != nil {
		return address{}, err
	}
	if values["session_id"] != "" {
		return address{}, invalidAddress("dovetail starts a session of its own, so leave out session_id")
	}
	ssl := strings.ToLower(values["use_ssl"])
	if ssl != "" && ssl != "true" && ssl != "false" {
		return address{}, invalidAddress("use_ssl is true or false")
	}
	token := cmp.Or(values["token"], os.Getenv(tokenVariable))
	a := address{
		endpoint:  net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort)),
		useTLS:    ssl == "true" || token != "" && u.Hostname() != "localhost", // As in PySpark.
		user:      values["user_id"],
		userAgent: cmp.Or(values["user_agent"], "dovetail"),
		headers:   values,
	}
	// Any other parameter goes to the server as a header.
	for _, own := range []string{"session_id", "use_ssl", "token", "user_id", "user_agent"} {
		delete(a.headers, own)
	}
	if token != "" {
		a.headers["authorization"] = "Bearer " + token
	}
	return a, nil
}

// parseParameters reads NAME=VALUE;..., with the names in lower case.
func parseParameters(text string) (map[string]string, error) {
	values := map[string]string{}
	for parameter := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' }) {
		name, escaped, hasValue := strings.Cut(parameter, "=")
		value, err := url.PathUnescape(escaped)
		if !hasValue || err != nil {
			return nil, invalidAddress("a parameter is not NAME=VALUE")
		}
		values[strings.ToLower(name)] = value
	}
	return values, nil
}

func (a address) String() string { return fmt.Sprint("sc://", a.endpoint) }

func (a address) dial() (*grpc.ClientConn, error) {
	transport := insecure.NewCredentials()
	if a.useTLS {
		transport = credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12})
	}
	return grpc.NewClient("passthrough:///"+a.endpoint,
		grpc.WithTransportCredentials(transport),
		grpc.WithPerRPCCredentials(a),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingAfter}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageBytes)))
}

// GetRequestMetadata implements credentials.PerRPCCredentials.
func (a address) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return a.headers, nil
}

// RequireTransportSecurity implements credentials.PerRPCCredentials.
func (a address) RequireTransportSecurity() bool { return a.useTLS }
