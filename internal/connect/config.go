package connect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	pb "github.com/dovetail/dovetail/internal/connect/connectpb"
	"github.com/dovetail/dovetail/internal/settings"
	"github.com/dovetail/dovetail/internal/sqlerr"
)

// clientDefault returns Spark's default of a setting that the client or common jobs read, and the engine does not.
func clientDefault(key string) (value string, ok bool) {
	switch strings.TrimPrefix(key, "spark.") {
	case "sql.execution.pyspark.binaryAsBytes", "sql.execution.pandas.convertToArrowArraySafely",
		"sql.execution.arrow.pyspark.fallback.enabled":
		return "true", true
	case "sql.pyspark.jvmStacktrace.enabled", "sql.execution.arrow.pyspark.enabled", "sql.execution.arrow.pyspark.selfDestruct.enabled",
		"sql.execution.arrow.useLargeVarTypes", "sql.execution.pandas.inferPandasDictAsMap", "sql.execution.pythonUDF.arrow.enabled",
		"sql.execution.pythonUDTF.arrow.enabled", "sql.pyspark.inferNestedDictAsStruct.enabled", "sql.repl.eagerEval.enabled",
		"sql.pyspark.legacy.inferArrayTypeFromFirstElement.enabled", "sql.pyspark.legacy.inferMapTypeFromFirstPair.enabled":
		return "false", true
	case "sql.connect.serverStacktrace.enabled": // Unlike in Spark, as there is no JVM's trace to show.
		return "false", true
	case "sql.repl.eagerEval.maxNumRows", "sql.repl.eagerEval.truncate":
		return "20", true
	case "sql.execution.pandas.structHandlingMode":
		return "legacy", true
	case "sql.execution.arrow.maxRecordsPerBatch", "sql.session.localRelationChunkSizeRows":
		return "10000", true
	case "sql.session.localRelationCacheThreshold":
		return "1048576", true
	case "sql.session.localRelationChunkSizeBytes":
		return "16777216", true
	case "sql.session.localRelationBatchOfChunksSizeBytes":
		return "1073741824", true
	case "connect.session.planCompression.threshold":
		return "10485760", true
	case "connect.session.planCompression.defaultAlgorithm":
		return "ZSTD", true
	case "sql.files.maxPartitionBytes":
		return "134217728b", true
	case "sql.sources.default":
		return "parquet", true
	case "sql.timestampType":
		return "TIMESTAMP_LTZ", true
	}
	return "", false
}

// valueOf returns nil for a setting with neither a value nor a default.
func valueOf(given settings.Settings, key string) *string {
	value, ok := given.Literal(key)
	if !ok && strings.HasPrefix(key, "spark.") {
		value, ok = clientDefault(key)
	}
	if !ok {
		return nil
	}
	return &value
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
				s.engine.Unset(key)
			}
		default:
			response.Pairs, err = read(s.engine.Settings(), op)
		}
		return response, err
	})
}

// set with Silent is how a session's builder applies its options. What is refused is then a warning, as in Spark.
func (s *session) set(op *pb.ConfigRequest_Set) (warnings []string, err error) {
	present := maps.Collect(s.engine.Settings().All())
	for _, pair := range op.GetPairs() {
		key, value := pair.GetKey(), pair.GetValue()
		if present[key] = value; len(present) > maxSettings || len(key)+len(value) > maxSettingBytes {
			return nil, sqlerr.New("INVALID_CONF_VALUE.REQUIREMENT", "a session may have %d settings of up to %d KiB each", maxSettings, maxSettingBytes>>10)
		}
		err := s.engine.Set(key, value)
		// To go on without a setting that changes answers would give other rows than Spark does.
		if err != nil && (!op.GetSilent() || sqlerr.Class(err) == "UNSUPPORTED_FEATURE") {
			return nil, err
		}
		if err != nil {
			warnings = append(warnings, clip(err.Error(), maxStatusBytes))
		}
	}
	return warnings, nil
}

func read(given settings.Settings, op *pb.ConfigRequest_Operation) (pairs []*pb.KeyValue, err error) {
	add := func(key string, value *string) { pairs = append(pairs, &pb.KeyValue{Key: key, Value: value}) }
	switch set := maps.Collect(given.All()); op := op.GetOpType().(type) {
	case *pb.ConfigRequest_Operation_Get:
		for _, key := range op.Get.GetKeys() {
			value := valueOf(given, key)
			if value == nil {
				return nil, sqlerr.New("SQL_CONF_NOT_FOUND", "the setting `%s` has no value; give spark.conf.get a default", key)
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
			if add(key, new("false")); valueOf(settings.Settings{}, key) != nil {
				pairs[len(pairs)-1].Value = new("true")
			}
		}
	default:
		return nil, invalidRequest("the request names no operation on settings")
	}
	return pairs, nil
}
