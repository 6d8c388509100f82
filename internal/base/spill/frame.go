package spill

import "encoding/binary"

// A frame is an extent that describes itself, so frames that follow each other are read back with no index in memory.
//
//	| uint32 length | uint32 checksum | data |
const frameHeaderBytes = 8

// Size returns the offset at which the next frame or extent will start.
func (f *File) Size() int64 { return f.size.Load() }

// AppendFrame writes the data, which must not be empty, as one frame.
func (f *File) AppendFrame(data []byte) error {
	header := binary.LittleEndian.AppendUint32(make([]byte, 0, frameHeaderBytes), uint32(len(data)))
	header = binary.LittleEndian.AppendUint32(header, Checksum(data))
	return f.WriteAt([][]byte{header, data}, f.Allot(int64(frameHeaderBytes+len(data))))
}

// ReadFrame reads the frame at the offset into the buffer, whose capacity must hold it.
// It returns the data and the offset after it.
func (f *File) ReadFrame(buffer []byte, offset int64) (data []byte, next int64, err error) {
	header := make([]byte, frameHeaderBytes)
	if _, err := f.raw.ReadAt(header, offset); err != nil {
		return nil, 0, f.space.failure("read", err)
	}
	extent := Extent{
		Offset:   offset + frameHeaderBytes,
		Len:      binary.LittleEndian.Uint32(header),
		Checksum: binary.LittleEndian.Uint32(header[4:]),
	}
	if extent.Len == 0 || int(extent.Len) > cap(buffer) { // A header of zeros would pass the checksum.
		return nil, 0, f.space.failure("read", errChanged)
	}
	data, err = f.Read(buffer, extent)
	return data, extent.Offset + int64(extent.Len), err
}
