//go:build !amd64

package codec

import "github.com/klauspost/compress/s2"

func decodeSnappyBlock(dst, src []byte) error {
	_, err := s2.Decode(dst, src)
	return err
}

func expand(out, in []byte, from, to int) (newFrom, newTo int) {
	return expandPortably(out, in, from, to)
}
