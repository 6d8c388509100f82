package textfile

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/spark/csvtext"
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Mode says what becomes of a malformed record.
type Mode uint8

// The modes.
const (
	FailFast      Mode = iota // it is an error
	Permissive                // what cannot be read of it is NULL
	DropMalformed             // it is left out
)

// A Framing says where a dialect's records end.
type Framing uint8

// The framings.
const (
	Delimited Framing = iota // at a line end, though with MultiLine not at every one; cells have a separator
	Documents                // at a line end, or with MultiLine anywhere
	EveryLine                // at every line end, so an empty line is a record too
)

// Options are Spark's options of a format, and those of Detect. A character of 0 is none.
type Options struct {
	Dialect Dialect
	Framing Framing
	Given   []string // the options that were set, by their main names in lower case

	Mode                                            Mode
	CorruptColumn                                   string
	MultiLine, InferSchema                          bool
	LineEnd                                         string // "" for any of LF, CRLF and CR
	Encoding                                        string // "" for UTF-8
	Compression                                     string
	Zone                                            string
	DateFormat, TimestampFormat, TimestampNTZFormat string

	// Detect takes files as people save them: what is not Given is found from the text.
	Detect               bool
	SkipRows, HeaderRows int
	Footer               bool
	DecimalMark          byte

	// CSV
	csvtext.Syntax
	Header, EnforceSchema, PreferDate bool

	// JSON
	PrimitivesAsString, PrefersDecimal, InferTimestamp bool
	DropFieldIfAllNull, NonNumbers, IgnoreNullFields   bool
}

// ReadOptions parses the options of reading a format. Their keys are in lower case.
func ReadOptions(dialect Dialect, given map[string]string, zone *time.Location) (*Options, error) {
	o := defaults(dialect, zone)
	return o, o.parse(fileoption.Reading, given)
}

// WriteOptions parses the options of writing a format. Their keys are in lower case.
func WriteOptions(dialect Dialect, given map[string]string, zone *time.Location) (*Options, error) {
	o := defaults(dialect, zone)
	o.Syntax = csvtext.ForWriting()
	if err := o.parse(fileoption.Writing, given); err != nil {
		return nil, err
	}
	_, err := o.compressedEnding()
	return o, err
}

func defaults(dialect Dialect, zone *time.Location) *Options {
	return &Options{
		Dialect: dialect, CorruptColumn: "_corrupt_record", Zone: zone.String(), HeaderRows: 1,
		Syntax: csvtext.ForReading(), EnforceSchema: true, PreferDate: true, NonNumbers: true, IgnoreNullFields: true,
	}
}

// Has reports whether an option was given.
func (o *Options) Has(key string) bool { return slices.Contains(o.Given, key) }

// targets returns where each option goes. The dialect says which of them it has.
func (o *Options) targets() map[string]any {
	targets := map[string]any{
		"mode": &o.Mode, "columnnameofcorruptrecord": &o.CorruptColumn, "multiline": &o.MultiLine, "linesep": &o.LineEnd,
		"encoding": &o.Encoding, "compression": &o.Compression, "timezone": &o.Zone, "dateformat": &o.DateFormat,
		"timestampformat": &o.TimestampFormat, "timestampntzformat": &o.TimestampNTZFormat, "detect": &o.Detect,
		// CSV
		"inferschema": &o.InferSchema, "header": &o.Header, "enforceschema": &o.EnforceSchema, "preferdate": &o.PreferDate,
		"skiprows": &o.SkipRows, "headerrows": &o.HeaderRows, "footer": &o.Footer, "decimalmark": &o.DecimalMark,
		// JSON
		"primitivesasstring": &o.PrimitivesAsString, "prefersdecimal": &o.PrefersDecimal,
		"infertimestamp": &o.InferTimestamp, "dropfieldifallnull": &o.DropFieldIfAllNull,
		"allownonnumericnumbers": &o.NonNumbers, "ignorenullfields": &o.IgnoreNullFields,
	}
	maps.Copy(targets, o.Targets())
	return targets
}

func (o *Options) parse(use fileoption.Use, given map[string]string) error {
	if err := o.Dialect.Configure(o, use, given); err != nil {
		return err
	}
	kept, err := o.Dialect.Options().Keep(use, given)
	if err != nil {
		return err
	}
	targets := o.targets()
	for _, key := range slices.Sorted(maps.Keys(kept)) {
		if targets[key] == nil { // It is one of those that all formats have, which the caller acts on.
			continue
		}
		if err := set(targets[key], key, kept[key]); err != nil {
			return err
		}
		o.Given = append(o.Given, key)
	}
	return o.settle()
}

func set(target any, key, value string) error {
	wanted := ""
	ok := true
	switch to := target.(type) {
	case *string:
		*to = value
	case *bool:
		*to = strings.EqualFold(value, "true")
		wanted = "true or false"
		ok = *to || strings.EqualFold(value, "false")
	case *int:
		n, err := strconv.Atoi(value)
		*to = n
		wanted = "a count"
		ok = err == nil && n >= 0
	case *byte:
		*to = (value + "\x00")[0]
		wanted = "one ASCII character"
		ok = len(value) <= 1
	case *Mode:
		i := slices.Index([]string{"FAILFAST", "PERMISSIVE", "DROPMALFORMED"}, strings.ToUpper(value))
		*to = Mode(i)
		wanted = "FAILFAST, PERMISSIVE or DROPMALFORMED"
		ok = i >= 0
	}
	if !ok {
		return invalid("the option %s must be %s, not %.80q", key, wanted, value)
	}
	return nil
}

func invalid(format string, args ...any) error { return sqlerr.InvalidOptions.New(format, args...) }

// settle checks the options against each other, and gives each its one spelling.
func (o *Options) settle() (err error) {
	if o.Separator, err = csvtext.UnescapeSeparator(o.Separator); err != nil {
		return err
	}
	switch ends := o.LineEnds(); {
	case len(o.LineEnd) != 1 && o.LineEnd != "\r\n" && o.Has("linesep"):
		return sqlerr.Unsupported("a lineSep other than one ASCII character or CRLF")
	case o.Framing == Delimited && (o.Separator == "" || strings.ContainsAny(o.Separator, string(ends[:]))):
		return invalid("the option sep cannot be empty or hold a line end")
	case o.Quote != 0 && o.Separator[0] == o.Quote || o.Quote == ends[0] || o.Quote == ends[1]:
		return invalid("the option quote must differ from sep and lineSep")
	case o.Has("decimalmark") && o.DecimalMark != '.' && o.DecimalMark != ',':
		return invalid("the option decimalMark must be '.' or ','")
	case o.HeaderRows == 0:
		return invalid("the option headerRows must be at least 1; for a file without a header, set header false")
	case !o.Detect && (o.Has("footer") || o.Has("decimalmark")):
		return invalid("the options footer and decimalMark need detect true")
	}
	o.Encoding = strings.ToLower(o.Encoding)
	if o.Encoding == "utf-8" || o.Encoding == "utf8" {
		o.Encoding = ""
	}
	if _, err = o.charset(); err == nil {
		_, err = o.Location()
	}
	return err
}

// LineEnds returns the two bytes, perhaps the same, that end a line. CRLF is a line end and an empty line.
func (o *Options) LineEnds() [2]byte {
	if len(o.LineEnd) == 1 {
		return [2]byte{o.LineEnd[0], o.LineEnd[0]}
	}
	return [2]byte{'\n', '\r'}
}

// Location returns the zone of timestamps that name none.
func (o *Options) Location() (*time.Location, error) { return datetime.LoadZone(o.Zone) }

// Patterns returns the patterns that were given for kinds of datetime.
func (o *Options) Patterns() map[types.Kind]string {
	patterns := map[types.Kind]string{
		types.Date:         o.DateFormat,
		types.Timestamp:    o.TimestampFormat,
		types.TimestampNTZ: o.TimestampNTZFormat,
	}
	maps.DeleteFunc(patterns, func(_ types.Kind, pattern string) bool { return pattern == "" })
	return patterns
}
