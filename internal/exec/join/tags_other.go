//go:build !amd64

package join

func probeTags(found, homes, tags, slots []uint32, tagMask uint32) {
	probeTagsGeneric(found, homes, tags, slots, tagMask)
}
