"""Judges an example of PySpark's docstrings that did not print what its docstring says.

Whatever no rule or list here covers is wrong.
"""

import re

from pyspark.errors import PySparkException
from pyspark.errors.exceptions.connect import SparkConnectException

# From the mildest to the gravest.
VERDICTS = ["passes", "undefined", "differs", "unsupported", "refused", "outside", "wrong"]

OUTSIDE = {
    "functions.input_file_block_length": "reads a file of Spark's source tree",
    "functions.input_file_block_start": "reads a file of Spark's source tree",
    "functions.input_file_name": "reads a file of the installed package",
}

# Docstrings with an example whose output Spark does not define: a part of its source, and why.
UNDEFINED = {
    "DataFrame.randomSplit": (".count()", "seeded values follow from the count of partitions"),
}

# Docstrings that show what dovetail does otherwise on purpose, as docs/spark-differences.md says.
DIFFERENT = {
    "Catalog.recoverPartitions": ("recoverPartitions", "new partitions are read at once"),
}

CLIENT_LACKS = {"NOT_IMPLEMENTED", "JVM_ATTRIBUTE_NOT_SUPPORTED", "PACKAGE_NOT_INSTALLED"}
REFUSED = re.compile(r"Python (UD|user-defined|function)|\bUDT?Fs?\b|[Ss]treaming|\bML\b")
FLOAT_SUMS = re.compile(r"\.(describe|summary|kurtosis)\(")
SORTS = re.compile(r"\.(sort|orderBy)\(|\bsorted\(|ORDER BY")
WINDOW = re.compile(r"Window\s*(\.\w+\([^()]*(\([^()]*\)[^()]*)*\)\s*)+")
SHUFFLES = re.compile(
    r"\.(group[bB]y|groupingSets|cube|rollup|\w*[jJ]oin|distinct|dropDuplicates|over|crosstab"
    r"|intersect\w*|exceptAll|subtract|repartition\w*|scalar|exists)\(|GROUP BY|JOIN"
)


def judge_error(error: Exception) -> tuple[str, str]:
    if isinstance(error, NameError) and isinstance(error.__context__, SparkConnectException):
        error = error.__context__  # A finally clause named what the failed call was to give.
    message = str(error).strip().split("\n")[0]
    condition = (error.getCondition() if isinstance(error, PySparkException) else None) or ""
    if not isinstance(error, SparkConnectException):
        if condition in CLIENT_LACKS or isinstance(error, ImportError):
            return "refused", "the client: " + message
    elif "dovetail does not support " in message:
        return "refused" if REFUSED.search(message) else "unsupported", message
    return "wrong", f"{type(error).__name__}: {message}"


def judge_output(name: str, sources: list[str], want: str, got: str) -> tuple[str, str]:
    """Returns the verdict and its reason. The sources are of the examples up to this one."""
    if name in UNDEFINED and UNDEFINED[name][0] in sources[-1]:
        return "undefined", UNDEFINED[name][1]
    if name in DIFFERENT and DIFFERENT[name][0] in sources[-1]:
        return "differs", DIFFERENT[name][1]
    if FLOAT_SUMS.search(sources[-1]) and rounded(want) == rounded(got):
        return "undefined", "the last digits of a floating sum, which follow from the partitions"
    if sources[-1].count(".save(") > 1 and rows(want) == rows(got):
        return "undefined", "the order of rows from several files"
    if ".explain(" in sources[-1] and "Plan ==" in want and "Plan ==" in got:
        return "undefined", "the text of a plan"
    if order_is_open(sources) and rows(want) == rows(got):
        return "undefined", "the order of rows after a shuffle, with no sort"
    return "wrong", "other output"


def order_is_open(sources: list[str]) -> bool:
    assignments = [source for source in sources[:-1] if re.match(r"\w+ = ", source)]
    code = WINDOW.sub("", "".join(assignments) + sources[-1])
    return bool(SHUFFLES.search(code)) and not SORTS.search(code)


def rounded(table: str) -> list[str]:
    """Returns the cells of a table, with numbers to 13 digits."""
    cells = re.findall(r"[^|\s]+", re.sub(r"(?m)^\+[-+]+$", "", table))
    return [f"{float(c):.13g}" if re.fullmatch(r"-?\d+\.\d+", c) else c for c in cells]


def rows(output: str) -> list[str]:
    """Returns the sorted lines of a table, or the sorted rows of a list."""
    text = output.strip()
    parts = re.split(r",\s+(?=Row\()", text[1:-1]) if text.startswith("[Row(") else text.split("\n")
    return sorted(" ".join(part.split()) for part in parts)
