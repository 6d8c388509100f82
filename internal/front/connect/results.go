package connect

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/value/arrowout"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// The client answers each response with a call of its own, so small batches are sent together.
const (
	batchBytes = 1 << 20
	batchRows  = 64 << 10
)

// The bounds of a piece of a batch, if the client can join pieces.
const minChunkBytes, maxChunkBytes = 1 << 10, maxMessageBytes / 2

// A resultWriter sends rows as Arrow streams of one record batch each.
type resultWriter struct {
	send     sender
	chunking *pb.ResultChunkingOptions

	schema                    *arrow.Schema
	pending                   []arrow.RecordBatch
	pendingRows, pendingBytes int64
	sentRows                  int64
}

// write runs the query. It sends a batch even if there is no row, which the client relies on.
func (w *resultWriter) write(ctx context.Context, q *engine.Query, zone string) error {
	w.schema = arrow.NewSchema(sparkFields(arrowout.Schema(q.Fields()).Fields(), zone), nil)
	err := q.Run(ctx, func(b *vector.Batch) error { return arrowout.Copy(w.schema, b, w.add) })
	if err != nil {
		return err
	}
	if w.sentRows > 0 && w.pendingRows == 0 {
		return nil
	}
	return w.flush()
}

func (w *resultWriter) add(batch arrow.RecordBatch) error {
	w.pending = append(w.pending, batch)
	w.pendingRows += batch.NumRows()
	for _, column := range batch.Columns() {
		const overhead = 256 // of an array, which counts when batches have few rows
		w.pendingBytes += int64(column.Data().SizeInBytes()) + overhead
	}
	if w.pendingRows < batchRows && w.pendingBytes < batchBytes {
		return nil
	}
	return w.flush()
}

func (w *resultWriter) flush() error {
	data, err := w.encode()
	if err != nil {
		return err
	}
	rows := w.pendingRows
	offset := w.sentRows
	w.pending = nil
	w.pendingRows = 0
	w.pendingBytes = 0
	w.sentRows = offset + rows
	chunks := [][]byte{data}
	if w.chunking.GetAllowArrowBatchChunking() {
		size := int64(maxChunkBytes)
		if preferred := w.chunking.GetPreferredArrowChunkSize(); preferred > 0 {
			size = min(max(preferred, minChunkBytes), size)
		}
		chunks = slices.Collect(slices.Chunk(data, int(size)))
	} else if len(data) > maxMessageBytes-minChunkBytes {
		return sqlerr.Unsupported("returning a row of more than %d MiB to a client older than PySpark 4.1",
			maxMessageBytes>>20)
	}
	for i, chunk := range chunks {
		batch := &pb.ExecutePlanResponse_ArrowBatch{RowCount: rows, Data: chunk, StartOffset: &offset}
		if len(chunks) > 1 {
			batch.ChunkIndex = new(int64(i))
			batch.NumChunksInBatch = new(int64(len(chunks)))
		}
		response := &pb.ExecutePlanResponse{ResponseType: &pb.ExecutePlanResponse_ArrowBatch_{ArrowBatch: batch}}
		if err := w.send(response); err != nil {
			return err
		}
	}
	return nil
}

// encode returns the pending batches as one.
func (w *resultWriter) encode() (_ []byte, err error) {
	columns := make([]arrow.Array, w.schema.NumFields())
	for i := range columns {
		var parts []arrow.Array
		for _, batch := range w.pending {
			parts = append(parts, batch.Column(i))
		}
		switch len(parts) {
		case 0:
			columns[i] = array.NewBuilder(memory.DefaultAllocator, w.schema.Field(i).Type).NewArray()
		case 1:
			columns[i] = parts[0]
		default:
			if columns[i], err = array.Concatenate(parts, memory.DefaultAllocator); err != nil {
				return nil, err
			}
		}
	}
	data := bytes.NewBuffer(make([]byte, 0, w.pendingBytes))
	stream := ipc.NewWriter(data, ipc.WithSchema(w.schema))
	if err := stream.Write(array.NewRecordBatch(w.schema, columns, w.pendingRows)); err != nil {
		return nil, err
	}
	err = stream.Close()
	return data.Bytes(), err
}

// sparkFields changes the fields in place to what Spark sends: timestamps are in the session's zone,
// and the fields of a struct, unlike columns, have distinct names.
func sparkFields(fields []arrow.Field, zone string) []arrow.Field {
	for i := range fields {
		field := &fields[i]
		switch t := field.Type.(type) {
		case *arrow.NullType:
			field.Nullable = true
		case *arrow.TimestampType:
			if t.TimeZone != "" {
				field.Type = &arrow.TimestampType{Unit: t.Unit, TimeZone: zone}
			}
		case *arrow.MapType:
			parts := sparkFields([]arrow.Field{t.KeyField(), t.ItemField()}, zone)
			field.Type = arrow.MapOfFields(parts[0], parts[1])
		case *arrow.ListType:
			field.Type = arrow.ListOfField(sparkFields([]arrow.Field{t.ElemField()}, zone)[0])
		case *arrow.StructType:
			field.Type = arrow.StructOf(numberDuplicates(sparkFields(t.Fields(), zone))...)
		}
	}
	return fields
}

// numberDuplicates renames a, b, a to a_0, b, a_1.
func numberDuplicates(fields []arrow.Field) []arrow.Field {
	count := map[string]int{}
	seen := map[string]int{}
	for _, field := range fields {
		count[field.Name]++
	}
	for i, field := range fields {
		if count[field.Name] > 1 {
			fields[i].Name = fmt.Sprintf("%s_%d", field.Name, seen[field.Name])
			seen[field.Name]++
		}
	}
	return fields
}
