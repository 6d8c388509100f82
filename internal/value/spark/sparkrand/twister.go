package sparkrand

const twisterWords = 624

// A Twister is MT19937, the generator of uuid.
type Twister struct {
	words [twisterWords]uint32
	at    int
}

// NewTwister takes the seed's two halves as the key of the reference init_by_array.
func NewTwister(seed int64) (t Twister) {
	w := &t.words
	w[0] = 19650218
	for i := 1; i < twisterWords; i++ {
		w[i] = 1812433253*(w[i-1]^w[i-1]>>30) + uint32(i)
	}
	key := [2]uint32{uint32(seed >> 32), uint32(seed)}
	i := 1
	stir := func(factor, addend uint32) {
		w[i] = w[i] ^ (w[i-1]^w[i-1]>>30)*factor + addend
		i++
		if i == twisterWords {
			w[0] = w[twisterWords-1]
			i = 1
		}
	}
	for k := range twisterWords {
		stir(1664525, key[k%2]+uint32(k%2))
	}
	for range twisterWords - 1 {
		stir(1566083941, -uint32(i))
	}
	w[0] = 1 << 31
	return t
}

func (t *Twister) next() uint64 {
	w := &t.words
	i := t.at
	t.at = (i + 1) % twisterWords
	y := w[i]&(1<<31) | w[t.at]&(1<<31-1)
	w[i] = w[(i+397)%twisterWords] ^ y>>1 ^ (y&1)*0x9908b0df
	y = w[i] ^ w[i]>>11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return uint64(y ^ y>>18)
}

// Uint64 returns any uint64.
func (t *Twister) Uint64() uint64 { return t.next()<<32 | t.next() }

// Below returns a number from 0 up to n, which is positive and fits an int32, as Apache Commons Math draws it.
func (t *Twister) Below(n int) int {
	if n&(n-1) == 0 {
		return int(uint64(n) * (t.next() >> 1) >> 31)
	}
	for {
		if bits := int(t.next() >> 1); bits-bits%n+n <= 1<<31 {
			return bits % n
		}
	}
}
