package textfile

import (
	"unicode"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// ascii is US-ASCII as Java has it: any other byte reads as U+FFFD, and any other character is written as '?'.
type ascii struct{}

func (ascii) NewDecoder() *encoding.Decoder {
	byteToRune := charmap.ISO8859_1.NewDecoder()
	return &encoding.Decoder{Transformer: transform.Chain(byteToRune, replaceNonASCII(unicode.ReplacementChar))}
}

func (ascii) NewEncoder() *encoding.Encoder {
	return &encoding.Encoder{Transformer: replaceNonASCII('?')}
}

func replaceNonASCII(replacement rune) transform.Transformer {
	return runes.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return replacement
		}
		return r
	})
}
