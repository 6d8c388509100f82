package connect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/run/settings"
)

// valueOf returns nil for a setting with neither a value nor a default.
func valueOf(given settings.Settings, key string) *string {
	if key == "spark.sql.connect.serverStacktrace.enabled" {
		return new("false") // There is no JVM's trace to show.
	}
	if value, ok := given.Literal(key); ok {
		return &value
	}
	return nil
}

const (
	maxSettings     = 10_000
	maxSettingBytes = 64 << 10
)

func (v *service) Config(ctx context.Context, r *pb.ConfigRequest) (*pb.ConfigResponse, error) {
	return answer(ctx, v.sessions, r, func(_ context.Context, s *session) (_ *pb.ConfigResponse, err error) {
		response := &pb.ConfigResponse{SessionId: s.key.id, ServerSideSessionId: s.serverID}
		switch op := r.GetOperation(); {
		case op.GetSet() != nil:
			response.Warnings, err = s.set(op.GetSet())
		case op.GetUnset() != nil:
			for _, key := range op.GetUnset().GetKeys() {
				err = cmp.Or(err, s.engine.Unset(key))
			}
		default:
			response.Pairs, err = read(s.engine.Settings(), op)
		}
		return response, err
	})
}

// set with Silent is how a session's builder applies its options.
func (s *session) set(op *pb.ConfigRequest_Set) (warnings []string, err error) {
	apply := s.engine.Set
	if op.GetSilent() {
		apply = s.engine.Configure
	}
	present := maps.Collect(s.engine.Settings().All())
	for _, pair := range op.GetPairs() {
		key := pair.GetKey()
		value := pair.GetValue()
		present[key] = value
		if len(present) > maxSettings || len(key)+len(value) > maxSettingBytes {
			return nil, sqlerr.InvalidConfValueRequirement.New(
				"a session may have %d settings of up to %d KiB each", maxSettings, maxSettingBytes>>10)
		}
		err := apply(key, value)
		switch {
		case op.GetSilent() && sqlerr.Is(err, sqlerr.CannotModifyStaticConfig):
			// A builder that finds a session running only warns of these, as in Spark.
			warnings = append(warnings, clip(err.Error(), maxStatusBytes))
		case err != nil:
			return nil, err
		}
	}
	return warnings, nil
}

func read(given settings.Settings, op *pb.ConfigRequest_Operation) (pairs []*pb.KeyValue, err error) {
	add := func(key string, value *string) { pairs = append(pairs, &pb.KeyValue{Key: key, Value: value}) }
	set := maps.Collect(given.All())
	switch op := op.GetOpType().(type) {
	case *pb.ConfigRequest_Operation_Get:
		for _, key := range op.Get.GetKeys() {
			value := valueOf(given, key)
			_, isKnown := settings.FindSpark(key)
			if value == nil && !isKnown {
				return nil, sqlerr.SQLConfNotFound.New("the setting `%s` has no value; give spark.conf.get a default", key)
			}
			add(key, value)
		}
	case *pb.ConfigRequest_Operation_GetOption:
		for _, key := range op.GetOption.GetKeys() {
			add(key, valueOf(given, key))
		}
	case *pb.ConfigRequest_Operation_GetWithDefault: // The caller's default goes before the setting's own.
		for _, pair := range op.GetWithDefault.GetPairs() {
			var value *string
			if text, ok := set[pair.GetKey()]; ok {
				value = &text
			}
			add(pair.GetKey(), cmp.Or(value, pair.Value))
		}
	case *pb.ConfigRequest_Operation_GetAll:
		for _, key := range slices.Sorted(maps.Keys(set)) {
			if rest, ok := strings.CutPrefix(key, op.GetAll.GetPrefix()); ok {
				add(rest, new(set[key]))
			}
		}
	case *pb.ConfigRequest_Operation_IsModifiable:
		for _, key := range op.IsModifiable.GetKeys() {
			add(key, new(strconv.FormatBool(settings.IsModifiable(key))))
		}
	default:
		return nil, invalidRequest("the request names no operation on settings")
	}
	return pairs, nil
}
