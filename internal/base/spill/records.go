package spill

import "encoding/binary"

// A RecordWriter writes a run of small frames to a file, many in one call. Nothing else may write to the file
// until Finish.
type RecordWriter struct {
	file    *File
	pending []byte
	records Records
}

// NewRecordWriter starts a run at the end of the file. The buffer gathers records until Finish.
func (f *File) NewRecordWriter(buffer []byte) *RecordWriter {
	return &RecordWriter{file: f, pending: buffer[:0], records: Records{file: f, offset: f.Size()}}
}

// Append adds a record, which must not be empty.
func (w *RecordWriter) Append(record []byte) error {
	var header [frameHeaderBytes]byte
	binary.LittleEndian.PutUint32(header[:], uint32(len(record)))
	binary.LittleEndian.PutUint32(header[4:], Checksum(record))
	if w.records.header == [frameHeaderBytes]byte{} {
		w.records.header = header
	}
	w.pending = append(w.pending, header[:]...)
	if len(record)+frameHeaderBytes > cap(w.pending)-len(w.pending) {
		return w.flush(record)
	}
	w.pending = append(w.pending, record...)
	return nil
}

// flush writes what is pending, and then last.
func (w *RecordWriter) flush(last []byte) error {
	pending := w.pending
	w.pending = pending[:0]
	return w.file.WriteAt([][]byte{pending, last}, w.file.Allot(int64(len(pending)+len(last))))
}

// Finish ends the run, and returns it for reading.
func (w *RecordWriter) Finish() (Records, error) {
	// A header of zeros follows the last record, so that every read can take in the next header.
	var end [frameHeaderBytes]byte
	return w.records, w.flush(end[:])
}

// Records is the unread part of a run. It holds no buffer, so a reader can afford thousands of them.
type Records struct {
	file   *File
	offset int64                  // of the next frame
	header [frameHeaderBytes]byte // of that frame, which was read with the record before it
}

// NextBytes returns the room that Next needs.
func (r *Records) NextBytes() int {
	return int(binary.LittleEndian.Uint32(r.header[:])) + frameHeaderBytes
}

// Next reads the next record into a buffer of NextBytes.
func (r *Records) Next(buffer []byte) ([]byte, error) {
	if _, err := r.file.raw.ReadAt(buffer, r.offset+frameHeaderBytes); err != nil {
		return nil, r.file.space.failure("read", err)
	}
	record := buffer[:len(buffer)-frameHeaderBytes]
	if len(record) == 0 || Checksum(record) != binary.LittleEndian.Uint32(r.header[4:]) {
		return nil, r.file.space.failure("read", errChanged)
	}
	r.header = [frameHeaderBytes]byte(buffer[len(record):])
	r.offset += int64(len(buffer))
	return record, nil
}
