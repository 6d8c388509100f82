"""An export that records metrics on the way, bounds its files, and resamples its rows."""

import glob
import tempfile

from pyspark.errors import AnalysisException
from pyspark.sql import Observation, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

spark = SparkSession.builder.getOrCreate()

orders = spark.range(0, 1000, 1, 3).select(
    "id",
    (F.col("id") % 4).cast("int").alias("shop"),
    F.when(F.col("id") % 10 > 0, F.col("id") / 8).cast("decimal(9,3)").alias("amount"),
    F.date_add(F.lit("2025-01-30").cast("date"), (F.col("id") % 5).cast("int")).alias("day"),
)
shops = spark.createDataFrame(
    [(0, "north", 2), (1, "south", 3), (2, "north", None)], "shop int, area string, rate int"
)

read, kept = Observation("read"), Observation("kept")
export = (
    orders.observe(
        read, F.count(F.lit(1)).alias("rows"), F.count("amount"), F.sum("amount"), F.max("day")
    )
    .join(shops, "shop")
    .observe(
        kept,
        F.avg("id").alias("mean"),
        F.sort_array(F.collect_set("area")).alias("areas"),
        F.max(F.struct("id", "area")).alias("last"),
        F.min(F.when(F.col("id") < 0, 1)).alias("none"),
    )
)
with tempfile.TemporaryDirectory() as folder:
    bounded = export.coalesce(1).write.option("maxRecordsPerFile", 200).option("header", True)
    bounded.partitionBy("area").parquet(f"{folder}/all")
    print(read.get, kept.get, sep="\n")
    for area in ["north", "south"]:
        files = sorted(glob.glob(f"{folder}/all/area={area}/*.parquet"))
        print(area, [spark.read.parquet(file).count() for file in files])

for kind in ["parquet", "csv"]:
    shops.coalesce(1).write.format(kind).option("maxRecordsPerFile", 2).saveAsTable("audited_shops")
    print(
        kind, len(spark.table("audited_shops").inputFiles()), spark.table("audited_shops").count()
    )
    try:
        orders.write.format(kind).mode("append").saveAsTable("audited_shops")
    except AnalysisException as error:
        print(error.getCondition())
    spark.sql("DROP TABLE audited_shops")

try:
    orders.observe("twice", F.max("id")).observe("twice", F.min("id")).collect()
except AnalysisException as error:
    print(error.getCondition(), error.getSqlState())

for fraction, seed in [(0.0, 1), (0.1, 7), (1.0, -3), (12.5, 2**40)]:
    sample = orders.sample(True, fraction, seed).filter("shop > 0")
    print(tuple(sample.agg(F.count("*"), F.count_distinct("id"), F.sum("amount")).collect()[0]))

shops.groupBy("area").agg(F.product("rate")).orderBy("area").show()
print(tuple(shops.agg(F.product("rate"), F.product(F.lit(None))).collect()[0]))
shops.crosstab("area", "rate").printSchema()
shops.selectExpr("stack(2, 'shop', shop, 'rate', rate) AS (name, value)").printSchema()

place = T.StructType().add("tags", T.ArrayType(T.DecimalType(5, 2)), False)
schema = T.StructType().add("a b", T.IntegerType(), False).add("place", place)
print(schema.add("seen", T.MapType(T.StringType(), T.DateType())).toDDL())
