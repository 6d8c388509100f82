package textcodec

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// errBrokenRecord is a malformed value that takes the other fields of its record with it.
var errBrokenRecord = fmt.Errorf("%w beyond one field", kernel.ErrMalformed)

// decodeJSONBinary reads Base64 as Spark's JSON parser does: in groups of four characters, each of which may be
// padded, with any white space between them.
func decodeJSONBinary(text string) ([]byte, error) {
	const groupSize = 4
	source := vector.AsBytes(text)
	decoded, err := base64.StdEncoding.AppendDecode(nil, source)
	// Go passes over a line end even within a group.
	if err == nil && !strings.ContainsAny(text, "\r\n") {
		return decoded, nil
	}
	decoded = decoded[:0]
	for len(source) > 0 {
		if source[0] <= ' ' {
			source = source[1:]
			continue
		}
		if len(source) < groupSize {
			return nil, shortGroupError(string(source))
		}
		before := len(decoded)
		decoded, err = base64.StdEncoding.AppendDecode(decoded, source[:groupSize])
		if err != nil || len(decoded) == before {
			return nil, kernel.ErrMalformed
		}
		source = source[groupSize:]
	}
	return decoded, nil
}

// shortGroupError returns the error for a last group of under four characters. After "Y" or "YQ=", Spark's parser
// takes the closing quote for the next character, and so loses its place in the record.
func shortGroupError(group string) error {
	if len(group) != 1 && !strings.HasSuffix(group, "=") {
		return kernel.ErrMalformed
	}
	completed := group + "AAA"
	if len(group) > 1 {
		completed = group + "="
	}
	if decoded, err := base64.StdEncoding.DecodeString(completed); err != nil || len(decoded) == 0 {
		return kernel.ErrMalformed
	}
	return errBrokenRecord
}
