package connect

import (
	"errors"
	"fmt"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
)

const (
	maxMessageBytes = 128 << 20 // as in Spark and its clients
	maxHeaderBytes  = 64 << 10
	// maxMessageDepth is two levels for each step of a DataFrame.
	maxMessageDepth = 40_000
)

// codec is gRPC's own, with room for deeper plans.
type codec struct{ encoding.CodecV2 }

func newCodec() codec { return codec{encoding.GetCodecV2(grpcproto.Name)} }

func (codec) Unmarshal(data mem.BufferSlice, message any) error {
	buffer := data.MaterializeToBuffer(mem.DefaultBufferPool())
	defer buffer.Free()
	return unmarshal(buffer.ReadOnlyData(), message.(proto.Message))
}

func unmarshal(data []byte, message proto.Message) error {
	if err := (proto.UnmarshalOptions{RecursionLimit: maxMessageDepth}).Unmarshal(data, message); err != nil {
		return fmt.Errorf("the request is malformed, or nests more than %d messages deep: %w", maxMessageDepth, err)
	}
	return nil
}

// expandPlans decompresses in place the plans of an analysis, which are fields of its one part.
func expandPlans(request *pb.AnalyzePlanRequest) (err error) {
	message := request.ProtoReflect()
	part := message.WhichOneof(message.Descriptor().Oneofs().ByName("analyze"))
	if part == nil {
		return invalidRequest("the request names no analysis")
	}
	message.Get(part).Message().Range(func(_ protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		if field, ok := value.Interface().(protoreflect.Message); ok {
			if plan, ok := field.Interface().(*pb.Plan); ok {
				err = expand(plan)
			}
		}
		return err == nil
	})
	return err
}

// expand decompresses a plan in place, if it is compressed.
func expand(plan *pb.Plan) error {
	compressed := plan.GetCompressedOperation()
	if compressed == nil {
		return nil
	}
	if codec := compressed.GetCompressionCodec(); codec != pb.CompressionCodec_COMPRESSION_CODEC_ZSTD {
		return invalidRequest("a plan cannot be compressed with %s", codec)
	}
	var message proto.Message
	switch compressed.GetOpType() {
	case pb.Plan_CompressedOperation_OP_TYPE_RELATION:
		root := &pb.Relation{}
		message = root
		plan.OpType = &pb.Plan_Root{Root: root}
	case pb.Plan_CompressedOperation_OP_TYPE_COMMAND:
		command := &pb.Command{}
		message = command
		plan.OpType = &pb.Plan_Command{Command: command}
	default:
		return invalidRequest("the compressed plan is neither a relation nor a command")
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxMessageBytes))
	if err != nil {
		return err
	}
	defer decoder.Close()
	data, err := decoder.DecodeAll(compressed.GetData(), nil)
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return sqlerr.ConnectInvalidPlanPlanSizeLargerThanMax.New(
			"the plan is larger than %d MiB when it is decompressed", maxMessageBytes>>20)
	}
	if err == nil {
		err = unmarshal(data, message)
	}
	if err != nil {
		return invalidRequest("cannot read the compressed plan: %w", err)
	}
	return nil
}
