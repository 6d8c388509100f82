"""A job as people write them for spark-submit."""

import os
import sys

from pyspark.sql import SparkSession

print(__name__, sys.argv)
assert sys.path[0] == os.path.dirname(os.path.realpath(__file__))
assert not any("dovetail-submit" in entry for entry in sys.path)

spark = (
    SparkSession.builder.master("local[*]")
    .appName("nightly")
    .config("spark.executor.memory", "4g")
    .config("spark.sql.warehouse.dir", "/nowhere")
    .enableHiveSupport()
    .getOrCreate()
)
spark.sparkContext.setLogLevel("WARN")
assert not hasattr(spark.sparkContext, "parallelize")

rows = 10**9 if sys.argv[1] == "endless" else 3000
a, b = spark.range(rows), spark.range(3000)
print(spark.sparkContext.appName, a.join(b, a.id * 2 + b.id > b.id * 3).count())
sys.exit(7)
