package iceberg

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

const (
	requestTimeout   = time.Minute
	longestPause     = time.Minute // that a catalog may ask for
	attempts         = 3
	firstPause       = 100 * time.Millisecond
	maxResponseBytes = 256 << 20
	maxErrorBytes    = 64 << 10
)

// A conversation is the requests to a REST catalog that load one table.
type conversation struct {
	catalog.Config
	header  http.Header
	secrets []string // A server's message may repeat them.
}

// ask gets an address, or posts a form to it, and decodes the answer. It tries again after what may pass.
func (c *conversation) ask(
	ctx context.Context, subject, address string, form url.Values, answer any,
) (status int, err error) {
	pause := firstPause
	for attempt := 1; ; attempt++ {
		request, err := c.request(ctx, address, form)
		if err != nil {
			return 0, err
		}
		got, err := exchange(request, answer)
		if err == nil || ctx.Err() != nil {
			return got.status, ctx.Err()
		}
		if attempt == attempts || !got.mayPass() {
			return got.status, c.failure(subject, err.Error())
		}
		select {
		case <-ctx.Done():
		case <-time.After(max(pause, got.pause)):
		}
		pause *= 2
	}
}

func (c *conversation) request(ctx context.Context, address string, form url.Values) (*http.Request, error) {
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(form.Encode()))
	if err != nil || request.URL.Scheme != "http" && request.URL.Scheme != "https" { // The error would quote the address.
		return nil, sqlerr.InvalidConfValue.New(
			"an address of the catalog `%s` is not an http:// or https:// URL; see %s", c.Name, c.Key("uri"))
	}
	if password, ok := request.URL.User.Password(); ok {
		c.secrets = append(c.secrets, password)
	}
	request.Header = c.header.Clone()
	if form != nil {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	return request, nil
}

// An outcome is how a request ended. Its status is 0 if no whole answer came.
type outcome struct {
	status int
	pause  time.Duration // that the catalog asks for before another attempt
}

func (o outcome) mayPass() bool {
	isBusy := o.status == http.StatusRequestTimeout || o.status == http.StatusTooManyRequests ||
		o.status >= http.StatusInternalServerError
	return o.status == 0 || isBusy && o.pause <= longestPause
}

// retryAfter reads the header of that name, which has seconds or a date.
func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if date, err := http.ParseTime(text); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseInt(text, 10, 32) // Anything else asks for no pause.
	return time.Duration(seconds) * time.Second
}

func exchange(request *http.Request, answer any) (outcome, error) {
	client := http.Client{
		Timeout: requestTimeout,
		// A redirect would take the headers to a host that the user did not name.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return outcome{}, failed.Err // without the address
	}
	if err != nil {
		return outcome{}, err
	}
	defer func() { _ = response.Body.Close() }() // It was only read.
	got := outcome{response.StatusCode, retryAfter(response.Header)}
	if got.status == http.StatusOK {
		body := &io.LimitedReader{R: response.Body, N: maxResponseBytes}
		if response.ContentLength > maxResponseBytes {
			body.N = 0
		}
		switch err := json.NewDecoder(body).Decode(answer); {
		case err == nil:
			return got, nil
		case body.N == 0:
			return got, fmt.Errorf("its answer is over the limit of %s", memory.FormatSize(maxResponseBytes))
		default:
			return outcome{}, fmt.Errorf("its answer is not valid: %w", err)
		}
	}
	var refusal struct {
		Error       struct{ Message string }
		Description string `json:"error_description"`
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, maxErrorBytes)).Decode(&refusal) // The status will do.
	message := cmp.Or(refusal.Error.Message, refusal.Description)
	reason := fmt.Sprintf("it answered %d %s: %s", got.status, http.StatusText(got.status), message)
	return got, errors.New(strings.TrimSuffix(reason, ": "))
}

func (c *conversation) failure(subject, reason string) error {
	slices.SortFunc(c.secrets, func(a, b string) int { return len(b) - len(a) }) // One may be part of another.
	for _, secret := range c.secrets {
		if secret != "" {
			reason = strings.ReplaceAll(reason, secret, "***")
		}
	}
	return sqlerr.FailedCatalogRequest.New("cannot ask the catalog `%s` for %s: %s", c.Name, subject, reason)
}
