package dataframe

import (
	"cmp"
	"context"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// Observe computes the metrics of each call of observe in a plan, with a query of their own.
// It then calls run, which may change what they read, and returns them if that succeeds.
func (s *Session) Observe(
	ctx context.Context, plan *pb.Plan, run func() error,
) (all []*pb.ExecutePlanResponse_ObservedMetrics, err error) {
	command := plan.GetCommand()
	root := cmp.Or(plan.GetRoot(), command.GetWriteOperation().GetInput(), command.GetWriteOperationV2().GetInput(),
		command.GetCheckpointCommand().GetRelation())
	type visit struct {
		relation *pb.Relation
		within   *pb.WithRelations // has the subqueries that it can name
	}
	calls := map[string]int64{}
	for pending := []visit{{relation: root}}; len(pending) > 0; pending = pending[1:] {
		r := pending[0].relation
		within := cmp.Or(r.GetWithRelations(), pending[0].within)
		for _, input := range inputsOf(r) {
			pending = append(pending, visit{input, within})
		}
		call := r.GetCollectMetrics()
		id := r.GetCommon().GetPlanId()
		if call == nil {
			continue
		}
		if earlier, ok := calls[call.GetName()]; ok {
			if earlier != id {
				return nil, sqlerr.DuplicatedMetricsName.New("two calls of observe have the name %q", call.GetName())
			}
			continue
		}
		calls[call.GetName()] = id
		release, err := s.translator(ctx).makeRepeatable(call.GetInput())
		if err != nil {
			return nil, err
		}
		defer release() // Not before the plan itself has run.
		metrics := &pb.Relation{RelType: &pb.Relation_Aggregate{Aggregate: &pb.Aggregate{
			Input: call.GetInput(), GroupType: pb.Aggregate_GROUP_TYPE_GROUPBY, AggregateExpressions: call.GetMetrics(),
		}}}
		if within != nil {
			with := &pb.WithRelations{Root: metrics, References: within.GetReferences()}
			metrics = &pb.Relation{RelType: &pb.Relation_WithRelations{WithRelations: with}}
		}
		observed := &pb.ExecutePlanResponse_ObservedMetrics{Name: call.GetName(), PlanId: id}
		if err := s.translator(ctx).measure(metrics, observed); err != nil {
			return nil, err
		}
		all = append(all, observed)
	}
	return all, run()
}

// makeRepeatable makes every query get the same rows from a relation until release is called.
func (t *translator) makeRepeatable(r *pb.Relation) (release func(), err error) {
	cached, err := t.cacheable(r)
	if err != nil {
		return nil, err
	}
	q, err := t.prepare(cached, "")
	if err != nil || q.IsRepeatable() {
		return func() {}, err
	}
	return t.session.engine.PersistBriefly(t.ctx, cached.Key, cached.Input)
}

// measure puts the one row of an aggregate in the message.
func (t *translator) measure(metrics *pb.Relation, into *pb.ExecutePlanResponse_ObservedMetrics) error {
	tree, err := t.relation(metrics)
	if err != nil {
		return err
	}
	fields, rows, err := t.collect(&syntax.Limit{Input: tree, Count: integer(2)}, "observe "+into.GetName())
	if err != nil {
		return err
	}
	if len(rows) != 1 {
		return sqlerr.InvalidObservedMetrics.New("each metric of %q must be an aggregate or a constant", into.GetName())
	}
	for i, field := range fields {
		value, err := protoLiteral(field.Type, rows[0][i])
		if err != nil {
			return err
		}
		into.Keys = append(into.Keys, field.Name)
		into.Values = append(into.Values, value)
	}
	return nil
}

// inputsOf returns the relations that are fields of one.
func inputsOf(r *pb.Relation) (inputs []*pb.Relation) {
	message := r.ProtoReflect()
	kind := message.WhichOneof(message.Descriptor().Oneofs().ByName("rel_type"))
	if kind == nil {
		return nil
	}
	message.Get(kind).Message().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() != message.Descriptor():
		case field.IsList():
			for i := range value.List().Len() {
				inputs = append(inputs, value.List().Get(i).Message().Interface().(*pb.Relation))
			}
		default:
			inputs = append(inputs, value.Message().Interface().(*pb.Relation))
		}
		return true
	})
	return inputs
}
