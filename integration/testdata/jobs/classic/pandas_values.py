"""A pandas DataFrame gives Python's values, unless Arrow is turned on."""
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
from pyspark.sql import SparkSession

spark = SparkSession.builder.config("spark.sql.session.timeZone", "Asia/Tokyo").getOrCreate()
plain = pd.DataFrame(
    {
        "x": [1.0, None],
        "f": np.array([1, np.nan], dtype="float32"),
        "i": np.array([1, 2], dtype="int8"),
        "b": [True, False],
        "t": [datetime(2020, 1, 1), None],
    },
    index=[7, 7],
)
plain["s"] = np.array(["a", "b"], dtype=object)
plain["d"] = [date(2020, 1, 1), None]
mixed = pd.DataFrame({"x": [1.0, None], "m": [{"a": 1}, None], "n": [Decimal("1.5"), None]})


def show(frame):
    print(frame.dtypes, frame.collect())


show(spark.createDataFrame(plain))
show(spark.createDataFrame(plain[["x", "f", "i", "t"]], "a float, b double, c int, t timestamp"))
show(spark.createDataFrame(plain[["x"]], ["renamed"]))
show(spark.createDataFrame(plain[["x", "i", "b"]], "x string, i string, b string"))
show(spark.createDataFrame(mixed))
spark.conf.set("spark.sql.execution.arrow.pyspark.enabled", "true")
show(spark.createDataFrame(plain[["x", "f", "i"]]))
