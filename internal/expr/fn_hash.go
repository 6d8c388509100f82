package expr

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash/crc32"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/spark/sparkhash"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func hashFunctions() []function {
	return []function{
		rowHash("hash", "hash(x, ...) is Spark's 32-bit Murmur3 hash of the values.", types.Int, sparkhash.Murmur3),
		rowHash("xxhash64", "xxhash64(x, ...) is Spark's 64-bit xxHash of the values.", types.Long, sparkhash.XXHash64),
		{
			name: "md5", doc: "md5(b) is the MD5 digest of b, in hexadecimal.", params: []param{binaryParam}, result: types.String,
			kernel: text1(func(dst []byte, s string) ([]byte, error) {
				sum := md5.Sum(vector.AsBytes(s))
				return hex.AppendEncode(dst, sum[:]), nil
			}),
		},
		{
			name: "sha1", aliases: []string{"sha"}, doc: "sha1(b) is the SHA-1 digest of b, in hexadecimal.",
			params: []param{binaryParam}, result: types.String,
			kernel: text1(func(dst []byte, s string) ([]byte, error) {
				sum := sha1.Sum(vector.AsBytes(s))
				return hex.AppendEncode(dst, sum[:]), nil
			}),
		},
		{
			name: "sha2", doc: "sha2(b, bits) is the SHA-2 digest of b with 224, 256 (or 0), 384 or 512 bits, in hexadecimal; otherwise NULL.",
			params: []param{binaryParam, intParam}, result: types.String, addsNulls: true, kernel: text2(appendSHA2),
		},
		{
			name: "crc32", doc: "crc32(b) is the CRC-32 checksum of b.", params: []param{binaryParam}, result: types.Long,
			kernel: total1(func(s string) int64 { return int64(crc32.ChecksumIEEE(vector.AsBytes(s))) }),
		},
	}
}

func rowHash[H integer](name, doc string, result types.Kind, mix func(*vector.Arena, []H, *vector.Vector) error) function {
	return function{
		name: name, doc: doc, params: []param{anyParam}, variadic: true, nullable: neverNull,
		resolve: func(args []*Expr) (types.Type, error) {
			if slices.ContainsFunc(typesOf(args), types.Type.HoldsMap) {
				return types.Type{}, sqlerr.DatatypeMismatchHashMapType.New("`%s` cannot take a map, since equal maps may differ in order", name)
			}
			return types.Of(result), nil
		},
		kernel: fixed(func(f *frame) (*vector.Vector, error) {
			hashes := vector.Fill(output[H](f), sparkhash.Seed)
			for _, arg := range f.args {
				if err := mix(f.arena, hashes, arg); err != nil {
					return nil, err
				}
			}
			return finish(f, hashes)
		}),
	}
}

func appendSHA2(dst []byte, s string, bits int32) ([]byte, error) {
	switch b := vector.AsBytes(s); bits {
	case 224:
		sum := sha256.Sum224(b)
		return hex.AppendEncode(dst, sum[:]), nil
	case 0, 256:
		sum := sha256.Sum256(b)
		return hex.AppendEncode(dst, sum[:]), nil
	case 384:
		sum := sha512.Sum384(b)
		return hex.AppendEncode(dst, sum[:]), nil
	case 512:
		sum := sha512.Sum512(b)
		return hex.AppendEncode(dst, sum[:]), nil
	}
	return nil, errNull
}
