package wire

import (
	"encoding/binary"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/testkit/fuzztest"
)

type tree struct {
	Text     string
	Number   int32
	Real     float64
	Flags    [2]bool
	Bytes    []byte
	Children []*tree
	Counts   map[string]uint8
	Extra    any
	Zone     *time.Location
}

type leaf struct{ N int }

func sample() *tree {
	long := strings.Repeat("SELECT ", 1000)
	shared := &tree{Text: long, Children: []*tree{}, Extra: &leaf{}}
	return &tree{
		Text: long, Number: math.MinInt32, Real: math.Copysign(0, -1), Flags: [2]bool{false, true}, Bytes: []byte{0, 255},
		Children: []*tree{shared, nil, shared, {Text: long[1:], Extra: leaf{-7}}}, Counts: map[string]uint8{"": 0, "a": 200}, Zone: time.UTC,
	}
}

func treeCodec() Codec[tree] { return NewCodec[tree](&leaf{}, leaf{}) }

func TestValuesComeBackWithWhatTheyShare(t *testing.T) {
	want := sample()
	data := treeCodec().Encode(want)
	got, err := treeCodec().Decode(data)
	if err != nil || !reflect.DeepEqual(got, want) || !math.Signbit(got.Real) || got.Children[0] != got.Children[2] {
		t.Errorf("got %+v, %v", got, err)
	}
	if len(data) > 2*len(want.Text)+200 {
		t.Errorf("two texts of %d bytes took %d", len(want.Text), len(data))
	}
}

func TestOtherTypesAndDamageAreRefused(t *testing.T) {
	data := treeCodec().Encode(sample())
	if _, err := NewCodec[tree](leaf{}).Decode(data); !errors.Is(err, ErrShape) {
		t.Errorf("another codec gave %v", err)
	}
	changed := slices.Clone(data)
	changed[len(data)/2]++
	for _, damaged := range [][]byte{nil, data[:len(data)-1], changed} {
		if _, err := treeCodec().Decode(damaged); !errors.Is(err, ErrDamaged) {
			t.Errorf("%d damaged bytes gave %v", len(damaged), err)
		}
	}
}

func TestHiddenFieldsAreNotDropped(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a codec was made")
		}
	}()
	NewCodec[[]time.Time]()
}

func FuzzDecode(f *testing.F) {
	codec := treeCodec()
	small := sample()
	small.Text = small.Text[:minSharedText]
	small.Children[0].Text, small.Children[3].Text = small.Text, "a"
	data := codec.Encode(small)
	f.Add(data[shapeBytes : len(data)-checksumBytes])
	f.Fuzz(func(t *testing.T, body []byte) {
		fuzztest.LimitHeap(t, 16<<20+uint64(len(body))<<8)
		framed := slices.Concat(data[:shapeBytes], body)
		if _, err := codec.Decode(binary.LittleEndian.AppendUint32(framed, checksum(framed))); err != nil &&
			!errors.Is(err, ErrDamaged) {
			t.Error(err)
		}
	})
}
