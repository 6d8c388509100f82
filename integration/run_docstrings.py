"""Runs the examples in the installed PySpark's docstrings against a Spark Connect server.

    run_docstrings.py [--url sc://...] [--show VERDICT,...] [--json] [GROUP or NAME ...]

A name is such as `DataFrame.join` or `functions.round`, and may have `*` in it. The server must see
this machine's files, have a warehouse of its own, and run with four threads, as Spark's tests do,
and in UTC. Each docstring gets a new session and one verdict:

    passes       every example prints what the docstring says
    undefined    an example differs in what Spark does not define; see docstring_verdicts.py
    differs      an example shows one of the differences from Spark that dovetail documents
    unsupported  an example stops with an error that names what dovetail lacks
    refused      it needs Python UDFs, streaming or ML, or what the Connect client itself lacks
    outside      not run, since it reads a file outside the temporary folder
    wrong        any other output or error

A group's share is its passes among the docstrings that are neither refused nor outside.
"""

import argparse
import contextlib
import doctest
import fnmatch
import gc
import importlib
import io
import json
import logging
import os
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from docstring_verdicts import OUTSIDE, VERDICTS, judge_error, judge_output
from pyspark.sql import SparkSession

FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
SECONDS_FOR_A_DOCSTRING = 60

# The modules are those that the _test() functions of pyspark.sql.connect give to doctest.
GROUPS = {
    "DataFrame": "pyspark.sql.dataframe",
    "Column": "pyspark.sql.column",
    "GroupedData": "pyspark.sql.connect.group",
    "Window": "pyspark.sql.window",
    "readwriter": "pyspark.sql.connect.readwriter",
    "functions": "pyspark.sql.connect.functions.builtin",
    "Catalog": "pyspark.sql.connect.catalog",
    "SparkSession": "pyspark.sql.connect.session",
}


@dataclass
class Result:
    group: str
    name: str
    verdict: str = "passes"
    reason: str = ""
    differences: str = ""

    def add(self, verdict: str, reason: str, example: doctest.Example, got: str) -> None:
        """Keeps the gravest verdict of the docstring's examples."""
        if VERDICTS.index(verdict) > VERDICTS.index(self.verdict):
            self.verdict, self.reason = verdict, reason
        self.differences += f">>> {example.source}-- expected\n{example.want}-- got\n{got}"


def docstrings(group: str) -> Iterator[tuple[str, doctest.DocTest]]:
    module = importlib.import_module(GROUPS[group])
    for test in doctest.DocTestFinder().find(module):
        name = test.name.removeprefix(module.__name__ + ".")
        kept = [e for e in test.examples if not e.options.get(doctest.SKIP)]
        # Where PySpark skips all that has output, the rest only prepares, and would prove nothing.
        test.examples = kept if kept == test.examples or any(e.want for e in kept) else []
        # These make sessions of their own, which are not the server's.
        builds = name == "SparkSession" or name.startswith("SparkSession.Builder")
        if test.examples and not builds:
            yield (f"functions.{name}" if group == "functions" else name), test


def execute(example: doctest.Example, names: dict[str, Any]) -> tuple[str, Exception | None]:
    printed = io.StringIO()
    try:
        with contextlib.redirect_stdout(printed):
            exec(compile(example.source, "<docstring>", "single", dont_inherit=True), names)
    except Exception as error:
        return printed.getvalue(), error
    return printed.getvalue(), None


def describe(error: Exception) -> str:
    return "".join(traceback.format_exception_only(error)).split("\n\nJVM stacktrace")[0] + "\n"


def is_expected(error: Exception, example: doctest.Example) -> bool:
    """Compares the exceptions' classes, as doctest.IGNORE_EXCEPTION_DETAIL does."""
    expected = (example.exc_msg or "").split("\n")[0].split(":")[0]
    return expected.rpartition(".")[2] == type(error).__name__


def run_examples(test: doctest.DocTest, result: Result) -> None:
    checker = doctest.OutputChecker()
    for index, example in enumerate(test.examples):
        sources = [e.source for e in test.examples[: index + 1]]
        got, error = execute(example, test.globs)
        if error is None:
            flags = FLAGS | sum(flag for flag, on in example.options.items() if on)
            if not checker.check_output(example.want, got, flags):
                result.add(*judge_output(result.name, sources, example.want, got), example, got)
            continue
        verdict, reason = judge_error(error)
        if verdict == "wrong" and is_expected(error, example):
            continue
        result.add(verdict, reason, example, got + describe(error))
        if not example.want or isinstance(error, TimeoutError):
            return  # It was there for its effect, which the later examples need.


def drop_shared_state(spark: SparkSession) -> None:
    """Drops what outlives a session, in case an example stopped before it did so."""
    for (database,) in spark.sql("SHOW DATABASES").collect():
        if database != "default":
            spark.sql(f"DROP DATABASE `{database}` CASCADE")
    for _, table, temporary in spark.sql("SHOW TABLES IN default").collect():
        if not temporary:
            spark.sql(f"DROP TABLE default.`{table}`")


def run(url: str, group: str, name: str, test: doctest.DocTest) -> Result:
    if name in OUTSIDE:
        return Result(group, name, "outside", OUTSIDE[name])
    result = Result(group, name)
    spark = SparkSession.builder.remote(url).create()
    test.globs["spark"] = spark
    if group == "SparkSession":
        test.globs["SparkSession"] = SparkSession
    signal.alarm(SECONDS_FOR_A_DOCSTRING)
    try:
        run_examples(test, result)
        text = "".join(example.source for example in test.examples).lower()
        if "table" in text or "database" in text:
            drop_shared_state(spark)
    finally:
        signal.alarm(0)
        spark.stop()
    return result


def time_out(*_: object) -> None:
    raise TimeoutError(f"no answer in {SECONDS_FOR_A_DOCSTRING} s")


def print_report(results: list[Result], show: list[str]) -> None:
    for result in results:
        if result.verdict in show:
            print(f"==== {result.name}: {result.verdict}\n{result.differences}")
    for result in sorted(results, key=lambda result: VERDICTS.index(result.verdict)):
        if result.verdict != "passes":
            print(f"{result.verdict:12}{result.name}: {result.reason[:120]}")
    print(f"\n{'':12}" + "".join(f"{heading:>12}" for heading in [*VERDICTS, "share"]))
    for group in dict.fromkeys(result.group for result in results):
        counts = Counter(result.verdict for result in results if result.group == group)
        eligible = counts.total() - counts["refused"] - counts["outside"]
        share = f"{counts['passes'] / eligible:.1%}" if eligible else ""
        print(f"{group:12}" + "".join(f"{counts[v]:12}" for v in VERDICTS) + f"{share:>12}")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--url", default=os.environ.get("SPARK_REMOTE"), help="or SPARK_REMOTE")
    parser.add_argument("--show", default="wrong", help="the verdicts whose differences to print")
    parser.add_argument("--json", action="store_true", help="print every result as JSON")
    parser.add_argument("patterns", nargs="*", default=["*"])
    args = parser.parse_args()
    if not args.url:
        parser.error("give --url or set SPARK_REMOTE")

    # The client deadlocks if it collects an old session on the thread that gives a call its token.
    gc.disable()
    warnings.simplefilter("ignore")
    logging.disable()  # The client logs every error as a long line of JSON.
    os.environ["TZ"] = "UTC"
    time.tzset()
    signal.signal(signal.SIGALRM, time_out)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        tempfile.tempdir = folder
        results = [
            run(args.url, group, name, test)
            for group in GROUPS
            for name, test in docstrings(group)
            if any(p == group or fnmatch.fnmatchcase(name, p) for p in args.patterns)
        ]
    if not results:
        parser.error("no docstring has such a name")
    if args.json:
        print(json.dumps([asdict(result) for result in results]))
    else:
        print_report(results, args.show.split(","))
        sys.exit(any(result.verdict == "wrong" for result in results))


if __name__ == "__main__":
    main()
