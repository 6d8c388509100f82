package mathfn

import (
	"math"
	"sync"
)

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

// A fraction from 0.7 to 1.42 comes within 1.2% of 1 when it is multiplied by one of these sixty-fourths.
const firstScale, lastScale, scaleUnit = 45, 91, 64

// logsOfScales has their logarithms, from the series of ln((1+s) / (1-s)).
var logsOfScales = sync.OnceValue(func() *[lastScale + 1]wide {
	var logs [lastScale + 1]wide
	for scale := firstScale; scale <= lastScale; scale++ {
		s := wide{float64(scale - scaleUnit), 0}.over(wide{float64(scale + scaleUnit), 0})
		square := s.times(s)
		var series wide
		for odd := 33.0; odd > 0; odd -= 2 {
			series = series.times(square).plus(wide{2, 0}.over(wide{odd, 0}))
		}
		logs[scale] = series.times(s)
	}
	return &logs
})

// wideLog returns the logarithm of a positive x, to about 20 digits. The table leaves only a short series,
// most of which needs no second float.
func wideLog(x float64) wide {
	fraction, exponent := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction *= 2
		exponent--
	}
	scale := int(scaleUnit/fraction + 0.5)
	logOfScale := logsOfScales()[scale]
	k := float64(exponent)
	known := wide{k * ln2High, float64(k * ln2Low)}.plus(wide{-logOfScale.high, -logOfScale.low})

	r := math.FMA(fraction, float64(scale)/scaleUnit, -1) // exact, since the scale has seven bits
	square := r * r
	odd := polynomial(square, 1.0/3, 1.0/5, 1.0/7, 1.0/9, 1.0/11)
	even := polynomial(square, 1.0/4, 1.0/6, 1.0/8, 1.0/10)
	tail := float64(square * r * (odd - float64(r*even)))
	return known.plus(wide{r, tail}.plus(wide{r, 0}.times(wide{-r / 2, 0})))
}

// wideExp is javaExp of an exponent in twice the precision.
func wideExp(x wide) float64 {
	if math.Abs(x.high) > 746 {
		return math.Exp(x.high)
	}
	k := math.RoundToEven(x.high * math.Log2E)
	exact := x.high - k*ln2High
	rest := x.low - float64(k*ln2Low)
	r := exact + rest
	lost := rest - (r - exact)
	excess := expExcess(r) + (lost + float64(r*lost))
	return math.Ldexp(1+(excess+r), int(k))
}
