"""An empty list or dict is nothing, pivot takes any literal, and drop ignores a foreign column."""
from datetime import date
from decimal import Decimal

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
rows = spark.createDataFrame(
    [(1, "a", Decimal("1.50")), (2, "a", Decimal("2.00")), (None, "b", None)],
    "k int, s string, d decimal(3,2)",
)
other = spark.createDataFrame([(1, 2)], "k int, w int")
groups = rows.withColumn("day", F.lit("2024-01-01").cast("date")).groupBy("s")

for frame in (
    groups.pivot("k", []).count(),
    groups.pivot("k", []).agg(F.sum("k"), F.max("d")),
    rows.groupBy().pivot("k", []).sum("k"),
    groups.pivot("k").count(),
    groups.pivot("k", [None, 1]).count(),
    groups.pivot("d", [Decimal("1.5"), Decimal("2.00")]).sum("k"),
    groups.pivot("day", [date(2024, 1, 1)]).count(),
    rows.withColumns({}),
    rows.drop(other.k),
    rows.drop(other.w, rows.s, "d"),
    rows.join(other, rows.k == other.k).drop(other.k),
):
    print(frame.dtypes, sorted(map(tuple, frame.collect()), key=repr))
