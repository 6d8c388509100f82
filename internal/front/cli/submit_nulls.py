"""Treats missing values as classic Spark does.

createDataFrame names the field that has a forbidden None, and an empty subset means no column.
"""

from typing import Any


def raise_for_none(session: Any, rows: Any, schema: Any) -> None:
    """Raises classic Spark's error if the first fault of the rows is such a None."""
    from pyspark.errors import PySparkException
    from pyspark.sql.types import StructType, _make_type_verifier

    if isinstance(schema, str):
        schema = session.client._analyze(method="ddl_parse", ddl_string=schema).parsed
    if not isinstance(schema, StructType) or not isinstance(rows, (list, tuple)):
        return
    verify = _make_type_verifier(schema)
    try:
        for row in rows:
            verify(row)
    except PySparkException as error:
        if error.getCondition() == "FIELD_NOT_NULLABLE_WITH_NAME":
            raise error from None


def adapt_session(module: Any) -> None:
    create = module.SparkSession.createDataFrame

    def create_naming_fields(
        self: Any, data: Any, schema: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        try:
            return create(self, data, schema, *args, **kwargs)
        except ValueError:  # The client names only the type.
            raise_for_none(self, data, schema)
            raise

    module.SparkSession.createDataFrame = create_naming_fields


def is_empty(subset: Any) -> bool:
    return isinstance(subset, (list, tuple)) and not subset


def adapt_dataframe(module: Any) -> None:
    """The client sends an empty subset as it does none, which stands for all columns."""
    from pyspark import _NoValue

    frame = module.DataFrame
    usual_fillna = frame.fillna
    usual_replace = frame.replace
    usual_dropna = frame.dropna

    def fillna(self: Any, value: Any, subset: Any = None) -> Any:
        if is_empty(subset) and not isinstance(value, dict):  # A dict names its own columns.
            return self.select("*")
        return usual_fillna(self, value, subset)

    def replace(self: Any, to_replace: Any, value: Any = _NoValue, subset: Any = None) -> Any:
        if is_empty(subset):
            return self.select("*")
        return usual_replace(self, to_replace, value, subset)

    def dropna(self: Any, how: str = "any", thresh: "int | None" = None, subset: Any = None) -> Any:
        if not is_empty(subset):
            return usual_dropna(self, how, thresh, subset)
        needs_a_value = how == "all" if thresh is None else thresh > 0
        return self.limit(0) if needs_a_value else self.select("*")

    frame.fillna = fillna
    frame.replace = replace
    frame.dropna = dropna
