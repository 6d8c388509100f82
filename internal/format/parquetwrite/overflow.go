package parquetwrite

import "github.com/dovetail/dovetail/internal/base/spill"

// An overflow is a spill file for bytes that wait for their place in the output.
type overflow struct {
	space *workspace
	file  *spill.File // nil until it is needed
}

// add writes the parts as one extent.
func (o *overflow) add(parts ...[]byte) (_ spill.Extent, err error) {
	if o.file == nil {
		if o.file, err = o.space.spill.Create(); err != nil {
			return spill.Extent{}, err
		}
	}
	return o.file.Append(parts...)
}

// writeTo copies the extents to the output. No page may be waiting in the buffer for compression.
func (o *overflow) writeTo(out *file, extents []spill.Extent) error {
	s := o.space
	for _, extent := range extents {
		if err := reserve(s, &s.compressed, int(extent.Len)); err != nil {
			return err
		}
		data, err := o.file.Read(s.compressed, extent)
		if err != nil {
			return err
		}
		if err := out.write(data); err != nil {
			return err
		}
	}
	return nil
}

// close drops all the extents. The overflow can be used again.
func (o *overflow) close() {
	o.file.Close()
	o.file = nil
}
