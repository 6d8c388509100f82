"""Checks the transport with the stock client. In 128 MB, the server runs one query at a time."""

import gc
import os
import threading
import time
import unittest
from datetime import datetime
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark import errors
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.connect.session import SparkSession as ConnectSession

REMOTE = os.environ["SPARK_REMOTE"]


class Protocol(unittest.TestCase):
    def setUp(self) -> None:
        self.spark: Any = SparkSession.builder.create()
        self.addCleanup(self.spark.stop)

    def test_settings(self) -> None:
        conf = self.spark.conf
        self.assertEqual(conf.get("given.at"), "start")
        self.assertEqual(conf.get("spark.sql.shuffle.partitions"), "200")
        conf.set("a.b", 1)
        self.assertEqual(conf.getAll, {"given.at": "start", "a.b": "1"})
        conf.unset("a.b")
        self.assertEqual((conf.get("a.b", None), conf.get("a.b", "x")), (None, "x"))
        self.assertTrue(conf.isModifiable("spark.sql.ansi.enabled"))
        self.assertFalse(conf.isModifiable("spark.executor.memory"))

    def test_error_classes(self) -> None:
        for sql, kind, condition, state in [
            ("SELEC", errors.ParseException, "PARSE_SYNTAX_ERROR", "42601"),
            ("TABLE no", errors.AnalysisException, "TABLE_OR_VIEW_NOT_FOUND", "42P01"),
            ("SELECT 1 / 0", errors.ArithmeticException, "DIVIDE_BY_ZERO", "22012"),
            ("SELECT int('x')", errors.NumberFormatException, "CAST_INVALID_INPUT", "22018"),
            ("SELECT date('x')", errors.DateTimeException, "CAST_INVALID_INPUT", "22018"),
        ]:
            with self.subTest(sql), self.assertRaises(kind) as raised:
                self.spark.sql(sql).collect()
            error = raised.exception
            self.assertEqual((error.getCondition(), error.getSqlState()), (condition, state))

    def test_message_parameters(self) -> None:
        with self.assertRaises(errors.AnalysisException) as raised:
            self.spark.table("default.no").collect()
        parameters = raised.exception.getMessageParameters()
        self.assertEqual(parameters, {"relationName": "`default`.`no`"})

    def test_long_message_arrives_whole(self) -> None:
        with self.assertRaisesRegex(errors.SparkRuntimeException, "ä{9000}"):
            self.spark.sql("SELECT raise_error(repeat('ä', 9000))").collect()

    def test_arrow_types(self) -> None:
        self.spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
        frame = self.spark.sql(
            "SELECT id AS a, id + 1 AS a, TIMESTAMP'2020-01-01 09:00' AS t, NULL AS n,"
            " array(TIMESTAMP'2020-01-01') AS l, map(id, 'v') AS m, struct(id, id) AS s"
            " FROM range(0, 20000, 1, 7) WHERE id % 1000 = 0"
        )
        table = frame._to_table()[0]
        self.assertEqual(table.schema.field("t").type, pa.timestamp("us", "Asia/Tokyo"))
        last = frame.collect()[-1]
        self.assertEqual((last[0], last[1], last.m), (19000, 19001, {19000: "v"}))
        self.assertEqual(tuple(last.s), (19000, 19000))
        self.assertEqual(frame.select("t").toPandas().t[0], datetime(2020, 1, 1, 9))
        self.assertEqual(frame.limit(0).collect(), [])
        self.assertEqual(len(self.spark.range(5).select().collect()), 5)

    def test_batches_in_chunks(self) -> None:
        self.spark.client._preferred_arrow_chunk_size = 2000
        self.assertEqual(self.spark.range(5000).toPandas().id.tolist(), list(range(5000)))

    def test_large_local_data(self) -> None:
        frame = self.spark.createDataFrame(pd.DataFrame({"x": range(400_000)}))
        self.assertEqual(frame.agg(F.sum("x")).first()[0], sum(range(400_000)))

    def test_files_are_refused(self) -> None:
        with self.assertRaisesRegex(errors.AnalysisException, "pyfiles/connect_protocol.py"):
            self.spark.addArtifact(__file__, pyfile=True)

    def test_compressed_plan(self) -> None:
        self.spark.conf.set("spark.connect.session.planCompression.threshold", 0)
        frame = self.spark.range(1).select(F.length(F.lit("x" * 100_000)).alias("n"))
        self.assertEqual((frame.columns, frame.first().n), (["n"], 100_000))

    def test_queries_inside_an_iterator(self) -> None:
        total = 0
        wide = self.spark.range(8000).select("id", F.repeat(F.lit("x"), 10_000))
        for row in wide.toLocalIterator():
            if row.id % 4000 == 0:
                total += self.spark.range(10).count()
        self.assertEqual((total, row.id), (20, 7999))

    def test_interrupt_by_tag(self) -> None:
        def interrupt() -> None:
            while not self.spark.interruptTag("slow"):
                time.sleep(0.02)

        threading.Thread(target=interrupt, daemon=True).start()
        self.spark.addTag("slow")
        with self.assertRaisesRegex(errors.PySparkException, "OPERATION_CANCELED"):
            self.spark.range(10**14).where("hash(id) = id % 7").count()

    def test_clone(self) -> None:
        self.spark.range(3).createTempView("three")
        clone = self.spark.cloneSession()
        clone.conf.set("only", "here")
        self.assertEqual(clone.table("three").count(), 3)
        self.assertIsNone(self.spark.conf.get("only", None))

    def test_wrong_token(self) -> None:
        with self.assertRaisesRegex(errors.PySparkException, "token is missing or wrong"):
            ConnectSession(REMOTE + "x").range(1).collect()


if __name__ == "__main__":
    gc.disable()  # The client can deadlock when it collects an old session; see run_docstrings.py.
    unittest.main()
