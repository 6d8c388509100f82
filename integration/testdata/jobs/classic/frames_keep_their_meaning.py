"""What a DataFrame fixes when it is made, and what refreshes a cache."""
import os
import shutil

from pyspark.sql import Observation, SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.config("spark.sql.shuffle.partitions", "2").getOrCreate()


def counts(label, *frames):
    print(label, [frame.count() for frame in frames])


def folder(name):
    spark.range(3).write.parquet(name)
    return os.path.abspath(name)


def land(path):
    """Adds a file of one row, as another program would."""
    spark.range(100, 101, 1, 1).write.mode("overwrite").parquet("staging")
    for name in os.listdir("staging"):
        if name.endswith(".parquet"):
            shutil.move(f"staging/{name}", path)


path = folder("listed")
read = spark.read.parquet(path)
queried = spark.sql(f"SELECT * FROM parquet.`{path}`")
read.createOrReplaceTempView("of_frame")
spark.sql(f"CREATE TEMP VIEW of_text AS SELECT * FROM parquet.`{path}`")
spark.range(2).write.mode("append").parquet(path)
spark.catalog.refreshByPath(path)
counts("appended", read, queried, spark.table("of_frame"), spark.table("of_text"))
spark.sql("REFRESH TABLE of_frame")
counts("view refreshed", read, queried)

path = folder("cached")
read = spark.read.parquet(path)
cached = read.withColumn("key", F.expr("uuid()")).cache()
counts("filled", cached)
land(path)
counts("late file", cached, read, spark.read.parquet(path))
spark.range(2).write.mode("append").parquet(path)
counts("own append", cached, read)
land(path)
spark.catalog.refreshByPath(path)
counts("refreshByPath", cached)
shutil.rmtree(path)
counts("files gone", cached, cached.filter("id < 100"))

for cache in (False, True):
    path = folder(f"target_{cache}")
    new = spark.range(5).join(spark.read.parquet(path), "id", "left_anti")
    (new.cache() if cache else new).write.mode("append").parquet(path)
    counts(f"second sink, cached={cache}", new)

path = folder("observed")
observation = Observation()
new = spark.range(5).join(spark.read.parquet(path), "id", "left_anti").limit(9)
new.observe(observation, F.count("id").alias("n")).write.mode("append").parquet(path)
print("observed", observation.get, new.count())

path = folder("external")
spark.sql(f"CREATE TABLE external USING parquet LOCATION '{path}'")
table = spark.table("external")
land(path)
counts("table, late file", table)
spark.sql("INSERT INTO external VALUES (7)")
counts("table, insert", table)
spark.sql("CACHE TABLE external")
land(path)
counts("cached table, late file", spark.table("external"))
spark.sql("REFRESH TABLE external")
counts("cached table, refreshed", spark.table("external"))

path = folder("pivoted")
spark.sql(f"CREATE TABLE pivoted USING parquet LOCATION '{path}'")
pivot = spark.table("pivoted").groupBy().pivot("id").count()
spark.sql("INSERT INTO pivoted VALUES (7)")
print("pivot", pivot.first())

batches = []
for size in (1, 2, 3):
    spark.range(size).createOrReplaceTempView("batch")
    batches += [spark.table("batch"), spark.sql("SELECT * FROM batch").cache()]
spark.catalog.dropTempView("batch")
counts("views", *batches)

keyed = spark.range(50).selectExpr("uuid() AS key").filter("rand() < 2")
keyed.createOrReplaceTempView("keyed")
spark.sql("CREATE TEMP VIEW drawn AS SELECT uuid() AS key FROM range(50)")
drawn = spark.table("drawn")
counts("seeds", keyed.join(spark.table("keyed"), "key"), drawn.join(drawn.limit(99), "key"))
counts("other seeds", drawn.join(spark.table("drawn"), "key"))

spark.conf.set("spark.sql.ansi.enabled", "false")
spark.conf.set("spark.sql.session.timeZone", "UTC")
times = spark.range(72000, 72001).selectExpr("timestamp_seconds(id) AS t")
times = times.selectExpr("t", "hour(t)", "string(t) AS s", "current_timezone()", "int('x') AS i")
spark.conf.set("spark.sql.ansi.enabled", "true")
spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
times.withColumn("later", F.hour("t")).show()
