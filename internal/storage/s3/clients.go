package s3

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	api "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

const (
	// defaultRegion is where a request goes first. S3 answers with the bucket's own.
	defaultRegion   = "us-east-1"
	defaultAttempts = 10
	// maxConnections leaves room for other files under macOS's default limit of 256.
	maxConnections = 64
	// stallTimeout is how long a connection may carry nothing before it counts as dropped.
	stallTimeout = time.Minute
)

// Driver is S3's entry in a storage.Registry.
type Driver struct{}

// Name implements storage.Driver.
func (Driver) Name() string { return "S3" }

// Schemes implements storage.Driver. Hadoop has had three connectors, whose URLs name the same objects.
func (Driver) Schemes() []string { return []string{"s3", "s3a"} }

// NewClient implements storage.Driver.
func (Driver) NewClient() storage.Client { return &Clients{} }

// Clients keeps connections and credentials from one statement to the next. The zero value
// is ready, and is safe for concurrent use.
type Clients struct {
	mu      sync.Mutex
	clients map[access]*client
}

type client struct {
	sdk       *api.Client
	transport *http.Transport
	attempts  int
	buckets   map[string]*bucket // guarded by the Clients' lock
}

// A bucket is the way to one.
type bucket struct {
	name     string
	attempts int
	client   atomic.Pointer[api.Client] // replaced when the store says that the bucket is in another region
}

// Close closes the connections. No store may be in use.
func (c *Clients) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, client := range c.clients {
		client.transport.CloseIdleConnections()
	}
	c.clients = nil
}

func (c *Clients) bucket(ctx context.Context, name string, settings map[string]string) (*bucket, error) {
	a, err := accessFor(name, settings)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.clients[a]
	if known == nil {
		if known, err = newClient(ctx, a); err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
		if c.clients == nil {
			c.clients = map[access]*client{}
		}
		c.clients[a] = known
	}
	if known.buckets[name] == nil {
		known.buckets[name] = &bucket{name: name, attempts: known.attempts}
		known.buckets[name].client.Store(known.sdk)
	}
	return known.buckets[name], nil
}

func newClient(ctx context.Context, a access) (*client, error) {
	load := []func(*config.LoadOptions) error{
		config.WithRegion(a.region),
		config.WithDefaultRegion(defaultRegion),
		config.WithLogger(logging.Nop{}),
	}
	if a.accessKey != "" {
		keys := credentials.NewStaticCredentialsProvider(a.accessKey, a.secretKey, a.token)
		load = append(load, config.WithCredentialsProvider(keys))
	}
	loaded, err := config.LoadDefaultConfig(ctx, load...)
	if err != nil {
		return nil, sqlerr.InvalidAwsConfiguration.New("the AWS configuration cannot be loaded: %v", err)
	}
	c := &client{
		transport: newTransport(loaded),
		attempts:  cmp.Or(loaded.RetryMaxAttempts, defaultAttempts),
		buckets:   map[string]*bucket{},
	}
	c.sdk = api.NewFromConfig(loaded, func(o *api.Options) { c.configure(o, a) })
	if endpoint := c.sdk.Options().BaseEndpoint; endpoint != nil {
		if err := checkEndpoint(option{"the endpoint in the AWS configuration", *endpoint}); err != nil {
			return nil, err
		}
	}
	// Asked for here, missing credentials fail once, and not in every attempt of every request.
	if _, err := loaded.Credentials.Retrieve(ctx); err != nil {
		return nil, sqlerr.MissingCredentials.New(
			"found no credentials for S3; set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "+
				"or %[1]saccess.key and %[1]ssecret.key (%[2]v)", hadoopPrefix+s3aPrefix, withoutProcessOutput(err))
	}
	return c, nil
}

// withoutProcessOutput replaces the error of a credential_process, which quotes what the process printed.
func withoutProcessOutput(err error) error {
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		return errors.New("the profile's credential_process failed")
	}
	return err
}

func (c *client) configure(o *api.Options, a access) {
	if a.endpoint != "" {
		o.BaseEndpoint = &a.endpoint
	}
	// Few stores but Amazon's have a host name for each bucket.
	isOtherStore := o.BaseEndpoint != nil && !strings.Contains(*o.BaseEndpoint, ".amazonaws.com")
	o.UsePathStyle = a.pathStyle == "true" || a.pathStyle == "" && isOtherStore
	o.HTTPClient = &http.Client{
		Transport:     c.transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	// The SDK cannot retry a body that breaks off, so location.retry does it all.
	o.Retryer = aws.NopRetryer{}
	o.RetryMaxAttempts = 0
	// Many stores refuse the SDK's trailing checksums. TLS guards a body, and without TLS it is signed.
	o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
}

// newTransport starts from the SDK's, which has the configuration's proxy and certificates.
func newTransport(loaded aws.Config) *http.Transport {
	base, ok := loaded.HTTPClient.(*awshttp.BuildableClient)
	if !ok {
		base = awshttp.NewBuildableClient()
	}
	transport := base.GetTransport()
	dialer := base.GetDialer()
	transport.MaxConnsPerHost = maxConnections
	transport.MaxIdleConnsPerHost = maxConnections
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConn{conn}, nil
	}
	return transport
}

// A watchedConn fails when nothing has moved either way for stallTimeout.
type watchedConn struct{ net.Conn }

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout)) // If it is closed, reading says so.
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout))
	return c.Conn.Write(p)
}
