"""Compare the totals that the Spark job printed with those of `tracectl stats --json`."""

import json
import sys
from pathlib import Path


def main(spark_file: str, stats_file: str) -> int:
    spark: dict[str, int] = json.loads(Path(spark_file).read_text())
    stats: dict[str, int] = json.loads(Path(stats_file).read_text())["totals"]
    print(f"{'':20}{'spark':>12}{'stats':>12}")
    for name, value in spark.items():
        print(f"{name:20}{value:12}{stats[name]:12}{'' if value == stats[name] else '  differs'}")
    return 0 if spark and all(value == stats[name] for name, value in spark.items()) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
