package join

// probeTags is probeTagsGeneric, comparing eight slots at once while it prefetches those of later rows.
// found, homes and tags are of one length.
//
//go:noescape
func probeTags(found, homes, tags, slots []uint32, tagMask uint32)
