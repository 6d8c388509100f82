// Package syntax turns Spark SQL text into an unresolved tree: one that says what was written,
// and knows no table, column or function.
//
// The dialect is Spark 4.1's with its default settings. No keyword is reserved, so a word is a
// keyword only where a name could not stand; double quotes make strings and backticks make names.
// The whole query language is parsed. Statements that dovetail cannot run are refused by name.
//
// The tree does not depend on the text. Relations compose freely, as the DataFrame API's do, and
// operators are calls, so a front end without SQL can build it too.
//
// Parsing takes linear time and never backtracks. No tree is higher than a small multiple of
// MaxDepth, so passes over it may recurse. Lists and chains of AND or OR are flat, and may be of any length.
package syntax

import (
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// MaxDepth is how deeply a statement may nest. Each parenthesis, call and subquery is a level,
// and so is each link in a chain of operators, joins or set operations.
const MaxDepth = 1000

// An Origin says where a node came from.
type Origin struct {
	Span sqlerr.Span
	// PlanID is, on a column or a star, the id of the Tagged relation that it was taken from. It is nil in SQL.
	PlanID *int64
}

// Where returns the node's text.
func (o Origin) Where() sqlerr.Span { return o.Span }

// A Node is any part of the tree.
type Node interface{ Where() sqlerr.Span }

// Parse parses one statement, which may end in semicolons.
func Parse(text string) (Statement, error) {
	return ParseSpan(sqlerr.Span{Text: text, End: len(text)})
}

// ParseSpan parses one statement of a script. Positions are those of the script.
func ParseSpan(span sqlerr.Span) (Statement, error) {
	if setting, ok, err := parseSetting(span); ok {
		return setting, err
	}
	return parse(span, (*parser).statement)
}

// ParseType parses a type such as "decimal(12,2)" or "array<int>".
func ParseType(text string) (types.Type, error) {
	return parse(sqlerr.Span{Text: text, End: len(text)}, (*parser).dataType)
}

func syntaxError(span sqlerr.Span, format string, args ...any) *sqlerr.Error {
	return sqlerr.ParseSyntaxError.New(format, args...).At(span)
}

func tooDeep(span sqlerr.Span) *sqlerr.Error {
	return sqlerr.FailedToParseTooComplex.New(
		"the statement nests more than %d levels deep, counting each chained operator, join and set operation; "+
			"split it into smaller ones", MaxDepth).At(span)
}
