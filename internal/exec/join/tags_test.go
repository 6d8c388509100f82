package join

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestProbeTagsAgreesWithItsTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		slots, tagMask := make([]uint32, 2<<random.IntN(8)), ^uint32(0)<<(1+random.IntN(31))
		tag := func() uint32 { return random.Uint32N(8) << 29 & tagMask }
		for range random.IntN(4 * len(slots)) {
			slots[random.IntN(len(slots))] = tag() | random.Uint32()&^tagMask | 1
		}
		slots[random.IntN(len(slots))] = 0
		var homes, tags []uint32
		for range random.IntN(60) {
			homes, tags = append(homes, random.Uint32N(uint32(len(slots)))), append(tags, tag())
		}
		got, want := make([]uint32, len(homes)), make([]uint32, len(homes))
		probeTags(got, homes, tags, slots, tagMask)
		if probeTagsGeneric(want, homes, tags, slots, tagMask); !slices.Equal(got, want) {
			t.Fatalf("tags %x from %v in %x under %x: got %x, want %x", tags, homes, slots, tagMask, got, want)
		}
	}
}
