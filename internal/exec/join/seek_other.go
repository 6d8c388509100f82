//go:build !amd64

package join

func seek(found, homes, tags, slots []uint32, tagMask uint32) {
	seekEach(found, homes, tags, slots, tagMask)
}
