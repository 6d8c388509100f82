package iceberg

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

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
	last := len(name) - 1
	levels := make([]string, last)
	for i := range levels {
		levels[i] = escape(name[i])
	}
	namespace := strings.Join(levels, cmp.Or(setting("namespace-separator"), "%1F"))
	address := endpoint(setting("uri"), setting("prefix"), "namespaces", namespace, "tables", escape(name[last]))
	var loaded loadedTable
	subject := "the table `" + strings.Join(name, ".") + "`"
	status, err := talk.ask(ctx, subject, address, nil, &loaded)
	switch {
	case status == http.StatusNotFound:
		return nil, sqlerr.TableOrViewNotFound.New("the catalog `%s` does not have %s", c.Name, subject)
	case err != nil:
		return nil, err
	case loaded.Metadata == nil:
		return nil, talk.failure(subject, "its answer has no metadata")
	case loaded.isRestricted():
		return nil, sqlerr.Unsupported(
			"the row filter or column masks that the catalog `%s` requires for %s", c.Name, subject)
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
	given := slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return strings.TrimRight(uri, "/") + "/v1/" + strings.Join(given, "/")
}

// signIn sets the headers, with the token that was given or one for the credential.
func (c *conversation) signIn(ctx context.Context, uri string) error {
	for property, value := range c.Properties {
		if name, ok := strings.CutPrefix(property, "header."); ok {
			c.header.Set(name, value)
			c.secrets = append(c.secrets, value)
			c.secrets = append(c.secrets, strings.Fields(value)...) // as in "Bearer TOKEN"
		}
	}
	token := c.Properties["token"]
	if token == "" && c.Properties["credential"] != "" {
		var err error
		token, err = c.requestToken(ctx, uri)
		if err != nil {
			return err
		}
	}
	if token != "" {
		c.header.Set("Authorization", "Bearer "+token)
		c.secrets = append(c.secrets, token)
	}
	return nil
}

// requestToken trades the credential, which is ID:SECRET or only a secret, for a token by OAuth 2.
func (c *conversation) requestToken(ctx context.Context, uri string) (string, error) {
	form := url.Values{}
	form.Set("grant_type", "client_credentials")
	form.Set("scope", cmp.Or(c.Properties["scope"], "catalog"))
	id, secret, hasID := strings.Cut(c.Properties["credential"], ":")
	if hasID {
		form.Set("client_id", id)
	} else {
		secret = c.Properties["credential"]
	}
	form.Set("client_secret", secret)
	for _, name := range []string{"audience", "resource"} {
		if value := c.Properties[name]; value != "" {
			form.Set(name, value)
		}
	}
	c.secrets = append(c.secrets, secret, url.QueryEscape(secret), form.Get("client_id"))

	var granted struct {
		Token string `json:"access_token"`
	}
	address := cmp.Or(c.Properties["oauth2-server-uri"], endpoint(uri, "oauth", "tokens"))
	if _, err := c.ask(ctx, "a token", address, form, &granted); err != nil {
		return "", err
	}
	if granted.Token == "" {
		return "", c.failure("a token", "its answer has none")
	}
	return granted.Token, nil
}
