package parquet

import (
	"math"
	"strings"

	"github.com/parquet-go/parquet-go/format"

	fileformat "github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// The first day and microsecond, in 1900, from which the old calendar and its zones agree with the new.
const (
	firstModernDay   = -25_566
	firstModernMicro = firstModernDay * datetime.MicrosPerDay
)

// Statistics returns what the footer says of the column in a row group: nothing, if it is nested.
func (c *Column) Statistics(group Group) fileformat.Statistics {
	if c.shape != nil {
		return fileformat.Statistics{}
	}
	meta := c.meta(group)
	nulls, known := c.nullCount(meta)
	s := fileformat.Statistics{NoNulls: known && nulls == 0, AllNulls: known && nulls == meta.Values}
	lo, hi := c.storedBounds(meta)
	if lo == nil || hi == nil {
		return s
	}
	arena := vector.NewArena(nil) // It is never reset and takes no text, so it charges nothing.
	var okMin, okMax bool
	s.Min, okMin = c.decodeBound(arena, lo)
	s.Max, okMax = c.decodeBound(arena, hi)
	s.Bounded = okMin && okMax && types.Compare(c.target, s.Min, s.Max) <= 0
	if c.rebased && c.target.Kind != types.Date && s.Min.Int < firstModernMicro {
		s.Bounded = false // Rebasing does not keep old timestamps in order.
	}
	return s
}

func (c *Column) nullCount(meta *chunkMeta) (nulls int64, known bool) {
	if !c.optional() {
		return 0, true
	}
	nulls, known = meta.Statistics.Nulls.Get()
	if !known || nulls < 0 || nulls > meta.Values {
		return 0, false
	}
	return nulls, true
}

// storedBounds returns the encoded bounds, or nil if the order that they were found in may not be the column's.
func (c *Column) storedBounds(meta *chunkMeta) (lo, hi []byte) {
	s := &meta.Statistics
	physical := c.element.Type.V
	inBytes := physical == format.ByteArray || physical == format.FixedLenByteArray
	signed := !inBytes && !isUnsigned(c.annotation) // The only order that old writers knew.
	orders := c.file.meta.Orders
	switch {
	case physical == format.Int96:
	case physical == format.FixedLenByteArray && c.target.Kind == types.String: // UUIDs, whose text needs an arena.
	case inBytes && c.field.Type.Kind == types.Decimal && (isTruncated(s) || c.file.missortsDecimals()):
	case s.Min != nil && c.leaf < len(orders):
		if orders[c.leaf].Value != nil {
			return s.Min, s.Max
		}
	case signed && s.Min != nil:
		return s.Min, s.Max
	case signed:
		return s.LegacyMin, s.LegacyMax
	}
	return nil, nil
}

func isTruncated(s *statisticsMeta) bool {
	return s.MinExact.Valid && !s.MinExact.V || s.MaxExact.Valid && !s.MaxExact.V
}

// missortsDecimals reports whether the writer is Arrow before version 4, which compared the bytes of decimals wrongly.
func (f *File) missortsDecimals() bool {
	return strings.HasPrefix(f.meta.CreatedBy, "parquet-cpp version")
}

func (c *Column) decodeBound(a *vector.Arena, encoded []byte) (types.Value, bool) {
	var v *vector.Vector
	var err error
	switch physical := c.element.Type.V; {
	case physical == format.ByteArray:
		v = vector.Of(physicalType(physical), []string{vector.AsString(encoded)}, nil)
	case len(encoded) != plainWidth(c.element):
		return types.Value{}, false
	default:
		v, err = newPlain(c.element, input{data: encoded}).decode(a, 1)
	}
	if err == nil {
		v, err = c.convert(a, v)
	}
	if err != nil {
		return types.Value{}, false
	}
	value := v.Value(0)
	return value, !math.IsNaN(value.Float)
}
