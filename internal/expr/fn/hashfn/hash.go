package hashfn

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash/crc32"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/spark/sparkhash"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func hashFunctions() []expr.Function {
	return []expr.Function{
		murmur3Function(),
		xxHash64Function(),
		{
			Name:   "md5",
			Doc:    "md5(b) is the MD5 digest of b, in hexadecimal.",
			Params: []expr.Param{expr.BinaryParam},
			Result: types.String,
			Kernel: expr.Text1(func(dst []byte, s string) ([]byte, error) {
				sum := md5.Sum(vector.AsBytes(s))
				return hex.AppendEncode(dst, sum[:]), nil
			}),
		},
		{
			Name:    "sha1",
			Aliases: []string{"sha"},
			Doc:     "sha1(b) is the SHA-1 digest of b, in hexadecimal.",
			Params:  []expr.Param{expr.BinaryParam},
			Result:  types.String,
			Kernel: expr.Text1(func(dst []byte, s string) ([]byte, error) {
				sum := sha1.Sum(vector.AsBytes(s))
				return hex.AppendEncode(dst, sum[:]), nil
			}),
		},
		{
			Name: "sha2",
			Doc: "sha2(b, bits) is the SHA-2 digest of b with 224, 256 (or 0), 384 or 512 bits, " +
				"in hexadecimal; otherwise NULL.",
			Params:    []expr.Param{expr.BinaryParam, expr.IntParam},
			Result:    types.String,
			AddsNulls: true,
			Kernel:    expr.Text2(appendSHA2),
		},
		{
			Name:   "crc32",
			Doc:    "crc32(b) is the CRC-32 checksum of b.",
			Params: []expr.Param{expr.BinaryParam},
			Result: types.Long,
			Kernel: expr.Total1(func(s string) int64 { return int64(crc32.ChecksumIEEE(vector.AsBytes(s))) }),
		},
	}
}

// Murmur3 returns hash(args).
func Murmur3(args ...*expr.Expr) (*expr.Expr, error) { return murmur3Function().Call(args...) }

// XXHash64 returns xxhash64(args).
func XXHash64(args ...*expr.Expr) (*expr.Expr, error) { return xxHash64Function().Call(args...) }

func murmur3Function() expr.Function {
	return rowHash("hash", "hash(x, ...) is Spark's 32-bit Murmur3 hash of the values.", types.Int, sparkhash.Murmur3)
}

func xxHash64Function() expr.Function {
	return rowHash("xxhash64", "xxhash64(x, ...) is Spark's 64-bit xxHash of the values.", types.Long,
		sparkhash.XXHash64)
}

func rowHash[H kernel.Integer](
	name, doc string, result types.Kind, mix func(*vector.Arena, []H, *vector.Vector) error,
) expr.Function {
	return expr.Function{
		Name:     name,
		Doc:      doc,
		Params:   []expr.Param{expr.AnyParam},
		Variadic: true,
		Nullable: expr.NeverNull,
		Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
			if slices.ContainsFunc(expr.TypesOf(args), types.Type.HoldsMap) {
				return types.Type{}, sqlerr.DatatypeMismatchHashMapType.New(
					"`%s` cannot take a map, since equal maps may differ in order", name)
			}
			return types.Of(result), nil
		},
		Kernel: expr.FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
			hashes := vector.Fill(kernel.Output[H](f), sparkhash.Seed)
			for _, arg := range f.Args {
				if err := mix(f.Arena, hashes, arg); err != nil {
					return nil, err
				}
			}
			return kernel.Finish(f, hashes)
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
	return nil, kernel.ErrNull
}
