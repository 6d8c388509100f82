"""A job that gets settings in every way. settings_test.go runs it on Spark and on dovetail."""

import os
from collections.abc import Callable
from pathlib import Path

import pyarrow.parquet as pq
from pyspark import SparkConf
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

os.environ["PYSPARK_SUBMIT_ARGS"] = "--conf spark.b=args --conf 'spark.c=args' pyspark-shell"
conf = (
    SparkConf().set("spark.sql.warehouse.dir", "own").set("spark.sql.files.maxRecordsPerFile", "2")
)
spark = (
    SparkSession.builder.master("local[1]")
    .config(conf=conf)
    .config("spark.c", "builder")
    .config("spark.driver.extraJavaOptions", "-Duser.timezone=Asia/Tokyo")
    .getOrCreate()
)


def attempt(action: Callable[[], object]) -> None:
    try:
        print(action())
    except PySparkException as error:
        print("fails", "STATIC" in str(error))


print([spark.conf.get(f"spark.{key}") for key in "abcd"])
print(spark.sql("SELECT current_timezone(), 1 / 0").collect())
print(
    spark.conf.get("spark.sql.binaryOutputStyle"), spark.conf.get("spark.sql.files.openCostInBytes")
)

spark.range(0, 6, 1, 1).selectExpr("id", "id % 2 AS day").write.partitionBy("day").saveAsTable("t")
spark.conf.set("spark.sql.sources.partitionOverwriteMode", "static")
spark.sql("RESET")
spark.sql("INSERT OVERWRITE t VALUES (9, 1)")
print(spark.table("t").count(), len(list(Path("own/t/day=0").glob("part*"))))

attempt(lambda: spark.conf.set("spark.sql.warehouse.dir", "other"))
spark = SparkSession.builder.config("spark.sql.warehouse.dir", "other").getOrCreate()
print(spark.conf.get("spark.sql.warehouse.dir") == f"file:{Path.cwd()}/own")

spark.conf.set("spark.sql.pivotMaxValues", "1")
attempt(lambda: spark.table("t").groupBy().pivot("day").count().collect())

for stored in ["INT96", "TIMESTAMP_MICROS", "TIMESTAMP_MILLIS"]:
    spark.conf.set("spark.sql.parquet.outputTimestampType", stored)
    spark.sql("SELECT timestamp_micros(-1234567) AS t").write.parquet(stored)
    file = next(Path(stored).glob("*.parquet"))
    print(
        pq.read_metadata(file).schema.column(0).physical_type,
        pq.read_table(file).to_pylist()[0]["t"],
    )
