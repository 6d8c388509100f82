package expr

import "math"

// power is e^(y ln x), with the exponent in twice the precision. So it has the last digit of StrictMath.pow nearly
// always, where Go's Pow loses one at each squaring.
func power(x, y float64) float64 {
	switch {
	case y == 2:
		return x * x
	case math.IsNaN(y) || math.IsInf(y, 0) && math.Abs(x) == 1:
		return math.NaN() // as in Java
	case y == 0.5 || math.Abs(y) == 1 || math.Abs(y) > 1<<64 || x == 0 || !(math.Abs(x) <= math.MaxFloat64):
		return math.Pow(x, y)
	case x < 0:
		return math.Pow(-1, y) * power(-x, y)
	}
	return wideExp(wideLog(x).times(wide{y, 0}))
}

// ln2Rest is what the float math.Ln2 lacks.
const ln2Rest = 2.3190468138462996e-17

// wideLog returns the logarithm of a positive x, from the series of ln((1+s) / (1-s)).
func wideLog(x float64) wide {
	fraction, exponent := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction *= 2
		exponent--
	}
	s := wide{fraction - 1, 0}.over(wide{fraction, 0}.plus(wide{1, 0}))
	square := s.times(s)
	tail := square.high * polynomial(square.high,
		1.0/5, 1.0/7, 1.0/9, 1.0/11, 1.0/13, 1.0/15, 1.0/17, 1.0/19, 1.0/21, 1.0/23, 1.0/25)
	third := wide{1.0 / 3, 1.850371707708594e-17}
	half := s.plus(s.times(square).times(third.plus(wide{tail, 0})))
	return wide{math.Ln2, ln2Rest}.times(wide{float64(exponent), 0}).plus(wide{2 * half.high, 2 * half.low})
}

// wideExp is javaExp of an exponent in twice the precision.
func wideExp(x wide) float64 {
	if math.Abs(x.high) > 746 {
		return math.Exp(x.high)
	}
	k := math.Round(x.high * math.Log2E)
	r := x.plus(wide{math.Ln2, ln2Rest}.times(wide{-k, 0}))
	excess := expExcess(r.high) + (r.low + float64(r.high*r.low))
	return math.Ldexp(1+(excess+r.high), int(k))
}
