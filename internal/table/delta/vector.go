package delta

import (
	"encoding/binary"
	"strings"

	"github.com/google/uuid"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/dataset"
)

type vectorDescriptor struct {
	Storage      string `json:"storageType"`
	PathOrInline string `json:"pathOrInlineDv"`
	Offset       int64  `json:"offset"`
	Size         int64  `json:"sizeInBytes"`
	Rows         int64  `json:"cardinality"`
}

// uuidLetters is the length of a UUID in Z85.
const uuidLetters = 20

func (l *log) deletionVector(d *vectorDescriptor, dataFile string) (v *dataset.DeletionVector, err error) {
	// The first byte of a file is its format's version.
	v = &dataset.DeletionVector{Offset: max(d.Offset, 1), Size: d.Size, Rows: d.Rows}
	switch d.Storage {
	case "p":
		v.Path, err = l.locate(l.table, d.PathOrInline)
		return v, err
	case "u": // a folder's name, if any, and the UUID in the file's name
		cut := max(len(d.PathOrInline)-uuidLetters, 0)
		if id, err := uuid.FromBytes(decodeZ85(d.PathOrInline[cut:])); err == nil {
			v.Path = storage.Join(l.table, d.PathOrInline[:cut], "deletion_vector_"+id.String()+".bin")
			return v, nil
		}
	case "i":
		if padded := decodeZ85(d.PathOrInline); 0 < d.Size && d.Size <= int64(len(padded)) {
			v.Path = dataFile
			v.Inline = padded[:d.Size]
			return v, nil
		}
	default:
		return nil, sqlerr.Unsupported("deletion vectors of the storage type %q", d.Storage)
	}
	return nil, l.damaged("the deletion vector of %s is not valid", dataFile)
}

const z85Letters = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"

// decodeZ85 returns four bytes for each five letters, or nil if the text is not valid.
func decodeZ85(text string) (decoded []byte) {
	if len(text)%5 != 0 {
		return nil
	}
	var word uint32
	for i := range len(text) {
		digit := strings.IndexByte(z85Letters, text[i])
		if digit < 0 {
			return nil
		}
		word = word*85 + uint32(digit)
		if i%5 == 4 {
			decoded = binary.BigEndian.AppendUint32(decoded, word)
			word = 0
		}
	}
	return decoded
}
