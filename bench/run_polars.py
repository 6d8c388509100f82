"""Run one query on Polars. Rows are printed with tabs between values, or written to --output."""

import argparse
import os
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sql", required=True)
    parser.add_argument("--scratch", required=True)
    parser.add_argument("--table", action="append", default=[])
    parser.add_argument("--threads")
    parser.add_argument("--output", type=Path)
    args = parser.parse_args()
    os.environ["POLARS_TEMP_DIR"] = args.scratch
    if args.threads:
        os.environ["POLARS_MAX_THREADS"] = args.threads

    import polars  # It reads the variables above as it loads.

    context = polars.SQLContext()
    for table in args.table:
        name, folder = table.split("=", 1)
        if name.endswith("_csv"):
            context.register(name, polars.scan_csv(f"{folder}/*.csv", try_parse_dates=True))
        else:
            context.register(name, polars.scan_parquet(f"{folder}/*.parquet"))
    result = context.execute(args.sql)
    if args.output:
        args.output.mkdir()
        path = args.output / "data.parquet"
        result.sink_parquet(path, compression="snappy", maintain_order=False)
        return
    for row in result.cast(polars.String).collect(engine="streaming").rows():
        print("\t".join("NULL" if value is None else value for value in row))


if __name__ == "__main__":
    main()
