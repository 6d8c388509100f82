"""Gives a Python Decimal the type and the rounding that classic Spark gives it."""

import decimal
from typing import Any

# It has room for any value that a column can hold, and for one that is too large and must fail.
HALF_UP = decimal.Context(prec=decimal.MAX_PREC, rounding=decimal.ROUND_HALF_UP)


def adapt_literals(module: Any) -> None:
    """The client gives a literal ten digits at least, which changes the types computed from it."""
    from pyspark.sql.types import DecimalType

    literal = module.LiteralExpression
    inferred = literal._from_value

    def from_value(value: Any) -> Any:
        if isinstance(value, decimal.Decimal):
            return literal(value, DecimalType(1, 0))  # The server widens it to fit the value.
        return inferred(value)

    literal._from_value = staticmethod(from_value)


def adapt_rows(module: Any) -> None:
    """The client's createDataFrame rounds a half to the even digit."""
    from pyspark.sql.types import DecimalType

    conversion = module.LocalDataToArrowConversion
    create = conversion._create_converter

    def create_rounding_up(data_type: Any, *args: Any, **kwargs: Any) -> Any:
        convert = create(data_type, *args, **kwargs)
        if not isinstance(data_type, DecimalType):
            return convert
        last_digit = decimal.Decimal(1).scaleb(-data_type.scale)

        def round_and_convert(value: Any) -> Any:
            if isinstance(value, decimal.Decimal) and value.is_finite():
                value = value.quantize(last_digit, context=HALF_UP)
            return convert(value)

        return round_and_convert

    conversion._create_converter = staticmethod(create_rounding_up)
