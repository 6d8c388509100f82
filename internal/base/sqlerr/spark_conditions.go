package sqlerr

// Spark's conditions, with the states of its error-conditions.json.
var (
	AggregateFunctionWithNondeterministicExpression = Condition{
		"AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION", "42845", AnalysisException,
	}

	AllPartitionColumnsNotAllowed = Condition{"ALL_PARTITION_COLUMNS_NOT_ALLOWED", "KD005", AnalysisException}
	AmbiguousColumnOrField        = Condition{"AMBIGUOUS_COLUMN_OR_FIELD", "42702", AnalysisException}
	AmbiguousColumnReference      = Condition{"AMBIGUOUS_COLUMN_REFERENCE", "42702", AnalysisException}
	AmbiguousLateralColumnAlias   = Condition{"AMBIGUOUS_LATERAL_COLUMN_ALIAS", "42702", AnalysisException}
	AmbiguousReference            = Condition{"AMBIGUOUS_REFERENCE", "42704", AnalysisException}
	AmbiguousReferenceToFields    = Condition{"AMBIGUOUS_REFERENCE_TO_FIELDS", "42000", AnalysisException}
	ArithmeticOverflow            = Condition{"ARITHMETIC_OVERFLOW", "22003", ArithmeticException}
	AssignmentArityMismatch       = Condition{"ASSIGNMENT_ARITY_MISMATCH", "42802", AnalysisException}

	BinaryArithmeticOverflow = Condition{"BINARY_ARITHMETIC_OVERFLOW", "22003", ArithmeticException}

	CannotDecodeURL                 = Condition{"CANNOT_DECODE_URL", "22546", IllegalArgumentException}
	CannotMergeIncompatibleDataType = Condition{"CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE", "42825", SparkException}
	CannotMergeSchemas              = Condition{"CANNOT_MERGE_SCHEMAS", "42KD9", SparkException}
	CannotModifyStaticConfig        = Condition{"CANNOT_MODIFY_STATIC_CONFIG", "46110", AnalysisException}
	CannotParseInterval             = Condition{"CANNOT_PARSE_INTERVAL", "22006", AnalysisException}
	CannotParseTimestamp            = Condition{"CANNOT_PARSE_TIMESTAMP", "22007", DateTimeException}
	CannotResolveDataframeColumn    = Condition{"CANNOT_RESOLVE_DATAFRAME_COLUMN", "42704", AnalysisException}
	CannotResolveStarExpand         = Condition{"CANNOT_RESOLVE_STAR_EXPAND", "42704", AnalysisException}
	CannotUpCastDatatype            = Condition{"CANNOT_UP_CAST_DATATYPE", "42846", AnalysisException}
	CastInvalidInput                = Condition{"CAST_INVALID_INPUT", "22018", NumberFormatException}
	CastOverflow                    = Condition{"CAST_OVERFLOW", "22003", ArithmeticException}
	CatalogNotFound                 = Condition{"CATALOG_NOT_FOUND", "42P08", AnalysisException}
	CheckpointRDDBlockIDNotFound    = Condition{"CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND", "56000", AnalysisException}

	CodecNotAvailable                              = Condition{"CODEC_NOT_AVAILABLE", "56038", IllegalArgumentException}
	CodecNotAvailableWithAvailableCodecsSuggestion = CodecNotAvailable.subclass("WITH_AVAILABLE_CODECS_SUGGESTION")

	CollectionSizeLimitExceeded          = Condition{"COLLECTION_SIZE_LIMIT_EXCEEDED", "54000", RuntimeException}
	CollectionSizeLimitExceededParameter = CollectionSizeLimitExceeded.subclass("PARAMETER")

	ColumnAlreadyExists             = Condition{"COLUMN_ALREADY_EXISTS", "42711", AnalysisException}
	ColumnNotDefinedInTable         = Condition{"COLUMN_NOT_DEFINED_IN_TABLE", "42703", AnalysisException}
	ColumnNotFound                  = Condition{"COLUMN_NOT_FOUND", "42703", AnalysisException}
	ComparatorReturnsNull           = Condition{"COMPARATOR_RETURNS_NULL", "22004", SparkException}
	ConflictingDirectoryStructures  = Condition{"CONFLICTING_DIRECTORY_STRUCTURES", "KD009", RuntimeException}
	ConflictingPartitionColumnNames = Condition{"CONFLICTING_PARTITION_COLUMN_NAMES", "KD009", RuntimeException}

	ConnectInvalidPlan                      = Condition{"CONNECT_INVALID_PLAN", "56K00", SQLException}
	ConnectInvalidPlanCannotParse           = ConnectInvalidPlan.subclass("CANNOT_PARSE")
	ConnectInvalidPlanPlanSizeLargerThanMax = ConnectInvalidPlan.subclass("PLAN_SIZE_LARGER_THAN_MAX")

	ConversionInvalidInput        = Condition{"CONVERSION_INVALID_INPUT", "22018", IllegalArgumentException}
	CreateViewColumnArityMismatch = Condition{"CREATE_VIEW_COLUMN_ARITY_MISMATCH", "21S01", AnalysisException}

	DatatypeMismatch                       = Condition{"DATATYPE_MISMATCH", "42K09", AnalysisException}
	DatatypeMismatchArrayFunctionDiffTypes = DatatypeMismatch.subclass("ARRAY_FUNCTION_DIFF_TYPES")
	DatatypeMismatchBinaryArrayDiffTypes   = DatatypeMismatch.subclass("BINARY_ARRAY_DIFF_TYPES")
	DatatypeMismatchBinaryOpDiffTypes      = DatatypeMismatch.subclass("BINARY_OP_DIFF_TYPES")
	DatatypeMismatchBinaryOpWrongType      = DatatypeMismatch.subclass("BINARY_OP_WRONG_TYPE")
	DatatypeMismatchCannotDropAllFields    = DatatypeMismatch.subclass("CANNOT_DROP_ALL_FIELDS")
	DatatypeMismatchCastWithoutSuggestion  = DatatypeMismatch.subclass("CAST_WITHOUT_SUGGESTION")

	DatatypeMismatchCreateNamedStructWithoutFoldableString = DatatypeMismatch.subclass(
		"CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING")

	DatatypeMismatchDataDiffTypes                    = DatatypeMismatch.subclass("DATA_DIFF_TYPES")
	DatatypeMismatchFilterNotBoolean                 = DatatypeMismatch.subclass("FILTER_NOT_BOOLEAN")
	DatatypeMismatchHashMapType                      = DatatypeMismatch.subclass("HASH_MAP_TYPE")
	DatatypeMismatchInputSizeNotOne                  = DatatypeMismatch.subclass("INPUT_SIZE_NOT_ONE")
	DatatypeMismatchInvalidArgValue                  = DatatypeMismatch.subclass("INVALID_ARG_VALUE")
	DatatypeMismatchInvalidJSONMapKeyType            = DatatypeMismatch.subclass("INVALID_JSON_MAP_KEY_TYPE")
	DatatypeMismatchInvalidJSONSchema                = DatatypeMismatch.subclass("INVALID_JSON_SCHEMA")
	DatatypeMismatchInvalidMapKeyType                = DatatypeMismatch.subclass("INVALID_MAP_KEY_TYPE")
	DatatypeMismatchInvalidOrderingType              = DatatypeMismatch.subclass("INVALID_ORDERING_TYPE")
	DatatypeMismatchInSubqueryDataTypeMismatch       = DatatypeMismatch.subclass("IN_SUBQUERY_DATA_TYPE_MISMATCH")
	DatatypeMismatchInSubqueryLengthMismatch         = DatatypeMismatch.subclass("IN_SUBQUERY_LENGTH_MISMATCH")
	DatatypeMismatchMapFunctionDiffTypes             = DatatypeMismatch.subclass("MAP_FUNCTION_DIFF_TYPES")
	DatatypeMismatchMapZipWithDiffTypes              = DatatypeMismatch.subclass("MAP_ZIP_WITH_DIFF_TYPES")
	DatatypeMismatchNonFoldableInput                 = DatatypeMismatch.subclass("NON_FOLDABLE_INPUT")
	DatatypeMismatchNullType                         = DatatypeMismatch.subclass("NULL_TYPE")
	DatatypeMismatchParameterConstraintViolation     = DatatypeMismatch.subclass("PARAMETER_CONSTRAINT_VIOLATION")
	DatatypeMismatchRangeFrameInvalidType            = DatatypeMismatch.subclass("RANGE_FRAME_INVALID_TYPE")
	DatatypeMismatchRangeFrameMultiOrder             = DatatypeMismatch.subclass("RANGE_FRAME_MULTI_ORDER")
	DatatypeMismatchRangeFrameWithoutOrder           = DatatypeMismatch.subclass("RANGE_FRAME_WITHOUT_ORDER")
	DatatypeMismatchSequenceWrongInputTypes          = DatatypeMismatch.subclass("SEQUENCE_WRONG_INPUT_TYPES")
	DatatypeMismatchSpecifiedWindowFrameDiffTypes    = DatatypeMismatch.subclass("SPECIFIED_WINDOW_FRAME_DIFF_TYPES")
	DatatypeMismatchSpecifiedWindowFrameInvalidBound = DatatypeMismatch.subclass("SPECIFIED_WINDOW_FRAME_INVALID_BOUND")

	DatatypeMismatchSpecifiedWindowFrameUnacceptedType = DatatypeMismatch.subclass(
		"SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE")

	DatatypeMismatchSpecifiedWindowFrameWithoutFoldable = DatatypeMismatch.subclass(
		"SPECIFIED_WINDOW_FRAME_WITHOUT_FOLDABLE")

	DatatypeMismatchSpecifiedWindowFrameWrongComparison = DatatypeMismatch.subclass(
		"SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON")

	DatatypeMismatchStackColumnDiffTypes = DatatypeMismatch.subclass("STACK_COLUMN_DIFF_TYPES")
	DatatypeMismatchUnexpectedInputType  = DatatypeMismatch.subclass("UNEXPECTED_INPUT_TYPE")
	DatatypeMismatchUnexpectedNull       = DatatypeMismatch.subclass("UNEXPECTED_NULL")
	DatatypeMismatchUnsupportedInputType = DatatypeMismatch.subclass("UNSUPPORTED_INPUT_TYPE")
	DatatypeMismatchValueOutOfRange      = DatatypeMismatch.subclass("VALUE_OUT_OF_RANGE")

	DatatypeMissingSize = Condition{"DATATYPE_MISSING_SIZE", "42K01", ParseException}

	DatetimeFieldOutOfBounds               = Condition{"DATETIME_FIELD_OUT_OF_BOUNDS", "22023", DateTimeException}
	DatetimeFieldOutOfBoundsWithSuggestion = DatetimeFieldOutOfBounds.subclass("WITH_SUGGESTION")

	DatetimeOverflow = Condition{"DATETIME_OVERFLOW", "22008", ArithmeticException}

	DecimalPrecisionExceedsMaxPrecision = Condition{
		"DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "22003", ArithmeticException,
	}

	DistinctWindowFunctionUnsupported   = Condition{"DISTINCT_WINDOW_FUNCTION_UNSUPPORTED", "0A000", AnalysisException}
	DivideByZero                        = Condition{"DIVIDE_BY_ZERO", "22012", ArithmeticException}
	DuplicatedCTENames                  = Condition{"DUPLICATED_CTE_NAMES", "42602", ParseException}
	DuplicatedMapKey                    = Condition{"DUPLICATED_MAP_KEY", "23505", RuntimeException}
	DuplicatedMetricsName               = Condition{"DUPLICATED_METRICS_NAME", "42710", AnalysisException}
	DuplicateClauses                    = Condition{"DUPLICATE_CLAUSES", "42614", ParseException}
	DuplicateKey                        = Condition{"DUPLICATE_KEY", "23505", ParseException}
	DuplicateRoutineParameterAssignment = Condition{"DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT", "4274K", AnalysisException}

	EmptySchemaNotSupportedForDatasource = Condition{
		"EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE", "0A000", AnalysisException,
	}

	ExceedLimitLength             = Condition{"EXCEED_LIMIT_LENGTH", "54006", RuntimeException}
	ExceptNestedColumnInvalidType = Condition{"EXCEPT_NESTED_COLUMN_INVALID_TYPE", "428H2", AnalysisException}
	ExceptOverlappingColumns      = Condition{"EXCEPT_OVERLAPPING_COLUMNS", "42702", AnalysisException}

	ExpectTableNotView              = Condition{"EXPECT_TABLE_NOT_VIEW", "42809", AnalysisException}
	ExpectTableNotViewNoAlternative = ExpectTableNotView.subclass("NO_ALTERNATIVE")

	ExpectViewNotTable              = Condition{"EXPECT_VIEW_NOT_TABLE", "42809", AnalysisException}
	ExpectViewNotTableNoAlternative = ExpectViewNotTable.subclass("NO_ALTERNATIVE")

	ExpressionTypeIsNotOrderable = Condition{"EXPRESSION_TYPE_IS_NOT_ORDERABLE", "42822", AnalysisException}

	FailedFunctionCall = Condition{"FAILED_FUNCTION_CALL", "38000", AnalysisException}

	FailedReadFile                              = Condition{"FAILED_READ_FILE", "KD001", SparkException}
	FailedReadFileFileNotExist                  = FailedReadFile.subclass("FILE_NOT_EXIST")
	FailedReadFileMalformedRecord               = FailedReadFile.subclass("MALFORMED_RECORD")
	FailedReadFileNoHint                        = FailedReadFile.subclass("NO_HINT")
	FailedReadFileParquetColumnDataTypeMismatch = FailedReadFile.subclass("PARQUET_COLUMN_DATA_TYPE_MISMATCH")

	FailedToParseTooComplex = Condition{"FAILED_TO_PARSE_TOO_COMPLEX", "54001", ParseException}
	FieldNotFound           = Condition{"FIELD_NOT_FOUND", "42704", AnalysisException}

	GroupingColumnMismatch    = Condition{"GROUPING_COLUMN_MISMATCH", "42803", AnalysisException}
	GroupingIDColumnMismatch  = Condition{"GROUPING_ID_COLUMN_MISMATCH", "42803", AnalysisException}
	GroupingSizeLimitExceeded = Condition{"GROUPING_SIZE_LIMIT_EXCEEDED", "54000", AnalysisException}
	GroupByAggregate          = Condition{"GROUP_BY_AGGREGATE", "42903", AnalysisException}
	GroupByPosAggregate       = Condition{"GROUP_BY_POS_AGGREGATE", "42903", AnalysisException}
	GroupByPosOutOfRange      = Condition{"GROUP_BY_POS_OUT_OF_RANGE", "42805", AnalysisException}

	IllegalDayOfWeek       = Condition{"ILLEGAL_DAY_OF_WEEK", "22009", IllegalArgumentException}
	IncompatibleColumnType = Condition{"INCOMPATIBLE_COLUMN_TYPE", "42825", AnalysisException}

	IncompatibleDataForTable                 = Condition{"INCOMPATIBLE_DATA_FOR_TABLE", "KD000", AnalysisException}
	IncompatibleDataForTableCannotSafelyCast = IncompatibleDataForTable.subclass("CANNOT_SAFELY_CAST")
	IncompatibleDataForTableExtraColumns     = IncompatibleDataForTable.subclass("EXTRA_COLUMNS")

	IncompatibleJoinTypes        = Condition{"INCOMPATIBLE_JOIN_TYPES", "42613", ParseException}
	IncompatibleViewSchemaChange = Condition{"INCOMPATIBLE_VIEW_SCHEMA_CHANGE", "51024", AnalysisException}

	IncompleteTypeDefinition       = Condition{"INCOMPLETE_TYPE_DEFINITION", "42K01", ParseException}
	IncompleteTypeDefinitionArray  = IncompleteTypeDefinition.subclass("ARRAY")
	IncompleteTypeDefinitionMap    = IncompleteTypeDefinition.subclass("MAP")
	IncompleteTypeDefinitionStruct = IncompleteTypeDefinition.subclass("STRUCT")

	InconsistentBehaviorCrossVersion = Condition{"INCONSISTENT_BEHAVIOR_CROSS_VERSION", "42K0B", UpgradeException}

	InconsistentBehaviorCrossVersionDatetimePatternRecognition = InconsistentBehaviorCrossVersion.subclass(
		"DATETIME_PATTERN_RECOGNITION")

	InsertColumnArityMismatch                     = Condition{"INSERT_COLUMN_ARITY_MISMATCH", "21S01", AnalysisException}
	InsertColumnArityMismatchNotEnoughDataColumns = InsertColumnArityMismatch.subclass("NOT_ENOUGH_DATA_COLUMNS")
	InsertColumnArityMismatchTooManyDataColumns   = InsertColumnArityMismatch.subclass("TOO_MANY_DATA_COLUMNS")

	InternalError = Condition{"INTERNAL_ERROR", "XX000", SparkException}

	IntervalArithmeticOverflow                  = Condition{"INTERVAL_ARITHMETIC_OVERFLOW", "22015", ArithmeticException}
	IntervalArithmeticOverflowWithoutSuggestion = IntervalArithmeticOverflow.subclass("WITHOUT_SUGGESTION")

	IntervalDividedByZero = Condition{"INTERVAL_DIVIDED_BY_ZERO", "22012", ArithmeticException}

	InvalidAggregateFilter                  = Condition{"INVALID_AGGREGATE_FILTER", "42903", AnalysisException}
	InvalidAggregateFilterContainsAggregate = InvalidAggregateFilter.subclass("CONTAINS_AGGREGATE")
	InvalidAggregateFilterNotBoolean        = InvalidAggregateFilter.subclass("NOT_BOOLEAN")

	InvalidArrayIndex            = Condition{"INVALID_ARRAY_INDEX", "22003", ArrayIndexOutOfBoundsException}
	InvalidArrayIndexInElementAt = Condition{"INVALID_ARRAY_INDEX_IN_ELEMENT_AT", "22003", ArrayIndexOutOfBoundsException}
	InvalidArrowData             = Condition{"INVALID_ARROW_DATA", "22000", IllegalArgumentException}
	InvalidAttributeNameSyntax   = Condition{"INVALID_ATTRIBUTE_NAME_SYNTAX", "42601", AnalysisException}
	InvalidBitmapPosition        = Condition{"INVALID_BITMAP_POSITION", "22003", AnalysisException}
	InvalidBucketColumnDataType  = Condition{"INVALID_BUCKET_COLUMN_DATA_TYPE", "42601", AnalysisException}
	InvalidBucketCount           = Condition{"INVALID_BUCKET_COUNT", "22003", AnalysisException}
	InvalidBucketFile            = Condition{"INVALID_BUCKET_FILE", "58030", SparkException}

	InvalidCloneSessionRequest = Condition{"INVALID_CLONE_SESSION_REQUEST", "42K04", SQLException}

	InvalidCloneSessionRequestTargetSessionIDAlreadyClosed = InvalidCloneSessionRequest.subclass(
		"TARGET_SESSION_ID_ALREADY_CLOSED")

	InvalidCloneSessionRequestTargetSessionIDAlreadyExists = InvalidCloneSessionRequest.subclass(
		"TARGET_SESSION_ID_ALREADY_EXISTS")

	InvalidCloneSessionRequestTargetSessionIDFormat = InvalidCloneSessionRequest.subclass("TARGET_SESSION_ID_FORMAT")

	InvalidColumnOrFieldDataType = Condition{"INVALID_COLUMN_OR_FIELD_DATA_TYPE", "42000", AnalysisException}

	InvalidConfValue                    = Condition{"INVALID_CONF_VALUE", "22022", IllegalArgumentException}
	InvalidConfValueOutOfRangeOfOptions = InvalidConfValue.subclass("OUT_OF_RANGE_OF_OPTIONS")
	InvalidConfValueRequirement         = InvalidConfValue.subclass("REQUIREMENT")
	InvalidConfValueTimeZone            = InvalidConfValue.subclass("TIME_ZONE")
	InvalidConfValueTypeMismatch        = InvalidConfValue.subclass("TYPE_MISMATCH")

	InvalidCorruptRecordType = Condition{"INVALID_CORRUPT_RECORD_TYPE", "42804", AnalysisException}

	InvalidCursor                     = Condition{"INVALID_CURSOR", "HY109", SQLException}
	InvalidCursorDisconnected         = InvalidCursor.subclass("DISCONNECTED")
	InvalidCursorNotReattachable      = InvalidCursor.subclass("NOT_REATTACHABLE")
	InvalidCursorPositionNotAvailable = InvalidCursor.subclass("POSITION_NOT_AVAILABLE")
	InvalidCursorPositionNotFound     = InvalidCursor.subclass("POSITION_NOT_FOUND")

	InvalidDatetimePattern               = Condition{"INVALID_DATETIME_PATTERN", "22007", RuntimeException}
	InvalidDatetimePatternWithSuggestion = InvalidDatetimePattern.subclass("WITH_SUGGESTION")

	InvalidDelimiterValue                            = Condition{"INVALID_DELIMITER_VALUE", "42602", AnalysisException}
	InvalidDelimiterValueEmptyString                 = InvalidDelimiterValue.subclass("EMPTY_STRING")
	InvalidDelimiterValueUnsupportedSpecialCharacter = InvalidDelimiterValue.subclass("UNSUPPORTED_SPECIAL_CHARACTER")

	InvalidEmptyLocation        = Condition{"INVALID_EMPTY_LOCATION", "42K05", IllegalArgumentException}
	InvalidEsc                  = Condition{"INVALID_ESC", "42604", ParseException}
	InvalidEscapeChar           = Condition{"INVALID_ESCAPE_CHAR", "42604", AnalysisException}
	InvalidExtractBaseFieldType = Condition{"INVALID_EXTRACT_BASE_FIELD_TYPE", "42000", AnalysisException}
	InvalidExtractField         = Condition{"INVALID_EXTRACT_FIELD", "42601", AnalysisException}
	InvalidExtractFieldType     = Condition{"INVALID_EXTRACT_FIELD_TYPE", "42000", AnalysisException}

	InvalidFormat                = Condition{"INVALID_FORMAT", "42601", AnalysisException}
	InvalidFormatEscAtTheEnd     = InvalidFormat.subclass("ESC_AT_THE_END")
	InvalidFormatEscInTheMiddle  = InvalidFormat.subclass("ESC_IN_THE_MIDDLE")
	InvalidFormatMismatchInput   = InvalidFormat.subclass("MISMATCH_INPUT")
	InvalidFormatUnexpectedToken = InvalidFormat.subclass("UNEXPECTED_TOKEN")

	InvalidFractionOfSecond = Condition{"INVALID_FRACTION_OF_SECOND", "22023", DateTimeException}

	InvalidHandle                       = Condition{"INVALID_HANDLE", "HY000", SQLException}
	InvalidHandleFormat                 = InvalidHandle.subclass("FORMAT")
	InvalidHandleOperationAbandoned     = InvalidHandle.subclass("OPERATION_ABANDONED")
	InvalidHandleOperationAlreadyExists = InvalidHandle.subclass("OPERATION_ALREADY_EXISTS")
	InvalidHandleOperationNotFound      = InvalidHandle.subclass("OPERATION_NOT_FOUND")
	InvalidHandleSessionChanged         = InvalidHandle.subclass("SESSION_CHANGED")
	InvalidHandleSessionClosed          = InvalidHandle.subclass("SESSION_CLOSED")

	InvalidIdentifier  = Condition{"INVALID_IDENTIFIER", "42602", ParseException}
	InvalidIndexOfZero = Condition{"INVALID_INDEX_OF_ZERO", "22003", RuntimeException}

	InvalidInlineTable = Condition{"INVALID_INLINE_TABLE", "42000", AnalysisException}

	InvalidInlineTableCannotEvaluateExpressionInInlineTable = InvalidInlineTable.subclass(
		"CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE")

	InvalidInlineTableIncompatibleTypesInInlineTable = InvalidInlineTable.subclass("INCOMPATIBLE_TYPES_IN_INLINE_TABLE")
	InvalidInlineTableNumColumnsMismatch             = InvalidInlineTable.subclass("NUM_COLUMNS_MISMATCH")

	InvalidIntervalFormat = Condition{"INVALID_INTERVAL_FORMAT", "22006", IllegalArgumentException}

	InvalidIntervalFormatTimezoneIntervalOutOfRange  = InvalidIntervalFormat.subclass("TIMEZONE_INTERVAL_OUT_OF_RANGE")
	InvalidIntervalFormatUnmatchedFormatString       = InvalidIntervalFormat.subclass("UNMATCHED_FORMAT_STRING")
	InvalidIntervalFormatUnsupportedFromToExpression = InvalidIntervalFormat.subclass("UNSUPPORTED_FROM_TO_EXPRESSION")

	InvalidIntervalWithMicrosecondsAddition = Condition{
		"INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION", "22006", IllegalArgumentException,
	}

	InvalidJSONDataType = Condition{"INVALID_JSON_DATA_TYPE", "2203G", AnalysisException}

	InvalidLambdaFunctionCall                       = Condition{"INVALID_LAMBDA_FUNCTION_CALL", "42K0D", AnalysisException}
	InvalidLambdaFunctionCallDuplicateArgNames      = InvalidLambdaFunctionCall.subclass("DUPLICATE_ARG_NAMES")
	InvalidLambdaFunctionCallNonHigherOrderFunction = InvalidLambdaFunctionCall.subclass("NON_HIGHER_ORDER_FUNCTION")
	InvalidLambdaFunctionCallNumArgsMismatch        = InvalidLambdaFunctionCall.subclass("NUM_ARGS_MISMATCH")

	InvalidLateralJoinType = Condition{"INVALID_LATERAL_JOIN_TYPE", "42613", ParseException}

	InvalidLimitLikeExpression             = Condition{"INVALID_LIMIT_LIKE_EXPRESSION", "42K0E", AnalysisException}
	InvalidLimitLikeExpressionDataType     = InvalidLimitLikeExpression.subclass("DATA_TYPE")
	InvalidLimitLikeExpressionIsNegative   = InvalidLimitLikeExpression.subclass("IS_NEGATIVE")
	InvalidLimitLikeExpressionIsNull       = InvalidLimitLikeExpression.subclass("IS_NULL")
	InvalidLimitLikeExpressionIsUnfoldable = InvalidLimitLikeExpression.subclass("IS_UNFOLDABLE")

	InvalidNonDeterministicExpressions = Condition{"INVALID_NON_DETERMINISTIC_EXPRESSIONS", "42K0E", AnalysisException}
	InvalidNumericLiteralRange         = Condition{"INVALID_NUMERIC_LITERAL_RANGE", "22003", ParseException}
	InvalidObservedMetrics             = Condition{"INVALID_OBSERVED_METRICS", "42K0E", AnalysisException}

	InvalidOptions               = Condition{"INVALID_OPTIONS", "42K06", AnalysisException}
	InvalidOptionsNonBoolean     = InvalidOptions.subclass("NON_BOOLEAN")
	InvalidOptionsNonMapFunction = InvalidOptions.subclass("NON_MAP_FUNCTION")

	InvalidParameterValue                 = Condition{"INVALID_PARAMETER_VALUE", "22023", RuntimeException}
	InvalidParameterValueAESCryptoError   = InvalidParameterValue.subclass("AES_CRYPTO_ERROR")
	InvalidParameterValueAESIvLength      = InvalidParameterValue.subclass("AES_IV_LENGTH")
	InvalidParameterValueAESKeyLength     = InvalidParameterValue.subclass("AES_KEY_LENGTH")
	InvalidParameterValueBinaryFormat     = InvalidParameterValue.subclass("BINARY_FORMAT")
	InvalidParameterValueBitPositionRange = InvalidParameterValue.subclass("BIT_POSITION_RANGE")
	InvalidParameterValueCharset          = InvalidParameterValue.subclass("CHARSET")
	InvalidParameterValueDatetimeUnit     = InvalidParameterValue.subclass("DATETIME_UNIT")
	InvalidParameterValueFormat           = InvalidParameterValue.subclass("FORMAT")
	InvalidParameterValueLength           = InvalidParameterValue.subclass("LENGTH")
	InvalidParameterValuePartitions       = InvalidParameterValue.subclass("PARTITIONS")
	InvalidParameterValuePattern          = InvalidParameterValue.subclass("PATTERN")
	InvalidParameterValueRegexGroupIndex  = InvalidParameterValue.subclass("REGEX_GROUP_INDEX")
	InvalidParameterValueStart            = InvalidParameterValue.subclass("START")

	InvalidPartitionColumnDataType = Condition{"INVALID_PARTITION_COLUMN_DATA_TYPE", "0A000", AnalysisException}

	InvalidPartitionOperation                       = Condition{"INVALID_PARTITION_OPERATION", "42601", AnalysisException}
	InvalidPartitionOperationPartitionSchemaIsEmpty = InvalidPartitionOperation.subclass("PARTITION_SCHEMA_IS_EMPTY")

	InvalidPartitionValue = Condition{"INVALID_PARTITION_VALUE", "42846", RuntimeException}
	InvalidRecursiveCTE   = Condition{"INVALID_RECURSIVE_CTE", "42836", AnalysisException}

	InvalidRecursiveReference       = Condition{"INVALID_RECURSIVE_REFERENCE", "42836", AnalysisException}
	InvalidRecursiveReferenceNumber = InvalidRecursiveReference.subclass("NUMBER")
	InvalidRecursiveReferencePlace  = InvalidRecursiveReference.subclass("PLACE")

	InvalidRegexpReplace      = Condition{"INVALID_REGEXP_REPLACE", "22023", RuntimeException}
	InvalidResetCommandFormat = Condition{"INVALID_RESET_COMMAND_FORMAT", "42000", ParseException}

	InvalidSchema                 = Condition{"INVALID_SCHEMA", "42K07", AnalysisException}
	InvalidSchemaNonStringLiteral = InvalidSchema.subclass("NON_STRING_LITERAL")
	InvalidSchemaNonStructType    = InvalidSchema.subclass("NON_STRUCT_TYPE")
	InvalidSchemaParseError       = InvalidSchema.subclass("PARSE_ERROR")

	InvalidSchemaOrRelationName = Condition{"INVALID_SCHEMA_OR_RELATION_NAME", "42602", AnalysisException}
	InvalidSetSyntax            = Condition{"INVALID_SET_SYNTAX", "42000", ParseException}
	InvalidSQLArg               = Condition{"INVALID_SQL_ARG", "42K08", AnalysisException}

	InvalidSQLSyntax                    = Condition{"INVALID_SQL_SYNTAX", "42000", ParseException}
	InvalidSQLSyntaxCreateTableAsSelect = InvalidSQLSyntax.subclass("CREATE_TABLE_AS_SELECT")

	InvalidSQLSyntaxFunctionWithUnsupportedSyntax = Condition{
		"INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", "42000", AnalysisException,
	}

	InvalidSQLSyntaxRepetitiveWindowDefinition = InvalidSQLSyntax.subclass("REPETITIVE_WINDOW_DEFINITION")
	InvalidSQLSyntaxUnresolvedWindowReference  = InvalidSQLSyntax.subclass("UNRESOLVED_WINDOW_REFERENCE")

	InvalidSubqueryExpression = Condition{"INVALID_SUBQUERY_EXPRESSION", "42823", AnalysisException}

	InvalidSubqueryExpressionScalarSubqueryReturnMoreThanOneOutputColumn = InvalidSubqueryExpression.subclass(
		"SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN")

	InvalidTempObjReference = Condition{"INVALID_TEMP_OBJ_REFERENCE", "42K0F", AnalysisException}
	InvalidTimezone         = Condition{"INVALID_TIMEZONE", "22009", DateTimeException}
	InvalidTimeTravelSpec   = Condition{"INVALID_TIME_TRAVEL_SPEC", "42K0E", AnalysisException}

	InvalidTimeTravelTimestampExpr      = Condition{"INVALID_TIME_TRAVEL_TIMESTAMP_EXPR", "42K0E", AnalysisException}
	InvalidTimeTravelTimestampExprInput = InvalidTimeTravelTimestampExpr.subclass("INPUT")

	InvalidTypedLiteral                 = Condition{"INVALID_TYPED_LITERAL", "42604", ParseException}
	InvalidURL                          = Condition{"INVALID_URL", "22P02", IllegalArgumentException}
	InvalidUsageOfStarOrRegex           = Condition{"INVALID_USAGE_OF_STAR_OR_REGEX", "42000", AnalysisException}
	InvalidUTF8String                   = Condition{"INVALID_UTF8_STRING", "22029", IllegalArgumentException}
	InvalidWhereCondition               = Condition{"INVALID_WHERE_CONDITION", "42903", AnalysisException}
	InvalidWindowSpecForAggregationFunc = Condition{"INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC", "42601", AnalysisException}

	InvalidWithinGroupExpression = Condition{"INVALID_WITHIN_GROUP_EXPRESSION", "42K0K", AnalysisException}

	InvalidWithinGroupExpressionDistinctUnsupported = InvalidWithinGroupExpression.subclass("DISTINCT_UNSUPPORTED")

	InvalidWithinGroupExpressionMismatchWithDistinctInput = InvalidWithinGroupExpression.subclass(
		"MISMATCH_WITH_DISTINCT_INPUT")

	InvalidWithinGroupExpressionWithinGroupMissing = InvalidWithinGroupExpression.subclass("WITHIN_GROUP_MISSING")
	InvalidWithinGroupExpressionWrongNumOrderings  = InvalidWithinGroupExpression.subclass("WRONG_NUM_ORDERINGS")

	JoinConditionIsNotBooleanType = Condition{"JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE", "42K0E", AnalysisException}

	LocationAlreadyExists = Condition{"LOCATION_ALREADY_EXISTS", "42710", RuntimeException}

	MalformedCharacterCoding = Condition{"MALFORMED_CHARACTER_CODING", "22000", RuntimeException}

	MalformedRecordInParsing                  = Condition{"MALFORMED_RECORD_IN_PARSING", "22023", SparkException}
	MalformedRecordInParsingWithoutSuggestion = MalformedRecordInParsing.subclass("WITHOUT_SUGGESTION")

	MissingAggregation          = Condition{"MISSING_AGGREGATION", "42803", AnalysisException}
	MissingGroupBy              = Condition{"MISSING_GROUP_BY", "42803", AnalysisException}
	MissingWindowSpecification  = Condition{"MISSING_WINDOW_SPECIFICATION", "42P20", AnalysisException}
	MultiAliasWithoutGenerator  = Condition{"MULTI_ALIAS_WITHOUT_GENERATOR", "42K0E", AnalysisException}
	MultiTimeWindowsUnsupported = Condition{"MULTI_TIME_WINDOWS_UNSUPPORTED", "0A000", AnalysisException}

	NamedParametersNotSupported = Condition{"NAMED_PARAMETERS_NOT_SUPPORTED", "4274K", AnalysisException}

	NegativeValuesInFrequencyExpression = Condition{
		"NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", "22003", IllegalArgumentException,
	}

	NestedAggregateFunction    = Condition{"NESTED_AGGREGATE_FUNCTION", "42607", AnalysisException}
	NonFoldableArgument        = Condition{"NON_FOLDABLE_ARGUMENT", "42K08", AnalysisException}
	NonLiteralPivotValues      = Condition{"NON_LITERAL_PIVOT_VALUES", "42K08", AnalysisException}
	NotNullConstraintViolation = Condition{"NOT_NULL_CONSTRAINT_VIOLATION", "42000", AnalysisException}
	NullableColumnOrField      = Condition{"NULLABLE_COLUMN_OR_FIELD", "42000", AnalysisException}
	NullMapKey                 = Condition{"NULL_MAP_KEY", "2200E", RuntimeException}
	NumericOutOfSupportedRange = Condition{"NUMERIC_OUT_OF_SUPPORTED_RANGE", "22003", ArithmeticException}

	NumericValueOutOfRange               = Condition{"NUMERIC_VALUE_OUT_OF_RANGE", "22003", ArithmeticException}
	NumericValueOutOfRangeWithSuggestion = NumericValueOutOfRange.subclass("WITH_SUGGESTION")

	NumColumnsMismatch           = Condition{"NUM_COLUMNS_MISMATCH", "42826", AnalysisException}
	NumTableValueAliasesMismatch = Condition{"NUM_TABLE_VALUE_ALIASES_MISMATCH", "42826", AnalysisException}

	OperationCanceled    = Condition{"OPERATION_CANCELED", "HY008", SQLException}
	OrderByPosOutOfRange = Condition{"ORDER_BY_POS_OUT_OF_RANGE", "42805", AnalysisException}

	ParquetTypeIllegal         = Condition{"PARQUET_TYPE_ILLEGAL", "42846", AnalysisException}
	ParseEmptyStatement        = Condition{"PARSE_EMPTY_STATEMENT", "42617", ParseException}
	ParseModeUnsupported       = Condition{"PARSE_MODE_UNSUPPORTED", "42601", AnalysisException}
	ParseSyntaxError           = Condition{"PARSE_SYNTAX_ERROR", "42601", ParseException}
	PartitionsNotFound         = Condition{"PARTITIONS_NOT_FOUND", "428FT", AnalysisException}
	PathAlreadyExists          = Condition{"PATH_ALREADY_EXISTS", "42K04", AnalysisException}
	PathNotFound               = Condition{"PATH_NOT_FOUND", "42K03", AnalysisException}
	PivotValueDataTypeMismatch = Condition{"PIVOT_VALUE_DATA_TYPE_MISMATCH", "42K09", AnalysisException}

	RecursionLevelLimitExceeded = Condition{"RECURSION_LEVEL_LIMIT_EXCEEDED", "42836", SparkException}
	RecursionRowLimitExceeded   = Condition{"RECURSION_ROW_LIMIT_EXCEEDED", "42836", SparkException}
	RecursiveView               = Condition{"RECURSIVE_VIEW", "42K0H", AnalysisException}
	RemainderByZero             = Condition{"REMAINDER_BY_ZERO", "22012", ArithmeticException}
	RequiredParameterNotFound   = Condition{"REQUIRED_PARAMETER_NOT_FOUND", "4274K", AnalysisException}
	RequiresSinglePartNamespace = Condition{"REQUIRES_SINGLE_PART_NAMESPACE", "42K05", AnalysisException}
	RoutineNotFound             = Condition{"ROUTINE_NOT_FOUND", "42883", AnalysisException}

	ScalarSubqueryTooManyRows        = Condition{"SCALAR_SUBQUERY_TOO_MANY_ROWS", "21000", RuntimeException}
	SchemaAlreadyExists              = Condition{"SCHEMA_ALREADY_EXISTS", "42P06", AnalysisException}
	SchemaNotEmpty                   = Condition{"SCHEMA_NOT_EMPTY", "2BP01", AnalysisException}
	SchemaNotFound                   = Condition{"SCHEMA_NOT_FOUND", "42704", AnalysisException}
	SecondFunctionArgumentNotInteger = Condition{"SECOND_FUNCTION_ARGUMENT_NOT_INTEGER", "22023", AnalysisException}
	SeedExpressionIsUnfoldable       = Condition{"SEED_EXPRESSION_IS_UNFOLDABLE", "42K08", AnalysisException}
	SortByWithoutBucketing           = Condition{"SORT_BY_WITHOUT_BUCKETING", "42601", AnalysisException}
	SQLConfNotFound                  = Condition{"SQL_CONF_NOT_FOUND", "42K0I", NoSuchElementException}
	StarGroupByPos                   = Condition{"STAR_GROUP_BY_POS", "0A000", AnalysisException}

	StaticPartitionColumnInInsertColumnList = Condition{
		"STATIC_PARTITION_COLUMN_IN_INSERT_COLUMN_LIST", "42713", AnalysisException,
	}

	SumOfLimitAndOffsetExceedsMaxInt = Condition{"SUM_OF_LIMIT_AND_OFFSET_EXCEEDS_MAX_INT", "22003", AnalysisException}

	TableOrViewAlreadyExists     = Condition{"TABLE_OR_VIEW_ALREADY_EXISTS", "42P07", AnalysisException}
	TableOrViewNotFound          = Condition{"TABLE_OR_VIEW_NOT_FOUND", "42P01", AnalysisException}
	TaskWriteFailed              = Condition{"TASK_WRITE_FAILED", "58030", SparkException}
	TempTableOrViewAlreadyExists = Condition{"TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", "42P07", AnalysisException}
	TempViewNameTooManyNameParts = Condition{"TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", "428EK", ParseException}
	TrailingCommaInSelect        = Condition{"TRAILING_COMMA_IN_SELECT", "42601", ParseException}
	TransposeExceedRowLimit      = Condition{"TRANSPOSE_EXCEED_ROW_LIMIT", "54006", AnalysisException}
	TransposeInvalidIndexColumn  = Condition{"TRANSPOSE_INVALID_INDEX_COLUMN", "42804", AnalysisException}
	TransposeNoLeastCommonType   = Condition{"TRANSPOSE_NO_LEAST_COMMON_TYPE", "42K09", AnalysisException}

	UDTFAliasNumberMismatch         = Condition{"UDTF_ALIAS_NUMBER_MISMATCH", "42802", AnalysisException}
	UnableToAcquireMemory           = Condition{"UNABLE_TO_ACQUIRE_MEMORY", "53200", SparkException}
	UnableToInferSchema             = Condition{"UNABLE_TO_INFER_SCHEMA", "42KD9", AnalysisException}
	UnboundSQLParameter             = Condition{"UNBOUND_SQL_PARAMETER", "42P02", AnalysisException}
	UnclosedBracketedComment        = Condition{"UNCLOSED_BRACKETED_COMMENT", "42601", ParseException}
	UnexpectedInputType             = Condition{"UNEXPECTED_INPUT_TYPE", "42K09", AnalysisException}
	UnexpectedPositionalArgument    = Condition{"UNEXPECTED_POSITIONAL_ARGUMENT", "4274K", AnalysisException}
	UnionNotSupportedInRecursiveCTE = Condition{"UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE", "42836", AnalysisException}
	UnpivotRequiresValueColumns     = Condition{"UNPIVOT_REQUIRES_VALUE_COLUMNS", "42K0A", AnalysisException}
	UnpivotValueDataTypeMismatch    = Condition{"UNPIVOT_VALUE_DATA_TYPE_MISMATCH", "42K09", AnalysisException}
	UnpivotValueSizeMismatch        = Condition{"UNPIVOT_VALUE_SIZE_MISMATCH", "428C4", AnalysisException}
	UnrecognizedParameterName       = Condition{"UNRECOGNIZED_PARAMETER_NAME", "4274K", AnalysisException}
	UnresolvableTableValuedFunction = Condition{"UNRESOLVABLE_TABLE_VALUED_FUNCTION", "42883", AnalysisException}
	UnresolvedAllInGroupBy          = Condition{"UNRESOLVED_ALL_IN_GROUP_BY", "42803", AnalysisException}

	UnresolvedColumn                  = Condition{"UNRESOLVED_COLUMN", "42703", AnalysisException}
	UnresolvedColumnWithoutSuggestion = UnresolvedColumn.subclass("WITHOUT_SUGGESTION")
	UnresolvedColumnWithSuggestion    = UnresolvedColumn.subclass("WITH_SUGGESTION")

	UnresolvedRoutine                = Condition{"UNRESOLVED_ROUTINE", "42883", AnalysisException}
	UnresolvedUsingColumnForJoin     = Condition{"UNRESOLVED_USING_COLUMN_FOR_JOIN", "42703", AnalysisException}
	UnsupportedArrowtype             = Condition{"UNSUPPORTED_ARROWTYPE", "0A000", AnalysisException}
	UnsupportedDatatype              = Condition{"UNSUPPORTED_DATATYPE", "0A000", ParseException}
	UnsupportedDataTypeForDatasource = Condition{"UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "0A000", AnalysisException}
	UnsupportedExprForOperator       = Condition{"UNSUPPORTED_EXPR_FOR_OPERATOR", "42K0E", AnalysisException}
	UnsupportedExprForWindow         = Condition{"UNSUPPORTED_EXPR_FOR_WINDOW", "42P20", AnalysisException}

	UnsupportedFeature                              = Condition{"UNSUPPORTED_FEATURE", "0A000", AnalysisException}
	UnsupportedFeatureAESMode                       = UnsupportedFeature.subclass("AES_MODE")
	UnsupportedFeatureAESModeAad                    = UnsupportedFeature.subclass("AES_MODE_AAD")
	UnsupportedFeatureAESModeIv                     = UnsupportedFeature.subclass("AES_MODE_IV")
	UnsupportedFeatureCombinationQueryResultClauses = UnsupportedFeature.subclass("COMBINATION_QUERY_RESULT_CLAUSES")
	UnsupportedFeatureDropDatabase                  = UnsupportedFeature.subclass("DROP_DATABASE")

	UnsupportedFeatureLateralColumnAliasInAggregateFunc = UnsupportedFeature.subclass(
		"LATERAL_COLUMN_ALIAS_IN_AGGREGATE_FUNC")

	UnsupportedFeatureLateralColumnAliasInAggregateWithWindowAndHaving = UnsupportedFeature.subclass(
		"LATERAL_COLUMN_ALIAS_IN_AGGREGATE_WITH_WINDOW_AND_HAVING")

	UnsupportedFeatureLateralColumnAliasInGroupBy = UnsupportedFeature.subclass("LATERAL_COLUMN_ALIAS_IN_GROUP_BY")
	UnsupportedFeatureLateralColumnAliasInWindow  = UnsupportedFeature.subclass("LATERAL_COLUMN_ALIAS_IN_WINDOW")
	UnsupportedFeatureLateralJoinUsing            = UnsupportedFeature.subclass("LATERAL_JOIN_USING")
	UnsupportedFeatureReplaceNestedColumn         = UnsupportedFeature.subclass("REPLACE_NESTED_COLUMN")
	UnsupportedFeatureSetOperationOnMapType       = UnsupportedFeature.subclass("SET_OPERATION_ON_MAP_TYPE")
	UnsupportedFeatureTableOperation              = UnsupportedFeature.subclass("TABLE_OPERATION")
	UnsupportedFeatureTimeTravel                  = UnsupportedFeature.subclass("TIME_TRAVEL")

	UnsupportedGenerator                    = Condition{"UNSUPPORTED_GENERATOR", "42K0E", AnalysisException}
	UnsupportedGeneratorMultiGenerator      = UnsupportedGenerator.subclass("MULTI_GENERATOR")
	UnsupportedGeneratorNestedInExpressions = UnsupportedGenerator.subclass("NESTED_IN_EXPRESSIONS")
	UnsupportedGeneratorNotGenerator        = UnsupportedGenerator.subclass("NOT_GENERATOR")

	UnsupportedGroupingExpression = Condition{"UNSUPPORTED_GROUPING_EXPRESSION", "42K0E", AnalysisException}

	UnsupportedOverwrite     = Condition{"UNSUPPORTED_OVERWRITE", "42902", AnalysisException}
	UnsupportedOverwritePath = UnsupportedOverwrite.subclass("PATH")

	UnsupportedSubqueryExpressionCategory = Condition{
		"UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY", "0A000", AnalysisException,
	}

	UnsupportedSubqueryExpressionCategoryHigherOrderFunction = UnsupportedSubqueryExpressionCategory.subclass(
		"HIGHER_ORDER_FUNCTION")

	UnsupportedTypedLiteral = Condition{"UNSUPPORTED_TYPED_LITERAL", "0A000", ParseException}
	UserRaisedException     = Condition{"USER_RAISED_EXCEPTION", "P0001", RuntimeException}

	WindowFunctionWithoutOverClause = Condition{"WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE", "42601", AnalysisException}
	WrongCommandForObjectType       = Condition{"WRONG_COMMAND_FOR_OBJECT_TYPE", "42809", AnalysisException}

	WrongNumArgs                  = Condition{"WRONG_NUM_ARGS", "42605", AnalysisException}
	WrongNumArgsWithoutSuggestion = WrongNumArgs.subclass("WITHOUT_SUGGESTION")
)

// Spark numbers the errors that it has not named yet, and gives them no state.
var (
	LegacyError1161 = Condition{"_LEGACY_ERROR_TEMP_1161", "", AnalysisException}
	LegacyError1201 = Condition{"_LEGACY_ERROR_TEMP_1201", "", AnalysisException}
	LegacyError1309 = Condition{"_LEGACY_ERROR_TEMP_1309", "", AnalysisException}
	LegacyError1312 = Condition{"_LEGACY_ERROR_TEMP_1312", "", AnalysisException}
	LegacyError1321 = Condition{"_LEGACY_ERROR_TEMP_1321", "", AnalysisException}
)
