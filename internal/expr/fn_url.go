package expr

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/spark/javaregexp"
	"github.com/dovetail/dovetail/internal/value/spark/javauri"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func urlFunctions() []function {
	parse := function{
		name: "parse_url", doc: "parse_url(url, part[, key]) is its PROTOCOL, HOST, PATH, QUERY, REF, FILE, AUTHORITY or USERINFO, or one key's value in its QUERY.",
		params: slices.Repeat([]param{stringParam.uncast()}, 3), optional: 1, result: types.String, addsNulls: true,
		fails: mayFail, legacy: givesNull, kernel: stateful(newParseURLKernel),
	}
	return []function{parse, parse.try("try_parse_url")}
}

func newParseURLKernel() kernel {
	// As in Spark, the key is a regular expression.
	finders := prepared[*javaregexp.Regexp]{prepare: func(key string) (*javaregexp.Regexp, error) {
		return javaregexp.Compile("(&|^)" + key + "=([^&]*)")
	}}
	return func(f *frame) (*vector.Vector, error) {
		url, name, key := operandOf[string](f.args[0]), operandOf[string](f.args[1]), operandOr(f, 2, "")
		keyed := len(f.args) == 3
		return eachRow(f, func(row int) (string, error) {
			if keyed && name.at(row) != "QUERY" {
				return "", errNull
			}
			text, err := urlPart(url.at(row), name.at(row))
			if err != nil || !keyed {
				return text, err
			}
			finder, err := finders.of(key.at(row))
			if err != nil {
				return "", err
			}
			finder.Reset(text)
			found, err := finder.Find()
			if err == nil && !found {
				err = errNull
			}
			if err != nil {
				return "", err
			}
			return finder.Group(2), nil
		})
	}
}

func urlPart(url, name string) (string, error) {
	u, ok := javauri.Parse(url)
	if !ok {
		return "", sqlerr.InvalidURL.New("%.200q is no valid URL; use try_parse_url to get NULL instead", url)
	}
	var part javauri.Part
	switch name {
	case "PROTOCOL":
		part = u.Scheme
	case "HOST":
		part = u.Host
	case "PATH":
		part = u.Path
	case "QUERY":
		part = u.Query
	case "REF":
		part = u.Fragment
	case "FILE":
		part = u.File
	case "AUTHORITY":
		part = u.Authority
	case "USERINFO":
		part = u.UserInfo
	}
	if !part.Present {
		return "", errNull
	}
	return part.Text, nil
}
