"""Makes createDataFrame name the field that has a forbidden None, as classic Spark does."""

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
