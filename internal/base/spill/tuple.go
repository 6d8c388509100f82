package spill

import "encoding/binary"

// A Tuple is a record of numbers and texts. They are taken from its front in the order in which they were put.
type Tuple []byte

// PutInt appends a number.
func (t *Tuple) PutInt(n int64) { *t = binary.AppendVarint(*t, n) }

// PutText appends a text.
func (t *Tuple) PutText(text string) {
	t.PutInt(int64(len(text)))
	*t = append(*t, text...)
}

// Int takes a number.
func (t *Tuple) Int() int64 {
	n, size := binary.Varint(*t)
	*t = (*t)[size:]
	return n
}

// Bytes takes a text, and returns the tuple's own memory.
func (t *Tuple) Bytes() []byte {
	n := t.Int()
	text := (*t)[:n:n]
	*t = (*t)[n:]
	return text
}

// Text takes a text.
func (t *Tuple) Text() string { return string(t.Bytes()) }
