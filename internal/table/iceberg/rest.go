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

// loadFromREST asks a REST catalog for the metadata of a table, whose name is its namespace and then its own.
func loadFromREST(ctx context.Context, c catalog.Config, name []string) (*metadata, error) {
	uri, err := c.Required("uri")
	if err != nil {
		return nil, err
	}
	talk := &conversation{Config: c, header: http.Header{}}
	if err := talk.signIn(ctx, uri); err != nil {
		return nil, err
	}
	var config struct{ Defaults, Overrides map[string]string }
	query := ""
	if warehouse := c.Properties["warehouse"]; warehouse != "" {
		query = "?" + url.Values{"warehouse": {warehouse}}.Encode()
	}
	if _, err := talk.ask(ctx, "its settings", endpoint(uri, "config")+query, nil, &config); err != nil {
		return nil, err
	}
	setting := func(key string) string { return cmp.Or(config.Overrides[key], c.Properties[key], config.Defaults[key]) }
	levels, table := slices.Clone(name[:len(name)-1]), name[len(name)-1]
	for i, level := range levels {
		levels[i] = escape(level)
	}
	namespace := strings.Join(levels, cmp.Or(setting("namespace-separator"), "%1F"))
	var loaded loadedTable
	subject := "the table `" + strings.Join(name, ".") + "`"
	status, err := talk.ask(ctx, subject, endpoint(setting("uri"), setting("prefix"), "namespaces", namespace, "tables", escape(table)), nil, &loaded)
	switch {
	case status == http.StatusNotFound:
		return nil, sqlerr.TableOrViewNotFound.New("the catalog `%s` does not have %s", c.Name, subject)
	case err != nil:
		return nil, err
	case loaded.Metadata == nil:
		return nil, talk.failure(subject, "its answer has no metadata")
	case loaded.isRestricted():
		return nil, sqlerr.Unsupported("the row filter or column masks that the catalog `%s` requires for %s", c.Name, subject)
	case strings.EqualFold(cmp.Or(loaded.Config[planningMode], setting(planningMode)), "server"):
		return nil, sqlerr.Unsupported("server-side scan planning, which the catalog `%s` requires for %s", c.Name, subject)
	}
	return loaded.Metadata, nil
}

const planningMode = "scan-planning-mode"

type loadedTable struct {
	Metadata     *metadata
	Config       map[string]string
	Restrictions struct {
		Filter any   `json:"required-row-filter"`
		Masks  []any `json:"required-column-projections"`
	} `json:"read-restrictions"`
}

// isRestricted reports whether the catalog trusts its client to hide some of what the files hold.
func (t *loadedTable) isRestricted() bool {
	filter := t.Restrictions.Filter
	expression, _ := filter.(map[string]any)
	keepsAll := filter == nil || filter == true || expression["type"] == "true"
	return !keepsAll || len(t.Restrictions.Masks) > 0
}

// escape makes a name one part of a path. Some catalogs decode those as forms, in which + is a space.
func escape(name string) string { return strings.ReplaceAll(url.QueryEscape(name), "+", "%20") }

func endpoint(uri string, parts ...string) string {
	return strings.TrimRight(uri, "/") + "/v1/" + strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "/")
}

// signIn sets the headers, with the token that was given or one for the credential.
func (c *conversation) signIn(ctx context.Context, uri string) error {
	for property, value := range c.Properties {
		if name, ok := strings.CutPrefix(property, "header."); ok {
			c.header.Set(name, value)
			c.secrets = append(append(c.secrets, value), strings.Fields(value)...)
		}
	}
	token, credential := c.Properties["token"], c.Properties["credential"]
	if token == "" && credential != "" {
		form := url.Values{"grant_type": {"client_credentials"}, "client_secret": {credential}, "scope": {cmp.Or(c.Properties["scope"], "catalog")}}
		if id, secret, ok := strings.Cut(credential, ":"); ok {
			form["client_id"], form["client_secret"] = []string{id}, []string{secret}
		}
		for _, name := range []string{"audience", "resource"} {
			if value := c.Properties[name]; value != "" {
				form.Set(name, value)
			}
		}
		c.secrets = append(c.secrets, form.Get("client_secret"), url.QueryEscape(form.Get("client_secret")), form.Get("client_id"))
		var granted struct {
			Token string `json:"access_token"`
		}
		if _, err := c.ask(ctx, "a token", cmp.Or(c.Properties["oauth2-server-uri"], endpoint(uri, "oauth", "tokens")), form, &granted); err != nil {
			return err
		}
		if token = granted.Token; token == "" {
			return c.failure("a token", "its answer has none")
		}
	}
	if token != "" {
		c.header.Set("Authorization", "Bearer "+token)
		c.secrets = append(c.secrets, token)
	}
	return nil
}

// ask gets an address, or posts a form to it, and decodes the answer. It tries again after what may pass.
func (c *conversation) ask(ctx context.Context, subject, address string, form url.Values, answer any) (status int, err error) {
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, 2*pause {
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
	}
}

func (c *conversation) request(ctx context.Context, address string, form url.Values) (*http.Request, error) {
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(form.Encode()))
	if err != nil || request.URL.Scheme != "http" && request.URL.Scheme != "https" { // The error would quote the address.
		return nil, sqlerr.InvalidConfValue.New("an address of the catalog `%s` is not an http:// or https:// URL; see %s", c.Name, c.Key("uri"))
	}
	if password, ok := request.URL.User.Password(); ok {
		c.secrets = append(c.secrets, password)
	}
	if request.Header = c.header.Clone(); form != nil {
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
	isBusy := o.status == http.StatusRequestTimeout || o.status == http.StatusTooManyRequests || o.status >= http.StatusInternalServerError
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
	// A redirect would take the headers to a host that the user did not name.
	client := http.Client{Timeout: requestTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return outcome{}, failed.Err // without the address
	} else if err != nil {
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
	reason := fmt.Sprintf("it answered %d %s: %s", response.StatusCode, http.StatusText(response.StatusCode), cmp.Or(refusal.Error.Message, refusal.Description))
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
