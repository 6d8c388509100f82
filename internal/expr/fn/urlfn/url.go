// Package urlfn is the functions of URLs.
package urlfn

import (
	"net/url"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/spark/javaregexp"
	"github.com/dovetail/dovetail/internal/value/spark/javauri"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Functions returns the family's entries.
func Functions() []expr.Function {
	parse := expr.Function{
		Name: "parse_url",
		Doc: "parse_url(url, part[, key]) is its PROTOCOL, HOST, PATH, QUERY, REF, FILE, " +
			"AUTHORITY or USERINFO, or one key's value in its QUERY.",
		Params:    slices.Repeat([]expr.Param{expr.StringParam.Uncast()}, 3),
		Optional:  1,
		Result:    types.String,
		AddsNulls: true,
		Fails:     expr.MayFail,
		Legacy:    expr.GivesNull,
		Kernel:    define.Stateful(newParseURLKernel),
	}
	urlDecode := expr.Function{
		Name:   "url_decode",
		Doc:    "url_decode(s) undoes url_encode.",
		Params: []expr.Param{expr.StringParam},
		Result: types.String,
		Fails:  expr.MayFail,
		Kernel: expr.Lift1(decodeURL),
	}
	return []expr.Function{
		parse,
		define.Try(parse, "try_parse_url"),
		{
			Name:   "url_encode",
			Doc:    "url_encode(s) is s as application/x-www-form-urlencoded.",
			Params: []expr.Param{expr.StringParam},
			Result: types.String,
			Kernel: define.Expanding(3, appendURLEncoded),
		},
		urlDecode,
		define.Try(urlDecode, "try_url_decode"),
	}
}

func newParseURLKernel() kernel.Func {
	// As in Spark, the key is a regular expression.
	finders := kernel.Prepared[*javaregexp.Regexp]{Prepare: func(key string) (*javaregexp.Regexp, error) {
		return javaregexp.Compile("(&|^)" + key + "=([^&]*)")
	}}
	return func(f *kernel.Frame) (*vector.Vector, error) {
		url := kernel.OperandOf[string](f.Args[0])
		name := kernel.OperandOf[string](f.Args[1])
		key := kernel.OperandOr(f, 2, "")
		keyed := len(f.Args) == 3
		return kernel.EachRow(f, func(row int) (string, error) {
			if keyed && name.At(row) != "QUERY" {
				return "", kernel.ErrNull
			}
			text, err := urlPart(url.At(row), name.At(row))
			if err != nil || !keyed {
				return text, err
			}
			finder, err := finders.Of(key.At(row))
			if err != nil {
				return "", err
			}
			finder.Reset(text)
			found, err := finder.Find()
			if err != nil {
				return "", err
			}
			if !found {
				return "", kernel.ErrNull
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
		return "", kernel.ErrNull
	}
	return part.Text, nil
}

func appendURLEncoded(dst []byte, s string) ([]byte, error) {
	const hexDigits = "0123456789ABCDEF"
	for _, c := range vector.AsBytes(s) {
		switch {
		case c == ' ':
			dst = append(dst, '+')
		case (c|0x20)-'a' < 26 || c-'0' < 10 || strings.IndexByte(".-*_", c) >= 0:
			dst = append(dst, c)
		default:
			dst = append(dst, '%', hexDigits[c>>4], hexDigits[c&15])
		}
	}
	return dst, nil
}

func decodeURL(s string) (string, error) {
	decoded, err := url.QueryUnescape(s)
	if err != nil {
		return "", sqlerr.CannotDecodeURL.New("cannot decode %.200q: %w", s, err)
	}
	return strings.ToValidUTF8(decoded, "\ufffd"), nil
}
