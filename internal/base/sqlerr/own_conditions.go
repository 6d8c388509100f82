package sqlerr

// The conditions that Spark 4.1 does not name.
var (
	AmbiguousFileFormat       = Condition{"AMBIGUOUS_FILE_FORMAT", "42KD9", AnalysisException}
	ClusterJobFailed          = Condition{"CLUSTER_JOB_FAILED", "58000", SparkException}
	ClusterScratchUnreachable = Condition{"CLUSTER_SCRATCH_UNREACHABLE", "58030", SparkException}
	ClusterUnavailable        = Condition{"CLUSTER_UNAVAILABLE", "08001", SparkException}
	ClusterWorkerMismatch     = Condition{"CLUSTER_WORKER_MISMATCH", "58000", SparkException}
	CommitStateUnknown        = Condition{"COMMIT_STATE_UNKNOWN", "40003", SparkException}
	ConcurrentWrite           = Condition{"CONCURRENT_WRITE", "40001", SparkException}
	DataframeExpired          = Condition{"DATAFRAME_EXPIRED", "55000", SparkException}
	DeltaInvalidLog           = Condition{"DELTA_INVALID_LOG", "KD001", SparkException}
	DeltaMissingDeltaTable    = Condition{"DELTA_MISSING_DELTA_TABLE", "42P01", AnalysisException}

	DeltaTimestampEarlierThanCommitRetention = Condition{
		"DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION", "42816", AnalysisException,
	}

	DeltaTimestampGreaterThanCommit = Condition{"DELTA_TIMESTAMP_GREATER_THAN_COMMIT", "42816", AnalysisException}
	DeltaTruncatedTransactionLog    = Condition{"DELTA_TRUNCATED_TRANSACTION_LOG", "42K03", SparkException}
	DeltaVersionNotFound            = Condition{"DELTA_VERSION_NOT_FOUND", "22003", AnalysisException}
	FailedCatalogRequest            = Condition{"FAILED_CATALOG_REQUEST", "58000", SparkException}
	IcebergAmbiguousMetadata        = Condition{"ICEBERG_AMBIGUOUS_METADATA", "42KD9", AnalysisException}
	IcebergInvalidMetadata          = Condition{"ICEBERG_INVALID_METADATA", "KD001", SparkException}
	IcebergSnapshotNotFound         = Condition{"ICEBERG_SNAPSHOT_NOT_FOUND", "22003", IllegalArgumentException}
	IllegalSequenceBoundaries       = Condition{"ILLEGAL_SEQUENCE_BOUNDARIES", "22023", IllegalArgumentException}
	InvalidAwsConfiguration         = Condition{"INVALID_AWS_CONFIGURATION", "22022", IllegalArgumentException}
	InvalidConnectURL               = Condition{"INVALID_CONNECT_URL", "22022", IllegalArgumentException}
	InvalidHintParameter            = Condition{"INVALID_HINT_PARAMETER", "22023", AnalysisException}
	InvalidPath                     = Condition{"INVALID_PATH", "42K05", AnalysisException}
	InvalidSampleFraction           = Condition{"INVALID_SAMPLE_FRACTION", "22023", AnalysisException}
	InvalidVariableReference        = Condition{"INVALID_VARIABLE_REFERENCE", "42000", AnalysisException}
	InvalidViewText                 = Condition{"INVALID_VIEW_TEXT", "XX000", AnalysisException}
	LocalRelationSizeLimitExceeded  = Condition{"LOCAL_RELATION_SIZE_LIMIT_EXCEEDED", "54000", RuntimeException}
	LossyJoinKeyCast                = Condition{"LOSSY_JOIN_KEY_CAST", "22003", ArithmeticException}
	MapKeyValueDiffSizes            = Condition{"MAP_KEY_VALUE_DIFF_SIZES", "2202E", RuntimeException}
	MemoryBudgetExceeded            = Condition{"MEMORY_BUDGET_EXCEEDED", "53200", SparkException}
	MemoryBudgetTooSmall            = Condition{"MEMORY_BUDGET_TOO_SMALL", "53200", SparkException}
	MissingCredentials              = Condition{"MISSING_CREDENTIALS", "28000", SparkException}
	PivotAggregateRequired          = Condition{"PIVOT_AGGREGATE_REQUIRED", "42803", AnalysisException}
	PivotValuesExceedLimit          = Condition{"PIVOT_VALUES_EXCEED_LIMIT", "54000", AnalysisException}
	QueryTooComplex                 = Condition{"QUERY_TOO_COMPLEX", "54001", AnalysisException}
	ReservedDatabaseName            = Condition{"RESERVED_DATABASE_NAME", "42939", AnalysisException}
	ResultNotRead                   = Condition{"RESULT_NOT_READ", "53100", SparkException}
	RowTooLarge                     = Condition{"ROW_TOO_LARGE", "54000", SparkException}
	SpillFailed                     = Condition{"SPILL_FAILED", "58030", SparkException}
	TooManyOperations               = Condition{"TOO_MANY_OPERATIONS", "54000", SparkException}
	TooManyPartitions               = Condition{"TOO_MANY_PARTITIONS", "54000", SparkException}
	TooManySessions                 = Condition{"TOO_MANY_SESSIONS", "53300", SparkException}
	UnsupportedWarehouseFormat      = Condition{"UNSUPPORTED_WAREHOUSE_FORMAT", "0A000", AnalysisException}
	ValueTooLarge                   = Condition{"VALUE_TOO_LARGE", "54000", SparkException}
	WindowFrameNotAllowed           = Condition{"WINDOW_FRAME_NOT_ALLOWED", "42601", AnalysisException}
	WindowFunctionFrameNotOrdered   = Condition{"WINDOW_FUNCTION_FRAME_NOT_ORDERED", "42601", AnalysisException}
)
