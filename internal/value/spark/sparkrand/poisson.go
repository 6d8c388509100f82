package sparkrand

import "math"

// MaxPoissonMean is the mean from which Spark draws by another method than Poisson's.
const MaxPoissonMean = 40

const wellWords = 624

// A Poisson says how often a sample with replacement has each row. Its bits are those of WELL19937c.
type Poisson struct {
	words      [wellWords]uint32
	at         int
	noneChance float64
}

// NewPoisson returns the generator of a partition, for a mean below MaxPoissonMean.
func NewPoisson(mean float64, seed int64, partition int) Poisson {
	p := Poisson{noneChance: math.Exp(-mean)}
	own := javaLong(seed, partition)
	p.words[0] = uint32(own >> 32)
	p.words[1] = uint32(own)
	for i := 2; i < wellWords; i++ {
		earlier := int64(int32(p.words[i-2]))
		p.words[i] = uint32(1812433253*(earlier^earlier>>30) + int64(i))
	}
	return p
}

// javaLong returns the long that a java.util.Random gives after it has skipped some.
func javaLong(seed int64, skipped int) (long int64) {
	const multiplier, increment, mask = 0x5deece66d, 11, 1<<48 - 1
	state := (seed ^ multiplier) & mask
	for range 2 * (skipped + 1) {
		state = (state*multiplier + increment) & mask
		long = long<<32 + int64(int32(state>>16))
	}
	return long
}

func (p *Poisson) next26() uint64 {
	const top = 1 << 31
	last := (p.at + wellWords - 1) % wellWords
	beforeLast := (p.at + wellWords - 2) % wellWords
	here := p.words[p.at]
	a := p.words[(p.at+70)%wellWords]
	b := p.words[(p.at+179)%wellWords]
	c := p.words[(p.at+449)%wellWords]
	x := here ^ here<<25 ^ a ^ a>>27
	y := b>>9 ^ c ^ c>>1
	mixed := x ^ y
	out := p.words[last]&top ^ p.words[beforeLast]&^top ^ x ^ x<<9 ^ y ^ y<<21 ^ mixed ^ mixed>>21
	p.words[p.at] = mixed
	p.words[last] = out
	p.at = last
	p.words[beforeLast] &= top
	out ^= out << 7 & 0xe46e1700
	out ^= out << 15 & 0x9b868000
	return uint64(out >> 6)
}

// Count multiplies uniform values until their product is below the chance of a count of 0.
func (p *Poisson) Count() (count int32) {
	for product := 1.0; ; count++ {
		product *= float64(p.next26()<<26|p.next26()) / (1 << 52)
		if product < p.noneChance {
			return count
		}
	}
}
