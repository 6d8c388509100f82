package dataframe

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/dovetail/dovetail/internal/connect/connectpb"
)

// kindOf returns the name of the field that is set in a message's oneof.
func kindOf(m proto.Message, oneof protoreflect.Name) string {
	message := m.ProtoReflect()
	if field := message.WhichOneof(message.Descriptor().Oneofs().ByName(oneof)); field != nil {
		return string(field.Name())
	}
	return "of no known kind"
}

// describe returns what a profile calls the query of a relation.
func describe(r *pb.Relation) string { return kindOf(r, "rel_type") }
