"""Cut a click stream into sessions with windows, then report with rollups, pivots and their inverse."""
import datetime

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
spark.conf.set("spark.sql.session.timeZone", "UTC")

start = F.lit(datetime.datetime(2024, 5, 1, tzinfo=datetime.timezone.utc))
clicks = spark.range(600, numPartitions=3).select(
    (F.col("id") % 7).alias("user"),
    F.timestamp_seconds(F.unix_timestamp(start) + F.col("id") * F.col("id") % 7919 * 40 + F.col("id")).alias("at"),
    F.element_at(F.array(*map(F.lit, ["home", "search", "cart", "pay"])), F.coalesce(F.col("id") % 11 % 4 + 1, F.lit(1)).cast("int")).alias("page"),
    F.when(F.col("id") % 5 != 0, F.col("id") % 13).alias("spent"),
)

in_order = Window.partitionBy("user").orderBy("at", "page")
gap = F.col("at").cast("long") - F.lag("at").over(in_order).cast("long")
sessions = (
    clicks.withColumn("is_new", F.coalesce(gap > 3 * 3600, F.lit(True)).cast("int"))
    .withColumn("session", F.sum("is_new").over(in_order))
    .withColumns({"last_spent": F.last("spent", ignorenulls=True).over(in_order), "day": F.to_date("at")})
    .withColumn("recent", F.count("*").over(Window.partitionBy("user").orderBy(F.col("at").cast("long")).rangeBetween(-7200, 0)))
    .withColumn("smooth", F.round(F.avg("spent").over(in_order.rowsBetween(-2, 1)), 2))
    .drop("is_new")
)
sessions.printSchema()
sessions.where(sessions.user == 3).orderBy("at").offset(2).limit(6).show()
print(sessions.select("user", "session").orderBy("user", "session").tail(2))

# The filter and the sort read columns that the selection has dropped.
sessions.select("user", "page").withColumnRenamed("page", "seen").where("recent > 6").orderBy(F.desc("at"), "user").show(4)

sessions.rollup("day", "page").agg(F.sum("spent"), F.grouping_id().alias("level")).where("level > 0").orderBy("level", "day").show()
sessions.cube((F.col("user") % 2).alias("odd")).agg(F.countDistinct("user", "session")).orderBy("odd").show()
sessions.groupingSets([["page"], []], "page").agg(F.max("recent"), F.min_by("user", "at")).orderBy("page").show()

wide = sessions.groupBy("user").pivot("page").agg(F.count("spent").alias("n"), F.sum("spent").alias("sum"))
wide.orderBy("user").show(3)
totals = wide.select("user", wide.colRegex("`.*_sum`"))
totals.unpivot("user", None, "page", "spent").orderBy(F.desc("spent"), "user", "page").show(4)
totals.where("user < 3").transpose().show()

train, test = spark.range(40, numPartitions=2).randomSplit([3.0, 1.0], seed=11)
print(train.count(), [r.id for r in test.collect()])
print([r.id for r in spark.range(100, numPartitions=4).sample(fraction=0.1, seed=5).collect()])
placed = clicks.repartition(3, "user").select("user", F.spark_partition_id().alias("part")).distinct()
print(sorted(tuple(r) for r in placed.collect()))
spark.stop()
