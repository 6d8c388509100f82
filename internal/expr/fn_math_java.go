package expr

import "math"

// These have Java's last digit, where Go's functions often have another. Each conversion to float64
// keeps the compiler from fusing a multiplication with an addition.

// javaExp is StrictMath.exp: 2^k times a rational function of what is left of x after k times ln 2.
func javaExp(x float64) float64 {
	const ln2High, ln2Low = 6.93147180369123816490e-01, 1.90821492927058770002e-10
	if abs := math.Abs(x); abs < 0x1p-28 {
		return 1 + x
	} else if !(abs < 746) {
		return math.Exp(x)
	}
	k := math.Trunc(float64(x*math.Log2E) + math.Copysign(0.5, x))
	high, low := x-float64(k*ln2High), float64(k*ln2Low)
	r := high - low
	square, series := r*r, 0.0
	for _, coefficient := range [...]float64{
		4.13813679705723846039e-08, -1.65339022054652515390e-06, 6.61375632143793436117e-05, -2.77777777770155933842e-03, 1.66666666666666019037e-01,
	} {
		series = float64(square * (coefficient + series))
	}
	c := r - series
	return math.Ldexp(1-((low-r*c/(2-c))-high), int(k))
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
	if x = math.Abs(x); x < math.Ln2/2 {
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

// javaTan is the tangent rounded to the nearest float, as Java's nearly always is. It sums Lambert's continued fraction.
func javaTan(x float64) float64 {
	if abs := math.Abs(x); abs < 0x1p-27 || !(abs < 1<<30) {
		return math.Tan(x)
	}
	quarters, r := math.Round(x*(2/math.Pi)), wide{x, 0}
	for _, part := range [...]float64{1.5707963267948966, 6.123233995736766e-17, -1.4973849048591698e-33} { // of half of pi
		r = r.plus(wide{-quarters, 0}.times(wide{part, 0}))
	}
	square, above, below := r.times(wide{-r.high, -r.low}), wide{23, 0}, wide{1, 0}
	for odd := 21.0; odd > 0; odd -= 2 {
		above, below = above.times(wide{odd, 0}).plus(square.times(below)), above
	}
	if int64(quarters)%2 == 0 {
		return r.times(below).over(above).high
	}
	return -above.over(r.times(below)).high
}
