"""Convert a list of runs to one Parquet data set, and print its totals.

    spark-submit convert_runs.py runs.txt /data/spans --parts 64

Every executor needs tracectl, and must see the runs and the output folder at
the same paths as the driver.
"""

import argparse
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import SparkSession

TOTALS = """
    SELECT count_if(kind = 'agent' AND subagent_id IS NULL) AS runs,
           count_if(kind = 'request' AND NOT unbounded
                    AND (error IS NULL OR prompt_tokens IS NOT NULL)) AS requests,
           count_if(kind = 'request' AND error IS NOT NULL) AS failed_requests,
           count_if(kind = 'call' AND NOT nested) AS calls,
           count_if(kind = 'call' AND nested) AS nested_calls,
           sum(prompt_tokens) AS prompt_tokens,
           sum(completion_tokens) AS completion_tokens,
           sum(cached_tokens) AS cached_tokens,
           sum(cache_write_tokens) AS cache_write_tokens,
           sum(reasoning_tokens) AS reasoning_tokens
    FROM {spans}
    WHERE NOT copied AND NOT scorer
"""


@dataclass(frozen=True)
class Part:
    """One file of the data set."""

    tracectl: str
    inputs: list[str]
    path: Path

    def write(self) -> None:
        # A task may run twice, even at the same time. Each attempt has the same
        # inputs, so it makes the same bytes, and tracectl renames them into place.
        command = [self.tracectl, "convert", "--files-from", "-", "--to", "parquet", "-o", str(self.path)]
        subprocess.run(command, input="\0".join(self.inputs).encode(), check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Convert a list of runs to one Parquet data set.")
    parser.add_argument("runs", type=Path, help="a file with the path of one run on each line")
    parser.add_argument("output", type=Path, help="a folder that is empty or does not exist")
    parser.add_argument("--parts", type=int, default=16, help="the number of tasks and of files")
    parser.add_argument("--tracectl", default="tracectl", help="the program's path on the executors")
    args = parser.parse_args()

    inputs = [str(Path(line).absolute()) for line in args.runs.read_text("utf-8-sig").splitlines() if line.strip()]
    output: Path = args.output.absolute()
    count: int = min(args.parts, len(inputs))
    if count < 1:
        parser.error("there must be at least one run and one part")
    output.mkdir(parents=True, exist_ok=True)
    if any(output.iterdir()):
        parser.error(f"{output} is not empty; the parts of another job would be counted too")

    spark = SparkSession.builder.appName("tracectl").getOrCreate()
    parts = [Part(args.tracectl, inputs[i::count], output / f"part-{i:05}.parquet") for i in range(count)]
    spark.sparkContext.parallelize(parts, count).foreach(Part.write)
    (output / "_SUCCESS").touch()

    totals = spark.sql(TOTALS, spans=spark.read.parquet(str(output))).collect()[0]
    print(json.dumps(totals.asDict()))
    spark.stop()


if __name__ == "__main__":
    main()
