"""Merge a feed of changes, whose schema has drifted, into a table of nested records."""
from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import LongType, StringType, StructField, StructType

spark = SparkSession.builder.getOrCreate()

current = spark.createDataFrame(
    [(1, "Ada", ("Leeds", "LS1"), ["a", "b"]), (2, "Bo", None, []), (3, "Cy", ("Cork", None), ["c"])],
    "id int, name string, home struct<city: string, zip: string>, tags array<string>",
)
feed = spark.createDataFrame(
    [("U", 7, 2, ("IE", "Sligo"), "Bo"), ("U", 9, 2, ("IE", "Galway"), "Bob"), ("D", 8, 3, None, None), ("I", 5, 4, ("DE", "Ulm"), "Di")],
    "op string, seq int, id long, home struct<country: string, city: string>, name string",
)

latest = feed.orderBy(F.desc("seq")).coalesce(1).dropDuplicates(["id"])
untouched = current.join(latest, current.id == latest.id, "left_anti")
merged = untouched.unionByName(latest.where(latest.op != "D").drop("op", latest.seq), allowMissingColumns=True)
merged.printSchema()
merged.orderBy("id").show()

tidy = merged.withColumn("home", F.col("home").withField("city", F.upper("home.city")).withField("known", F.lit(True)).dropFields("zip"))
tidy = tidy.withColumn("tags", F.transform("tags", lambda tag, i: F.concat_ws(":", i, tag, "name")))
tidy.select("id", "home.*", F.posexplode_outer("tags").alias("n", "tag")).orderBy("id", "n").show()

target = StructType([StructField("name", StringType()), StructField("id", StringType()), StructField("score", LongType())])
print(tidy.to(target).orderBy("id").collect())
print(tidy.withMetadata("id", {"key": True}).select(F.col("id").alias("pk")).schema["pk"].metadata)

both = current.join(latest, "id", "full")
both.select(current.id.alias("old"), latest["id"].alias("new"), F.coalesce(latest.name, current.name)).orderBy("old").show()
print(both.drop(latest.name).drop(latest.home).columns)

ids = current.select("id")
print(sorted(r.id for r in ids.intersect(feed.select("id")).collect()), sorted(r.id for r in feed.select("id").exceptAll(ids).collect()))
print(current.where(F.col("id").isin(feed.select("id"))).count(), current.where(F.col("id").isin([])).count())
deleted = feed.alias("f").where((F.col("f.id") == F.col("c.id").outer()) & (F.col("op") == "D"))
print([r.name for r in current.alias("c").where(~deleted.exists()).orderBy("id").collect()])
feed.select("seq", (F.col("seq") - feed.select(F.min("seq")).scalar()).alias("lag")).orderBy("seq").show()
current.lateralJoin(spark.tvf.explode(F.col("tags").outer())).select("id", "col").orderBy("col").show()
spark.sql("SELECT op, count(*) AS n FROM {changes} WHERE seq > :since GROUP BY op ORDER BY op", {"since": 5}, changes=feed).show()

wide = ids
for i in range(40):
    wide = wide.withColumn(f"c{i}", F.col(f"c{i - 1}" if i else "id") + ids.id)
print(wide.select(F.sum("c39")).first())

for label, broken in [
    ("another frame's column", current.select(feed.id)),
    ("both sides", current.join(current, "id").select(current.name)),
    ("replaced", current.withColumn("name", F.lit("")).select(current.name)),
    ("too few names", current.toDF("id")),
]:
    try:
        broken.collect()
    except AnalysisException as e:
        print(label, e.getCondition())
spark.stop()
