"""The suite for the time that a statement takes."""

import os
from collections.abc import Sequence
from pathlib import Path

from .harness import Bench, column_medians
from .tables import Table


def queries(bench: Bench, sources: Sequence[Path]) -> Table:
    """It measures SQLite in memory, and PostgreSQL too if `DATABASE_URL` names a server. It makes no lasting table."""
    program = bench.build_jdl(sources[0], "queries")
    table = [["Database", "Statement", "Time (µs)", "Against a lookup by key"]]
    for url in filter(None, ["sqlite::memory:", os.environ.get("DATABASE_URL")]):
        runs = [dict(line.split(": ") for line in bench.execute([program, url])[1].splitlines())
                for _ in range(bench.runs)]
        times = dict(zip(runs[0], column_medians([map(int, run.values()) for run in runs])))
        table += [[url.split(":")[0], name, f"{time / 1000:.1f}", f"{time / times['lookup by key']:.2f}"]
                  for name, time in times.items()]
    return table
