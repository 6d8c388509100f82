package decimal

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

const trials = 20000

// randomValue favours the edges: powers of two and of ten, their neighbours and their halves.
func randomValue(r *rand.Rand) Int128 {
	var v Int128
	switch r.IntN(4) {
	case 0:
		v = Pow10(r.IntN(MaxDigits)).Add(FromInt64(r.Int64N(3) - 1))
	case 1:
		v, _ = Pow10(r.IntN(MaxDigits)).Mul(FromInt64(5))
	case 2:
		v, _ = FromBig(new(big.Int).Lsh(big.NewInt(1), r.UintN(127)))
		v = v.Add(FromInt64(r.Int64N(3) - 1))
	default:
		x := Int128{Lo: r.Uint64(), Hi: r.Int64N(1 << 62)}.Big()
		v, _ = FromBig(x.Rsh(x, r.UintN(126)))
	}
	if r.IntN(2) == 0 {
		return v.Neg()
	}
	return v
}

func ratOf(v Int128, scale int) *big.Rat { return new(big.Rat).SetFrac(v.Big(), bigPow10(scale)) }

func truncated(x *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Quo(x.Num(), x.Denom())) }

// checkRounded compares with FloatString, which rounds halves away from zero.
func checkRounded(t *testing.T, what string, got Int128, ok bool, exact *big.Rat, scale int) {
	t.Helper()
	want, _ := new(big.Int).SetString(strings.Replace(exact.FloatString(scale), ".", "", 1), 10)
	if fits := want.BitLen() <= 127; ok != fits || ok && got.Big().Cmp(want) != 0 {
		t.Fatalf("%s at scale %d: got %v, %t; want %v", what, scale, got.Big(), ok, want)
	}
}

func TestArithmeticAgainstBig(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range trials {
		a, b := randomValue(r), randomValue(r)
		s := Scales{r.IntN(MaxDigits + 1), r.IntN(MaxDigits + 1), r.IntN(MaxDigits + 1)}
		x, y := ratOf(a, s.Left), ratOf(b, s.Right)
		check := func(name string, op func(a, b Int128) (Int128, bool), exact *big.Rat, scale int) {
			got, ok := op(a, b)
			checkRounded(t, x.String()+" "+name+" "+y.String(), got, ok, exact, scale)
		}
		check("+", s.Add, new(big.Rat).Add(x, y), s.Result)
		check("-", s.Sub, new(big.Rat).Sub(x, y), s.Result)
		check("*", s.Mul, new(big.Rat).Mul(x, y), s.Result)
		check("rescaled", func(a, _ Int128) (Int128, bool) { return a.Rescale(s.Left, s.Result) }, x, s.Result)
		if a.Compare(b) != a.Big().Cmp(b.Big()) {
			t.Fatalf("%v and %v compare as %d", a.Big(), b.Big(), a.Compare(b))
		}
		if b.IsZero() {
			continue
		}
		quotient := new(big.Rat).Quo(x, y)
		check("/", s.Div, quotient, s.Result)
		check("div", s.Quo, truncated(quotient), 0)
		check("%", s.Rem, new(big.Rat).Sub(x, new(big.Rat).Mul(truncated(quotient), y)), s.common())
	}
}

func TestMul64(t *testing.T) {
	edges := []int64{0, 1, -1, 1 << 32, -1 << 32, 123456789012345, math.MaxInt64, math.MinInt64}
	for _, a := range edges {
		for _, b := range edges {
			if got, want := Mul64(a, b).Big(), new(big.Int).Mul(big.NewInt(a), big.NewInt(b)); got.Cmp(want) != 0 {
				t.Errorf("%d * %d = %v, want %v", a, b, got, want)
			}
		}
	}
}

func TestTextAndFloatsAgainstBig(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range trials {
		v, scale, other := randomValue(r), r.IntN(MaxDigits+1), r.IntN(MaxDigits+1)
		exact := ratOf(v, scale)
		text := string(v.Append(nil, scale))
		if want := exact.FloatString(scale); text != want {
			t.Fatalf("text is %s, want %s", text, want)
		}
		if want := len(v.Abs().Big().String()); v.Digits() != want {
			t.Fatalf("%s has %d digits, want %d", text, v.Digits(), want)
		}
		want, ok := v.Rescale(scale, other)
		if got, err := Parse(text, other); (err == nil) != (ok && want.FitsPrecision(MaxDigits)) ||
			err == nil && got != want {
			t.Fatalf("Parse(%s, %d) = %v, %v; want %v", text, other, got.Big(), err, want.Big())
		}
		want64, _ := exact.Float64()
		want32, _ := exact.Float32()
		if v.ToFloat64(scale) != want64 || v.ToFloat32(scale) != want32 {
			t.Fatalf("%s is %v and %v, want %v and %v", text, v.ToFloat64(scale), v.ToFloat32(scale), want64, want32)
		}
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]int64{
		"1": 100, "+1.": 100, "-.5": -50, "1e2": 10000, "125E-3": 13, "-0.005": -1, "0.0049": 0,
		"0e99999999999999999999": 0, "1e-99999999999999999999": 0, strings.Repeat("0", 50) + "7": 700,
	} {
		if got, err := Parse(text, 2); err != nil || got != FromInt64(want) {
			t.Errorf("Parse(%q) = %v, %v; want %d", text, got.Big(), err, want)
		}
	}
	for text, want := range map[string]error{
		"": ErrSyntax, ".": ErrSyntax, "-": ErrSyntax, "1e": ErrSyntax, "e1": ErrSyntax, "1.2.3": ErrSyntax, " 1": ErrSyntax,
		"1e36": ErrRange, "1e99999999999999999999": ErrRange, strings.Repeat("9", 36) + ".995": ErrRange,
	} {
		if _, err := Parse(text, 2); !errors.Is(err, want) {
			t.Errorf("Parse(%q) fails with %v, want %v", text, err, want)
		}
	}
}

func TestSpellingEqual(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"07", "7.0"}: true, {"0.10", "1e-1"}: true, {"-0", "0.0e5"}: true, {"1200", "1.2E3"}: true,
		{"1", "-1"}: false, {"1", "10"}: false, {"12", "13"}: false, {"0", "1e-400"}: false,
	} {
		a, _ := Scan(pair[0])
		b, _ := Scan(pair[1])
		if a.Equal(b) != want {
			t.Errorf("%q equal: %t, want %t", pair, !want, want)
		}
	}
}

func TestFromFloat64(t *testing.T) {
	if got, ok := FromFloat64(1.005, 2); !ok || got != FromInt64(101) {
		t.Errorf("1.005 is %v, %t; want 101, from its spelling and not its bits", got.Big(), ok)
	}
	for _, f := range []float64{math.NaN(), math.Inf(-1), 1e38} {
		if got, ok := FromFloat64(f, 0); ok {
			t.Errorf("%v is %v, want no value", f, got.Big())
		}
	}
}
