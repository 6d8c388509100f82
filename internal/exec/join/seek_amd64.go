package join

// seek is seekEach, comparing eight slots at once and asking for those of later rows meanwhile.
// The slices but the last are of one length.
//
//go:noescape
func seek(found, homes, tags, slots []uint32, tagMask uint32)
