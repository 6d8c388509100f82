package mathfn

import (
	"math"
)

// These have Java's last digit, where Go's functions often have another. Each conversion to float64
// keeps the compiler from fusing a multiplication with an addition.

// ln 2 in two parts, of which the first times any exponent is exact.
const (
	ln2High = 6.93147180369123816490e-01
	ln2Low  = 1.90821492927058770002e-10
)

// javaExp is StrictMath.exp: 2^k times a rational function of what is left of x after k times ln 2.
func javaExp(x float64) float64 {
	if abs := math.Abs(x); abs < 0x1p-28 {
		return 1 + x
	} else if !(abs < 746) {
		return math.Exp(x)
	}
	k := math.Trunc(float64(x*math.Log2E) + math.Copysign(0.5, x))
	high := x - float64(k*ln2High)
	low := float64(k * ln2Low)
	return math.Ldexp(1-((low-expExcess(high-low))-high), int(k))
}

// expExcess returns e^r - 1 - r, for an r up to half of ln 2.
func expExcess(r float64) float64 {
	square := r * r
	c := r - float64(square*polynomial(square, 1.66666666666666019037e-01, -2.77777777770155933842e-03,
		6.61375632143793436117e-05, -1.65339022054652515390e-06, 4.13813679705723846039e-08))
	return r * c / (2 - c)
}

// Past largeHyperbolic, e^-x is too small to count beside e^x.
const largeHyperbolic = 22

// halfExp returns e^x / 2, also where e^x is infinite.
func halfExp(x float64) float64 {
	if whole := javaExp(x); !math.IsInf(whole, 1) {
		return whole / 2
	}
	root := javaExp(x / 2)
	return root / 2 * root
}

func javaCosh(x float64) float64 {
	x = math.Abs(x)
	if x < math.Ln2/2 {
		t := math.Expm1(x)
		return 1 + t*t/(2*(1+t))
	} else if x < largeHyperbolic {
		t := javaExp(x)
		return t/2 + 0.5/t
	}
	return halfExp(x)
}

func javaSinh(x float64) float64 {
	abs := math.Abs(x)
	switch t := math.Expm1(abs); {
	case abs < 0x1p-28:
		return x
	case abs < 1:
		return math.Copysign((2*t-t*t/(t+1))/2, x)
	case abs < largeHyperbolic:
		return math.Copysign((t+t/(t+1))/2, x)
	}
	return math.Copysign(halfExp(abs), x)
}

func javaTanh(x float64) float64 {
	abs := math.Abs(x)
	switch {
	case abs < 0x1p-55:
		return x
	case abs < 1:
		t := math.Expm1(-2 * abs)
		return math.Copysign(t/(t+2), x)
	}
	return math.Copysign(1-2/(math.Expm1(2*abs)+2), x)
}

// sparkAsinh is Spark's formula, and so has its digits.
func sparkAsinh(x float64) float64 {
	square := float64(x * x)
	if math.IsInf(square, 1) {
		return math.Copysign(javaLog(math.Abs(x))+math.Ln2, x)
	}
	return javaLog(x + math.Sqrt(square+1))
}

func sparkAcosh(x float64) float64 {
	square := float64(x * x)
	if math.IsInf(square, 1) {
		return javaLog(x) + math.Ln2
	}
	if x < 1 {
		return math.NaN()
	}
	return javaLog(x + math.Sqrt(square-1))
}

func sparkAtanh(x float64) float64 { return (math.Log1p(x) - math.Log1p(-x)) / 2 }

// javaLog is StrictMath.log: k times ln 2, plus a series in what is left of x after 2^k.
// Go's Log has other last digits, and on amd64 is wrong for subnormal numbers.
func javaLog(x float64) float64 {
	if !(0 < x && x <= math.MaxFloat64) {
		return math.Log(x)
	}
	fraction, exponent := math.Frexp(x)
	leading := math.Float64bits(fraction) >> 32 & 0xfffff // by which Java chooses a formula
	if leading < 0x6a09c {                                // below the square root of a half
		fraction *= 2
		exponent--
	}
	f := fraction - 1
	high := float64(float64(exponent) * ln2High)
	low := float64(float64(exponent) * ln2Low)
	if math.Abs(f) < 0x1p-20 {
		return high - ((float64(f*f*(0.5-float64(1.0/3*f))) - low) - f)
	}
	s := f / (2 + f)
	square := s * s
	fourth := square * square
	odd := square * polynomial(fourth,
		6.666666666666735130e-01, 2.857142874366239149e-01, 1.818357216161805012e-01, 1.479819860511658591e-01)
	even := fourth * polynomial(fourth, 3.999999999940941908e-01, 2.222219843214978396e-01, 1.531383769920937332e-01)
	series := float64(odd) + float64(even)
	if leading < 0x6147a || leading > 0x6b851 {
		return high - ((float64(s*(f-series)) - low) - f)
	}
	half := float64(f / 2 * f)
	return high - ((half - (float64(s*(half+series)) + low)) - f)
}

// javaLog10 takes the power of two apart, which makes it exact at the powers of ten.
func javaLog10(x float64) float64 {
	const log2High, log2Low = 3.01029995663611771306e-01, 3.69423907715893078616e-13
	fraction, exponent := math.Frexp(x)
	if exponent > 0 {
		fraction *= 2
		exponent--
	}
	k := float64(exponent)
	return float64(k*log2Low) + float64(math.Log10E*javaLog(fraction)) + float64(k*log2High)
}

// javaCbrt takes one step of Newton's method from a root that is rounded up to 20 bits, as Java does.
func javaCbrt(x float64) float64 {
	root := math.Cbrt(x)
	if root == 0 || math.IsInf(root, 0) {
		return root
	}
	root = math.Float64frombits(math.Float64bits(root)&^math.MaxUint32 + 1<<32)
	quotient := x / (root * root)
	return root + float64(root*((quotient-root)/(2*root+quotient)))
}

// javaHypot sums the squares in parts, the largest of which is exact.
func javaHypot(x, y float64) float64 {
	a := max(math.Abs(x), math.Abs(y))
	b := min(math.Abs(x), math.Abs(y))
	if !(0x1p-500 < b && a < 0x1p500) {
		return math.Hypot(x, y)
	}
	gap := a - b
	if gap > b {
		high := leadingBits(a)
		return math.Sqrt(high*high + (float64(b*b) + float64((a-high)*(a+high))))
	}
	// a*a + b*b is 2ab + gap*gap.
	highA := leadingBits(2 * a)
	highB := leadingBits(b)
	rest := float64(highA*(b-highB)) + float64((2*a-highA)*b)
	return math.Sqrt(highA*highB + (float64(gap*gap) + rest))
}

// leadingBits cuts x to 21 bits, so that a product of two such numbers is exact.
func leadingBits(x float64) float64 {
	return math.Float64frombits(math.Float64bits(x) &^ math.MaxUint32)
}

// A wide is a sum of two floats, which has about 32 digits.
type wide struct{ high, low float64 }

func (a wide) plus(b wide) wide {
	sum := a.high + b.high
	ofB := sum - a.high
	low := (a.high - (sum - ofB)) + (b.high - ofB) + a.low + b.low
	high := sum + low
	return wide{high, low - (high - sum)}
}

func (a wide) times(b wide) wide {
	high := float64(a.high * b.high)
	return wide{high, math.FMA(a.high, b.high, -high) + a.high*b.low + a.low*b.high}
}

func (a wide) over(b wide) wide {
	first := a.high / b.high
	return wide{first, 0}.plus(wide{a.plus(b.times(wide{-first, 0})).high / b.high, 0})
}
