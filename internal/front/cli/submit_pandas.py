"""Makes createDataFrame take a pandas DataFrame, and toPandas give one, as classic Spark does.

The Connect client always goes through Arrow, where NaN becomes NULL, narrow numbers keep their
types, and arrays are NumPy's. Classic Spark does so only if
spark.sql.execution.arrow.pyspark.enabled is set, and otherwise passes the rows as Python values.
"""

import sys
from typing import Any


def as_python_values(column: Any, declared: Any) -> Any:
    """Returns a column from which Arrow gets what the rows would give, or None if there is none.

    declared is the column's Spark type, or None if that is inferred.
    """
    import numpy as np
    import pandas as pd
    import pyarrow as pa
    from pyspark.sql.pandas.types import _get_local_timezone
    from pyspark.sql.types import DoubleType, FloatType, StringType

    kind = column.dtype.kind if isinstance(column.dtype, np.dtype) else "O"
    if isinstance(declared, StringType) and pd.api.types.infer_dtype(column) != "string":
        return None  # Arrow does not turn other values into text.
    if kind == "f" and (declared is None or isinstance(declared, (DoubleType, FloatType))):
        width = np.float32 if isinstance(declared, FloatType) else np.float64
        with_nans = pa.array(column.to_numpy(width), from_pandas=False)
        return pd.Series(pd.arrays.ArrowExtensionArray(with_nans), index=column.index)
    if kind in "iu" and declared is None:
        return column.astype(np.int64) if column.max() <= np.iinfo(np.int64).max else None
    if kind == "M":  # Arrow refuses to drop nanoseconds.
        column = column.dt.floor("us")
    if kind == "M" and declared is None:  # A datetime without a zone is in that of the process.
        zone = _get_local_timezone()
        return column.dt.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
    if kind in "biufmM" or isinstance(column.dtype, pd.DatetimeTZDtype):
        return column
    is_simple = pd.api.types.infer_dtype(column) in ("boolean", "date", "string")
    if is_simple and all(value is None for value in column[column.isna()]):
        return column
    return None


def create_from_pandas(create: Any, session: Any, data: Any, schema: Any) -> Any:
    """create is the client's own createDataFrame."""
    import pandas as pd
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession
    from pyspark.sql.types import StructType

    if isinstance(schema, str):
        schema = session.client._analyze(method="ddl_parse", ddl_string=schema).parsed
    width = len(data.columns)
    declared = [None] * width
    if isinstance(schema, StructType):
        declared = [field.dataType for field in schema.fields]
    if len(declared) != width:
        return create(session, data, schema)

    # Converting by column is far faster than by row.
    columns = [as_python_values(data.iloc[:, i], declared[i]) for i in range(width)]
    if all(column is not None for column in columns):
        converted = pd.concat([column.reset_index(drop=True) for column in columns], axis="columns")
        return create(session, converted.set_axis(data.columns, axis="columns"), schema)

    named = [str(name) for name in data.columns] if schema is None else schema
    zone = session.conf.get("spark.sql.session.timeZone")
    try:
        # The conversion is a method of the classic session, but reads none of its state.
        rows = object.__new__(SparkSession)._convert_from_pandas(data, named, zone)
        return create(session, rows, named)
    except (PySparkException, TypeError, ValueError, AssertionError):
        # Classic Spark refuses such rows, and Arrow may still make sense of them.
        return create(session, data, schema)


def collect_to_pandas(frame: Any) -> Any:
    """Returns a pandas DataFrame in which arrays are lists, and structs by default are rows."""
    import pandas as pd
    from pyspark.sql.pandas.types import _create_converter_to_pandas

    settings = frame.sparkSession.conf
    zone = settings.get("spark.sql.session.timeZone")
    structs = settings.get("spark.sql.execution.pandas.structHandlingMode")
    records = pd.DataFrame.from_records(frame.collect(), columns=frame.columns)
    columns = []
    for position, field in enumerate(frame.schema.fields):
        convert = _create_converter_to_pandas(
            field.dataType,
            field.nullable,
            timezone=zone,
            struct_in_pandas="dict" if structs == "dict" else "row",
            error_on_duplicated_field_names=False,
            timestamp_utc_localized=False,
        )
        columns.append(convert(records.iloc[:, position]))
    return pd.concat(columns, axis="columns")


def uses_arrow(session: Any) -> bool:
    under_old_name = session.conf.get("spark.sql.execution.arrow.enabled", "false")
    enabled: str = session.conf.get("spark.sql.execution.arrow.pyspark.enabled", under_old_name)
    return enabled.lower() == "true"


def adapt_session(module: Any) -> None:
    create = module.SparkSession.createDataFrame

    def as_classic(self: Any, data: Any, schema: Any = None, *args: Any, **kwargs: Any) -> Any:
        pandas = sys.modules.get("pandas")
        has_rows = pandas is not None and isinstance(data, pandas.DataFrame) and not data.empty
        if has_rows and not uses_arrow(self):
            return create_from_pandas(create, self, data, schema)
        return create(self, data, schema, *args, **kwargs)

    module.SparkSession.createDataFrame = as_classic


def adapt_dataframe(module: Any) -> None:
    from pyspark.sql.types import ArrayType, MapType, StructType

    through_arrow = module.DataFrame.toPandas

    def to_pandas(self: Any) -> Any:
        # Other values are the same either way, and Arrow is far faster.
        nested = (ArrayType, MapType, StructType)
        is_nested = any(isinstance(field.dataType, nested) for field in self.schema.fields)
        if is_nested and not uses_arrow(self.sparkSession):
            return collect_to_pandas(self)
        return through_arrow(self)

    module.DataFrame.toPandas = to_pandas
