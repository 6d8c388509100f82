package dataframe

import (
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/dovetail/dovetail/internal/run/connectpb"
)

// kindOf returns the name of the field that is set in a message's oneof.
func kindOf(m proto.Message, oneof protoreflect.Name) string {
	message := m.ProtoReflect()
	if field := message.WhichOneof(message.Descriptor().Oneofs().ByName(oneof)); field != nil {
		return string(field.Name())
	}
	return "of no known kind"
}

// describe returns what a profile calls the query of a relation: its source and its calls, as in
// "orders.filter.join(customers).groupBy". Those that only change columns are left out.
func describe(r *pb.Relation) string {
	var steps []string
	for ; inputOf(r) != nil; r = inputOf(r) {
		if step := stepOf(r); step != "" {
			steps = append(steps, step)
		}
	}
	steps = append(slices.Compact(steps), sourceOf(r))
	slices.Reverse(steps)
	return strings.Join(steps, ".")
}

// inputOf returns a relation's input, or its left one, or nil.
func inputOf(r *pb.Relation) *pb.Relation {
	message := r.ProtoReflect()
	kind := message.WhichOneof(message.Descriptor().Oneofs().ByName("rel_type"))
	if kind == nil {
		return nil
	}
	for _, name := range []protoreflect.Name{"input", "left", "left_input", "root"} {
		if field := kind.Message().Fields().ByName(name); field != nil {
			input, _ := message.Get(kind).Message().Get(field).Message().Interface().(*pb.Relation)
			return input
		}
	}
	return nil
}

func stepOf(r *pb.Relation) string {
	switch k := r.GetRelType().(type) {
	case *pb.Relation_Project, *pb.Relation_WithColumns, *pb.Relation_WithColumnsRenamed, *pb.Relation_Drop,
		*pb.Relation_ToDf, *pb.Relation_ToSchema, *pb.Relation_SubqueryAlias, *pb.Relation_Hint, *pb.Relation_WithRelations:
		return ""
	case *pb.Relation_Join:
		return "join(" + sourceOf(k.Join.GetRight()) + ")"
	case *pb.Relation_SetOp:
		operator := strings.TrimPrefix(k.SetOp.GetSetOpType().String(), "SET_OP_TYPE_")
		return strings.ToLower(operator) + "(" + sourceOf(k.SetOp.GetRightInput()) + ")"
	case *pb.Relation_Aggregate:
		return "agg"
	case *pb.Relation_Deduplicate:
		return "dropDuplicates"
	case *pb.Relation_RepartitionByExpression:
		return "repartition"
	case *pb.Relation_ShowString:
		return "show"
	}
	return kindOf(r, "rel_type")
}

// sourceOf names the table that a relation starts from.
func sourceOf(r *pb.Relation) string {
	for inputOf(r) != nil {
		r = inputOf(r)
	}
	switch k := r.GetRelType().(type) {
	case *pb.Relation_Read:
		if table := k.Read.GetNamedTable(); table != nil {
			return table.GetUnparsedIdentifier()
		}
		if paths := k.Read.GetDataSource().GetPaths(); len(paths) > 0 {
			return path.Base(paths[0])
		}
	case *pb.Relation_Sql:
		return "sql(" + k.Sql.GetQuery() + ")"
	case *pb.Relation_LocalRelation, *pb.Relation_CachedLocalRelation, *pb.Relation_ChunkedCachedLocalRelation:
		return "createDataFrame"
	case *pb.Relation_CachedRemoteRelation:
		return "checkpoint"
	}
	return kindOf(r, "rel_type")
}
