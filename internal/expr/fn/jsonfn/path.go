package jsonfn

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/expr/textcodec"
	"github.com/dovetail/dovetail/internal/value/spark/jsontext"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A jsonStep is a member's name, or else an index.
type jsonStep struct {
	name  string
	index int
}

const everyElement = -1

var jsonStepSyntax = regexp.MustCompile(`^(?:\.([^.\[]+)|\['([^'?]+)'\]|\[(\d+|\*)\])`)

// parseJSONPath returns ErrNull for a path that is invalid, or that has the name *, which in Spark matches nothing.
func parseJSONPath(text string) (steps []jsonStep, err error) {
	text, ok := strings.CutPrefix(text, "$")
	for ok && text != "" {
		parts := jsonStepSyntax.FindStringSubmatch(text)
		if parts == nil || strings.HasPrefix(parts[1], "*") || parts[2] == "*" {
			return nil, kernel.ErrNull
		}
		step := jsonStep{name: parts[1] + parts[2], index: everyElement}
		if parts[3] != "*" {
			step.index, _ = strconv.Atoi(parts[3]) // One that is too large is past every array.
		}
		steps = append(steps, step)
		text = text[len(parts[0]):]
	}
	if !ok {
		return nil, kernel.ErrNull
	}
	return steps, nil
}

func newJSONPathKernel() kernel.Func {
	paths := kernel.Prepared[[]jsonStep]{Prepare: parseJSONPath}
	return func(f *kernel.Frame) (*vector.Vector, error) {
		text := kernel.OperandOf[string](f.Args[0])
		path := kernel.OperandOf[string](f.Args[1])
		return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) {
			steps, err := paths.Of(path.At(row))
			v, ok := jsontext.First(text.At(row), false)
			if err != nil || !ok {
				return nil, kernel.ErrNull
			}
			if dst, err = f.Grow(dst, textcodec.MaxJSONCopySize(v)); err != nil {
				return nil, err
			}
			if dst, ok = followJSON(dst, v, steps, bareMatch); !ok {
				return nil, kernel.ErrNull
			}
			return dst, nil
		})
	}
}

// A matchStyle is how a value at the end of a path is written.
type matchStyle uint8

const (
	bareMatch      matchStyle = iota // a string has no quotes
	quotedMatch                      // as JSON
	flattenedMatch                   // an array's elements join the array around it
)

// followJSON appends what the path leads to, and reports whether that is anything.
func followJSON(dst []byte, v jsontext.Value, path []jsonStep, style matchStyle) (_ []byte, found bool) {
	kind := v.Kind()
	switch {
	case len(path) == 0 && style == bareMatch:
		return textcodec.AppendJSONText(dst, v), true
	case len(path) == 0 && style == flattenedMatch && kind == jsontext.Array:
		dst, matches := followEach(dst, v, nil, style)
		return dst, matches > 0
	case len(path) == 0:
		return textcodec.AppendJSONCopy(textcodec.WithJSONComma(dst), v), true
	case path[0].name != "" && kind == jsontext.Object:
		for name, value := range v.Members() {
			if name.Text() == path[0].name && value.Kind() != jsontext.Null {
				dst, found = followJSON(dst, value, path[1:], style)
				if found {
					break
				}
			}
		}
	case path[0].name == "" && kind == jsontext.Array:
		return followSubscript(dst, v, path, style)
	}
	return dst, found
}

func followSubscript(dst []byte, array jsontext.Value, path []jsonStep, style matchStyle) (_ []byte, found bool) {
	index := path[0].index
	rest := path[1:]
	starFollows := len(rest) > 0 && rest[0].index == everyElement
	if index != everyElement {
		if starFollows {
			style = quotedMatch
		}
		for element := range array.Elements() {
			index--
			if index < 0 {
				return followJSON(dst, element, rest, style)
			}
		}
		return dst, false
	}
	inner := max(style, quotedMatch)
	keepsBrackets := style == quotedMatch
	if starFollows {
		inner = flattenedMatch
		keepsBrackets = true
		rest = rest[1:]
	}
	opened := append(textcodec.WithJSONComma(dst), '[')
	filled, matches := followEach(opened, array, rest, inner)
	switch {
	case keepsBrackets || matches > 1:
		return append(filled, ']'), matches > 0
	case matches == 1:
		return slices.Delete(filled, len(opened)-1, len(opened)), true
	}
	return dst, false
}

func followEach(dst []byte, array jsontext.Value, path []jsonStep, style matchStyle) (_ []byte, matches int) {
	for element := range array.Elements() {
		var found bool
		dst, found = followJSON(dst, element, path, style)
		matches += vector.Bit(found)
	}
	return dst, matches
}
