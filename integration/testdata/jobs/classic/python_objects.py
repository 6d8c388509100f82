"""Python's objects mean what they did when they were passed, and keep their digits and kinds."""
from decimal import Decimal

import pandas as pd
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import LongType, StructType

spark = SparkSession.builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()

left = spark.sql("SELECT 1L AS k, 1 AS v")
right = spark.sql("SELECT 1L AS k, 2 AS v")
keys = ["k"]
schema = StructType().add("k", LongType())
frames = [left.join(right, keys), left.union(right).dropDuplicates(keys), left.to(schema)]
keys.append("v")
schema.add("v", LongType())
print([(frame.count(), len(frame.select("*").columns)) for frame in frames])

half = Decimal("2.345")
rows = [(half, [-half]), (None, None)]
prices = spark.createDataFrame(rows, "p decimal(9,2), a array<decimal(9,2)>")
print(prices.collect())
rates = [Decimal(text) for text in ("1.19", "0.003", "1E+3", "-0", "12345678901.5")]
for rate in rates:
    result = prices.select(F.col("p") / rate if rate else F.lit(rate), F.lit(rate) * F.col("p"))
    print([kind for _, kind in result.dtypes], tuple(result.first()))

nested = spark.sql("SELECT array(1, NULL) a, named_struct('x', 1) s, timestamp_seconds(60) t, 1 i")
for frame in (nested, nested.limit(0)):
    converted = frame.toPandas()
    print(converted.to_dict("list"), converted["i"].dtype)

precise = pd.DataFrame({"t": pd.to_datetime(["2024-01-01 00:00:00.123456789"])})
print(spark.createDataFrame(precise).selectExpr("string(t)").collect())

for count in (2, 4, 5, 13, 40):
    names = [f"größe_{i * i}" for i in range(count)]
    wide = spark.range(1).select("id", *[F.lit(1).alias(name) for name in names])
    sums = dict.fromkeys(names, "sum")
    print(*wide.agg(sums).columns)
    print(wide.groupBy("id").agg(sums).columns[1:] == wide.agg(sums).columns)
print(left.agg({"k": "Mean", "v": "size"}).columns, left.groupBy("k").agg({"v": "std"}).columns)

gaps = spark.sql("SELECT date(NULL) AS d, string(NULL) AS s, int(NULL) AS i")
print(gaps.fillna({"d": "2024-01-01"}).na.fill({"s": 0}).fillna({"i": "7"}).first())
print(gaps.fillna("2024-01-01", ["d"]).fillna(0, ["s"]).fillna({"i": 1.9}).first())
print(gaps.fillna(0, []).first(), left.replace(1, 2, []).first())
print(gaps.dropna(subset=[]).count(), gaps.na.drop("all", subset=[]).count())

keys = ["k"]
writer = left.write.mode("append").partitionBy(keys)
keys.append("v")
writer.saveAsTable("twice")
writer.parquet("beside")
print(spark.table("twice").collect(), spark.read.parquet("beside").collect())
