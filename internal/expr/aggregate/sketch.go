package aggregate

import (
	"cmp"
	_ "embed"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/hashfn"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// sketching is approx_count_distinct: HyperLogLog++ over xxhash64, which gives Spark's estimate exactly.
// Its argument becomes the hash, and a register is a byte.
type sketching struct{}

const (
	defaultDeviation = 0.05
	minPrecision     = 4
	maxPrecision     = 26
)

func (sketching) configure(c *Call, u Use) error {
	if err := cmp.Or(c.checkArityBetween(1, 2), u.refuseOrder()); err != nil {
		return err
	}
	deviation := types.Value{Float: defaultDeviation}
	if len(c.Args) == 2 {
		var err error
		if deviation, err = c.takeConstant(1, types.Of(types.Double), u.Env); err != nil {
			return err
		}
	}
	precision := math.Ceil(2 * math.Log(1.106/deviation.Float) / math.Log(2))
	if !(precision >= minPrecision && precision <= maxPrecision) {
		return sqlerr.FailedFunctionCall.New("the relative error of `%s` must be from 0.0002 to 0.39", c.Function)
	}
	c.Options.Precision = int(precision)
	return nil
}

func (sketching) resolve(c *Call) error {
	c.Result.Type = types.Of(types.Long)
	c.Result.Nullable = false
	hash, err := hashfn.XXHash64(c.Args[0])
	if err != nil {
		return err
	}
	c.Args[0], err = expr.Call(expr.Case, expr.NotNull(c.Args[0]), hash)
	return err
}

func (sketching) states(Call) []types.Field { return listState }

func (sketching) accumulator(c Call, q *Quota) Accumulator {
	return &sketch{perGroup: perGroup[uint8]{quota: q}, precision: c.Options.Precision}
}

type sketch struct {
	perGroup[uint8]
	precision         int
	estimates, biases []float64 // read when they are first needed
}

func (s *sketch) Grow(n int) error { return s.perGroup.Grow(n << s.precision) }

func (s *sketch) Clear(n int) { s.perGroup.Clear(n << s.precision) }

func (s *sketch) registers(group int) []uint8 {
	return s.all[group<<s.precision : (group+1)<<s.precision]
}

func (s *sketch) Update(a *vector.Arena, args []*vector.Vector, rows Rows) {
	hashes := flat[int64](a, args[0])
	p := s.precision
	for i, group := range rows.without(a, args[0].Nulls) {
		hash := uint64(hashes[i])
		register := &s.all[uint64(group)<<p|hash>>(64-p)]
		*register = max(*register, uint8(bits.LeadingZeros64(hash<<p|1<<(p-1))+1))
	}
}

func (s *sketch) Merge(a *vector.Arena, states []*vector.Vector, rows Rows) {
	partial := flat[string](a, states[0])
	for i, group := range rows.without(a, nil) {
		registers := s.registers(int(group))
		for r, other := range vector.AsBytes(partial[i]) {
			registers[r] = max(registers[r], other)
		}
	}
}

func (s *sketch) AppendStates(a *vector.Arena, into []*vector.Vector, from, to int) []*vector.Vector {
	states := a.Strings(to - from)
	for i := range states {
		states[i] = vector.AsString(s.registers(from + i))
	}
	return append(into, vector.Wrap(a, listState[0].Type, states, nil))
}

func (s *sketch) Results(a *vector.Arena, from, to int) (*vector.Vector, error) {
	counts := vector.Alloc[int64](a, to-from)
	for i := range counts {
		counts[i] = int64(math.Round(s.estimate(s.registers(from + i))))
	}
	return vector.Wrap(a, countField.Type, counts, nil), nil
}

func (s *sketch) estimate(registers []uint8) float64 {
	var sum, zeros float64
	for _, register := range registers {
		sum = sum + math.Float64frombits((1023-uint64(register))<<52)
		zeros = zeros + float64(vector.Bit(register == 0)) // 2^-register
	}
	m := float64(len(registers))
	row := s.precision - minPrecision
	alpha := 0.7213 / (1 + 1.079/m)
	if small := [...]float64{0.673, 0.697, 0.709}; row < len(small) {
		alpha = small[row]
	}
	// Up to these counts, for each precision that was measured, counting the empty registers is the better estimate.
	thresholds := [...]float64{10, 20, 40, 80, 220, 400, 900, 1800, 3100, 6500, 15500, 20000, 50000, 120000, 350000}
	raw := alpha * m * m / sum
	linear := m * math.Log(m/zeros)
	measured := row < len(thresholds)
	switch {
	case zeros > 0 && (raw <= 2.5*m || measured && linear <= thresholds[row]):
		return linear
	case measured && raw < 5*m:
		return raw - s.bias(raw)
	}
	return raw
}

//go:embed sketch_bias.txt
var biasTable string

// bias returns the mean of the biases that were measured nearest to a raw estimate.
func (s *sketch) bias(raw float64) (sum float64) {
	const neighbours, commentLines = 6, 2
	if s.estimates == nil {
		lines := strings.Split(biasTable, "\n")[commentLines+2*(s.precision-minPrecision):]
		s.estimates = parseFloats(lines[0])
		s.biases = parseFloats(lines[1])
	}
	nearest, _ := slices.BinarySearch(s.estimates, raw)
	low := max(nearest-neighbours+1, 0)
	high := min(low+neighbours, len(s.estimates))
	for high < len(s.estimates) && math.Abs(raw-s.estimates[high]) < math.Abs(raw-s.estimates[low]) {
		low++
		high++
	}
	for _, bias := range s.biases[low:high] {
		sum += bias
	}
	return sum / float64(high-low)
}

func parseFloats(line string) (values []float64) {
	for field := range strings.FieldsSeq(line) {
		value, _ := strconv.ParseFloat(field, 64) // The table is a constant.
		values = append(values, value)
	}
	return values
}
