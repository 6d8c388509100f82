package hashfn

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func cipherFunctions() []expr.Function {
	decrypt := expr.Function{
		Name:  "aes_decrypt",
		Title: expr.Title{Defaults: map[int]string{3: "GCM", 4: "DEFAULT", 5: ""}},
		Doc:   "aes_decrypt(b, key[, mode[, padding[, aad]]]) undoes aes_encrypt.",
		Params: []expr.Param{
			expr.BinaryParam,
			expr.BinaryParam,
			expr.StringParam,
			expr.StringParam,
			expr.BinaryParam,
		},
		Optional:  3,
		Result:    types.Binary,
		AddsNulls: true,
		Fails:     expr.MayFail,
		Kernel:    cipherKernel(false),
	}
	return []expr.Function{
		decrypt, define.Try(decrypt, "try_aes_decrypt"),
		{
			Name:  "aes_encrypt",
			Title: expr.Title{Defaults: map[int]string{3: "GCM", 4: "DEFAULT", 5: "", 6: ""}},
			Doc: "aes_encrypt(b, key[, mode[, padding[, iv[, aad]]]]) encrypts in 'GCM', the default, " +
				"'CBC' or 'ECB'. The result begins with the IV, by default a random one.",
			Params: []expr.Param{
				expr.BinaryParam,
				expr.BinaryParam,
				expr.StringParam,
				expr.StringParam,
				expr.BinaryParam,
				expr.BinaryParam,
			},
			Optional:  4,
			Result:    types.Binary,
			AddsNulls: true,
			Fails:     expr.MayFail,
			Kernel:    cipherKernel(true),
		},
	}
}

// An aesKey is a key, ready for each mode.
type aesKey struct {
	block cipher.Block
	gcm   cipher.AEAD
}

func newAESKey(key string) (k aesKey, err error) {
	if k.block, err = aes.NewCipher([]byte(key)); err != nil {
		return k, sqlerr.InvalidParameterValueAESKeyLength.New("an AES key has 16, 24 or 32 bytes, not %d", len(key))
	}
	k.gcm, err = cipher.NewGCM(k.block)
	return k, err
}

// An aesMode is known by the length of its IV.
type aesMode int

const (
	ecb aesMode = 0
	gcm aesMode = 12
	cbc aesMode = aes.BlockSize
)

func findAESMode(name, padding, iv, aad string) (aesMode, error) {
	mode := gcm
	usual := "NONE"
	switch {
	case strings.EqualFold(name, "ECB"):
		mode = ecb
		usual = "PKCS"
	case strings.EqualFold(name, "CBC"):
		mode = cbc
		usual = "PKCS"
	}
	switch {
	case mode == gcm && !strings.EqualFold(name, "GCM") ||
		!strings.EqualFold(padding, usual) && !strings.EqualFold(padding, "DEFAULT"):
		return mode, sqlerr.UnsupportedFeatureAESMode.New(
			"there is no AES mode %.20q with the padding %.20q", name, padding)
	case mode == ecb && iv != "":
		return mode, sqlerr.UnsupportedFeatureAESModeIv.New("the AES mode ECB takes no IV")
	case mode != gcm && aad != "":
		return mode, sqlerr.UnsupportedFeatureAESModeAad.New("only the AES mode GCM takes additional data")
	case iv != "" && len(iv) != int(mode):
		return mode, sqlerr.InvalidParameterValueAESIvLength.New(
			"the IV of the AES mode %s has %d bytes, not %d", name, mode, len(iv))
	}
	return mode, nil
}

func cipherKernel(encrypts bool) expr.Maker {
	return define.Stateful(func() kernel.Func {
		keys := kernel.Prepared[aesKey]{Prepare: newAESKey}
		return func(f *kernel.Frame) (*vector.Vector, error) {
			input := kernel.OperandOf[string](f.Args[0])
			keyText := kernel.OperandOf[string](f.Args[1])
			name := kernel.OperandOr(f, 2, "GCM")
			padding := kernel.OperandOr(f, 3, "DEFAULT")
			iv := kernel.OperandOr(f, 4, "")
			aad := kernel.OperandOr(f, 5, "")
			if !encrypts {
				iv, aad = aad, iv
			}
			return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) {
				key, keyErr := keys.Of(keyText.At(row))
				mode, modeErr := findAESMode(name.At(row), padding.At(row), iv.At(row), aad.At(row))
				dst, err := f.Grow(dst, len(input.At(row))+2*aes.BlockSize)
				if err := errors.Join(keyErr, modeErr, err); err != nil {
					return nil, err
				}
				if encrypts {
					return key.encrypt(dst, mode, vector.AsBytes(input.At(row)), iv.At(row),
						vector.AsBytes(aad.At(row))), nil
				}
				if dst, ok := key.decrypt(dst, mode, vector.AsBytes(input.At(row)), vector.AsBytes(aad.At(row))); ok {
					return dst, nil
				}
				return nil, sqlerr.InvalidParameterValueAESCryptoError.New(
					"the bytes were not encrypted with this key and mode; use try_aes_decrypt to get NULL instead")
			})
		}
	})
}

func (k aesKey) encrypt(dst []byte, mode aesMode, plain []byte, iv string, aad []byte) []byte {
	dst = slices.Grow(dst, int(mode))[:mode]
	if copy(dst, iv) == 0 {
		_, _ = rand.Read(dst) // It never fails.
	}
	if mode == gcm {
		return k.gcm.Seal(dst, dst, plain, aad)
	}
	dst = append(dst, plain...)
	padding := aes.BlockSize - len(plain)%aes.BlockSize
	for range padding {
		dst = append(dst, byte(padding))
	}
	if mode == cbc {
		cipher.NewCBCEncrypter(k.block, dst[:mode]).CryptBlocks(dst[mode:], dst[mode:])
		return dst
	}
	for block := range slices.Chunk(dst, aes.BlockSize) {
		k.block.Encrypt(block, block)
	}
	return dst
}

func (k aesKey) decrypt(dst []byte, mode aesMode, sealed, aad []byte) ([]byte, bool) {
	if len(sealed) < int(mode) || mode != gcm && len(sealed)%aes.BlockSize != 0 {
		return nil, false
	}
	iv := sealed[:mode]
	sealed = sealed[mode:]
	if mode == gcm {
		dst, err := k.gcm.Open(dst, iv, sealed, aad)
		return dst, err == nil
	}
	dst = append(dst, sealed...)
	if len(dst) == 0 {
		return dst, true
	}
	if mode == cbc {
		cipher.NewCBCDecrypter(k.block, iv).CryptBlocks(dst, dst)
	} else {
		for block := range slices.Chunk(dst, aes.BlockSize) {
			k.block.Decrypt(block, block)
		}
	}
	padding := dst[len(dst)-1]
	if padding == 0 || padding > aes.BlockSize {
		return nil, false
	}
	end := len(dst) - int(padding)
	return dst[:end], !slices.ContainsFunc(dst[end:], func(c byte) bool { return c != padding })
}
