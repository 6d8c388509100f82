package mathfn

import (
	"math"
)

// Go's circular functions lose many digits where the result is small: sin near pi, and acos near 1, which is the
// distance between two near points on a sphere. These do not. The inverse ones use the approximations of fdlibm,
// which Java specifies, and so have its every digit.

// Half of pi, as the sum of three floats.
const (
	halfPiHigh = 1.5707963267948966
	halfPiLow  = 6.123233995736766e-17
	halfPiRest = -1.4973849048591698e-33
)

// maxReducedAngle bounds the angles that three floats of pi reduce exactly enough.
const maxReducedAngle = 1 << 45

// polynomial returns the sum of the powers of x times the coefficients, which start with the constant.
func polynomial(x float64, coefficients ...float64) float64 {
	sum := coefficients[len(coefficients)-1]
	for i := len(coefficients) - 2; i >= 0; i-- {
		sum = coefficients[i] + float64(x*sum)
	}
	return sum
}

// reduceAngle returns x as a whole number of quarter turns, and a rest of at most half of one.
func reduceAngle(x float64) (quarters int64, rest wide) {
	n := math.RoundToEven(x * (2 / math.Pi))
	rest = wide{math.FMA(-n, halfPiHigh, x), 0} // exact
	return int64(n), rest.plus(wide{-n, 0}.times(wide{halfPiLow, halfPiRest}))
}

func javaSin(x float64) float64 {
	if x == 0 || !(math.Abs(x) < maxReducedAngle) {
		return math.Sin(x)
	}
	return sineOf(reduceAngle(x))
}

func javaCos(x float64) float64 {
	if !(math.Abs(x) < maxReducedAngle) {
		return math.Cos(x)
	}
	quarters, rest := reduceAngle(x)
	return sineOf(quarters+1, rest)
}

// sineOf sums Taylor's series, the first terms in twice the precision. So the result is nearly always the nearest
// float, as Java's is.
func sineOf(quarters int64, r wide) float64 {
	square := r.times(r)
	z := square.high
	var sum wide
	if quarters&1 == 0 {
		tail := z * polynomial(z, 1.0/120, -1.0/5040, 1.0/362880, -1.0/39916800, 1.0/6227020800,
			-1.0/1307674368000, 1.0/355687428096000, -1.0/121645100408832000)
		minusSixth := wide{-0.16666666666666666, -9.25185853854297e-18}
		sum = r.plus(r.times(square).times(minusSixth.plus(wide{tail, 0})))
	} else {
		tail := z * polynomial(z, 1.0/24, -1.0/720, 1.0/40320, -1.0/3628800, 1.0/479001600,
			-1.0/87178291200, 1.0/20922789888000, -1.0/6402373705728000)
		sum = wide{1, 0}.plus(square.times(wide{-0.5, 0}.plus(wide{tail, 0})))
	}
	if quarters&2 != 0 {
		return -sum.high
	}
	return sum.high
}

// javaTan is the tangent rounded to the nearest float, as Java's nearly always is.
// It sums Lambert's continued fraction.
func javaTan(x float64) float64 {
	if abs := math.Abs(x); abs < 0x1p-27 || !(abs < maxReducedAngle) {
		return math.Tan(x)
	}
	quarters, r := reduceAngle(x)
	square := r.times(wide{-r.high, -r.low})
	above := wide{23, 0}
	below := wide{1, 0}
	for odd := 21.0; odd > 0; odd -= 2 {
		next := above.times(wide{odd, 0}).plus(square.times(below))
		below = above
		above = next
	}
	if quarters%2 == 0 {
		return r.times(below).over(above).high
	}
	return -above.over(r.times(below)).high
}

// arcsineExcess returns asin(x)/x - 1, given the square of an x up to a half.
func arcsineExcess(square float64) float64 {
	above := polynomial(square, 1.66666666666666657415e-01, -3.25565818622400915405e-01, 2.01212532134862925881e-01,
		-4.00555345006794114027e-02, 7.91534994289814532176e-04, 3.47933107596021167570e-05)
	below := polynomial(square, 1, -2.40339491173441421878e+00, 2.02094576023350569471e+00,
		-6.88283971605453293030e-01, 7.70381505559019352791e-02)
	return square * above / below
}

// wideRoot returns the square root of x, with a high part of so few digits that its square is exact.
func wideRoot(x float64) wide {
	root := math.Sqrt(x)
	high := leadingBits(root)
	return wide{high, (x - high*high) / (root + high)}
}

// javaAsin takes an x above a half through asin(x) = pi/2 - 2 asin(sqrt((1-x)/2)).
func javaAsin(x float64) float64 {
	abs := math.Abs(x)
	if abs < 0.5 {
		return x + float64(x*arcsineExcess(x*x))
	}
	square := (1 - abs) / 2
	root := math.Sqrt(square)
	excess := float64(root * arcsineExcess(square))
	if !(abs < 0.975) {
		return math.Copysign(halfPiHigh-(2*(root+excess)-halfPiLow), x)
	}
	parts := wideRoot(square)
	small := 2*excess - (halfPiLow - 2*parts.low)
	large := halfPiHigh/2 - 2*parts.high
	return math.Copysign(halfPiHigh/2-(small-large), x)
}

// javaAcos takes an x above a half through acos(x) = 2 asin(sqrt((1-x)/2)).
func javaAcos(x float64) float64 {
	if math.Abs(x) < 0.5 {
		return halfPiHigh - (x - (halfPiLow - float64(x*arcsineExcess(x*x))))
	}
	if x == 1 {
		return 0
	}
	square := (1 - math.Abs(x)) / 2
	root := math.Sqrt(square)
	excess := float64(root * arcsineExcess(square))
	if x < 0 {
		return math.Pi - 2*(root+(excess-halfPiLow))
	}
	parts := wideRoot(square)
	return 2 * (parts.high + (excess + parts.low))
}

// javaAtan adds a series to the nearest of five known angles.
func javaAtan(x float64) float64 {
	var known wide
	t := math.Abs(x) // becomes the tangent of the rest of the angle
	switch {
	case t < 7.0/16:
	case t < 11.0/16:
		known = wide{4.63647609000806093515e-01, 2.26987774529616870924e-17}
		t = (2*t - 1) / (2 + t)
	case t < 19.0/16:
		known = wide{halfPiHigh / 2, halfPiLow / 2}
		t = (t - 1) / (t + 1)
	case t < 39.0/16:
		known = wide{9.82793723247329054082e-01, 1.39033110312309984516e-17}
		t = (t - 1.5) / (1 + float64(1.5*t))
	default:
		known = wide{halfPiHigh, halfPiLow}
		t = -1 / t
	}
	square := t * t
	fourth := square * square
	added := square * polynomial(fourth, 3.33333333333329318027e-01, 1.42857142725034663711e-01,
		9.09088713343650656196e-02, 6.66107313738753120669e-02, 4.97687799461593236017e-02, 1.62858201153657823623e-02)
	taken := fourth * polynomial(fourth, 1.99999999998764832476e-01, 1.11111104054623557880e-01,
		7.69187620504482999495e-02, 5.83357013379057348645e-02, 3.65315727442169155270e-02)
	shortfall := float64(t * (float64(added) - float64(taken)))
	return math.Copysign(known.high-((shortfall-known.low)-t), x)
}

// javaAtan2 takes a negative zero for zero, as Spark does.
func javaAtan2(y, x float64) float64 {
	ratio := math.Abs(y / x)
	if ratio > 0x1p60 {
		return math.Copysign(halfPiHigh, y)
	}
	if !(ratio > 0) {
		return math.Atan2(y+0, x+0)
	}
	angle := javaAtan(ratio)
	if x < 0 {
		angle = math.Pi - (angle - 2*halfPiLow)
	}
	return math.Copysign(angle, y)
}
