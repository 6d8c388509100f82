package dovetail

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openSession(t *testing.T) *Session {
	t.Setenv("TZ", "UTC")
	s := must(Open(Options{Scratch: t.TempDir(), Warehouse: t.TempDir()}))
	t.Cleanup(func() {
		if reserved := s.engine.Reserved(); reserved != 0 {
			t.Errorf("%d bytes are still reserved", reserved)
		}
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// firstColumn returns the text of a result's first column. It reads the batches only
// after the query has ended, which shows that they are copies.
func firstColumn(ctx context.Context, r *Result) string {
	var columns []arrow.Array
	for batch, err := range r.Text().Batches(ctx) {
		columns = append(columns, must(batch, err).Column(0))
	}
	var values []string
	for _, column := range columns {
		for row := range column.Len() {
			values = append(values, column.ValueStr(row))
		}
	}
	return strings.Join(values, " ")
}

func TestArguments(t *testing.T) {
	type label string
	s := openSession(t)
	for _, c := range []struct {
		arg            any
		wantType, want string
	}{
		{nil, "null", "(null)"},
		{true, "bool", "true"},
		{int8(-1), "int8", "-1"},
		{7, "int32", "7"},
		{1 << 40, "int64", "1099511627776"},
		{int64(7), "int64", "7"},
		{uint32(math.MaxUint32), "int64", "4294967295"},
		{uint64(math.MaxUint64), "decimal(20, 0)", "18446744073709551615"},
		{float32(1.5), "float32", "1.5"},
		{1e10, "float64", "1.0E10"},
		{label("it's; ?"), "utf8", "it's; ?"},
		{[]byte("ab"), "binary", "ab"},
		{new("x"), "utf8", "x"},
		{(*int64)(nil), "int64", "(null)"},
		{arrow.Date32(1), "date32", "1970-01-02"},
		{time.Unix(1, 5000), "timestamp[us, tz=UTC]", "1970-01-01 00:00:01.000005"},
		{time.Hour, "duration[us]", "INTERVAL '0 01:00:00' DAY TO SECOND"},
	} {
		for sql, arg := range map[string]any{"SELECT ?": c.arg, "SELECT :v;": Named("v", c.arg)} {
			r := must(s.SQL(t.Context(), sql, arg))
			if gotType, got := r.Schema().Field(0).Type.String(), firstColumn(t.Context(), r); gotType != c.wantType ||
				got != c.want {
				t.Errorf("%s with %#v: got %s %q, want %s %q", sql, c.arg, gotType, got, c.wantType, c.want)
			}
		}
	}
}

func TestErrorsHaveConditions(t *testing.T) {
	s := openSession(t)
	for _, c := range []struct {
		sql  string
		args []any
		want string
	}{
		{"", nil, "PARSE_SYNTAX_ERROR"},
		{"SELECT 1; SELECT 2", nil, "PARSE_SYNTAX_ERROR"},
		{"SELECT nope", nil, "UNRESOLVED_COLUMN"},
		{"SELECT :a", nil, "UNBOUND_SQL_PARAMETER"},
		{"SELECT ?", []any{struct{}{}}, "INVALID_SQL_ARG"},
		{"SELECT ?", []any{time.Date(300_000, 1, 1, 0, 0, 0, 0, time.UTC)}, "INVALID_SQL_ARG"},
		{"SELECT :a", []any{Named("a", 1), Named("a", 2)}, "INVALID_SQL_ARG"},
		{"SELECT 1 / (id - 50000) FROM range(100000)", nil, "DIVIDE_BY_ZERO"},
	} {
		r, err := s.SQL(t.Context(), c.sql, c.args...)
		if err == nil {
			for _, err = range r.Batches(t.Context()) {
				continue
			}
		}
		if e, ok := errors.AsType[*Error](err); !ok || !strings.HasPrefix(e.Condition, c.want) {
			t.Errorf("%q: got %v, want %s", c.sql, err, c.want)
		}
	}
}

const endless = "SELECT id FROM range(1000000000000000)"

func TestLeavingTheLoopEndsTheQuery(t *testing.T) {
	s := openSession(t)
	r := must(s.SQL(t.Context(), endless))
	for range 2 {
		for batch, err := range r.Batches(t.Context()) {
			if first := must(batch, err).Column(0).ValueStr(0); first != "0" {
				t.Errorf("the first row is %s", first)
			}
			break
		}
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range must(openSession(t).SQL(ctx, endless)).Batches(ctx) {
		cancel()
	}
	if !errors.Is(last, context.Canceled) {
		t.Errorf("got %v", last)
	}
}

func TestWriteAndReadBack(t *testing.T) {
	s, ctx, dir := openSession(t), t.Context(), filepath.Join(t.TempDir(), "out")
	r := must(s.SQL(ctx, "SELECT id * 2 AS n FROM range(3)"))
	if written := must(r.WriteParquet(ctx, dir, WriteOptions{})); written.Rows != 3 || written.Files == 0 ||
		written.Bytes == 0 {
		t.Errorf("wrote %+v", written)
	}
	if _, err := r.WriteParquet(ctx, dir, WriteOptions{}); err == nil {
		t.Error("an existing folder was replaced")
	}
	must(r.WriteParquet(ctx, dir, WriteOptions{Overwrite: true}))
	if err := s.AddTable(ctx, "t", dir); err != nil {
		t.Fatal(err)
	}
	if got := firstColumn(ctx, must(s.SQL(ctx, "SELECT n FROM t"))); got != "0 2 4" {
		t.Errorf("read %q", got)
	}
}
