package sqlerr

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dovetail/dovetail/internal/base/secret"
)

// A Condition is one kind of failure, under the name that programs test for. Each is declared once, in
// spark_conditions.go or own_conditions.go, and never changed.
type Condition struct {
	Name      string // a class, or a class and a subclass: "UNRESOLVED_COLUMN.WITH_SUGGESTION"
	State     string // its SQLSTATE
	Exception Exception
}

// An Exception is the Java class that Spark throws for a condition, which decides what PySpark raises.
type Exception uint8

// The exceptions.
const (
	SparkException Exception = iota
	AnalysisException
	ArithmeticException
	ArrayIndexOutOfBoundsException
	DateTimeException
	IllegalArgumentException
	NoSuchElementException
	NumberFormatException
	ParseException
	RuntimeException
	SQLException
	UpgradeException
)

// subclass returns a narrower condition, with the same state and exception.
func (c Condition) subclass(name string) Condition {
	c.Name += "." + name
	return c
}

// New returns an error with the condition. The format may wrap a cause with %w.
func (c Condition) New(format string, args ...any) *Error {
	formatted := fmt.Errorf(format, args...)
	return &Error{
		Condition: c.Name,
		Message:   secret.MaskURLs(formatted.Error()),
		declared:  c,
		cause:     errors.Unwrap(formatted),
	}
}

// ConditionOf returns the condition of err, or the zero Condition if it has none.
func ConditionOf(err error) Condition {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.declared
	}
	return Condition{}
}

// Is reports whether err has one of the conditions, or a subclass of one.
func Is(err error, conditions ...Condition) bool {
	name := ConditionOf(err).Name
	for _, c := range conditions {
		if name == c.Name || strings.HasPrefix(name, c.Name+".") {
			return true
		}
	}
	return false
}

// Class returns the name of err's condition without its subclass, or "" if it has none.
func Class(err error) string {
	class, _, _ := strings.Cut(ConditionOf(err).Name, ".")
	return class
}
