"""How the compiler's time and memory grow with the size of its input."""

import resource
import runpy
import statistics
from collections.abc import Sequence
from pathlib import Path

from .harness import ROOT, Bench, Command, Failure
from .tables import Table

PROGRAMS = runpy.run_path(str(ROOT / "test/lit/driver/Inputs/large.py"))["SHAPES"]
SHAPES = [Path(name) for name in PROGRAMS]
MODES = {
    "check": ["check"],
    "interp": ["run", "--backend", "interp"],
    "JIT": ["run"],
    "build": ["build", "-o", "debug"],
    "release": ["build", "--release", "-o", "release"],
    "fmt": ["fmt"],
}


def cost(bench: Bench, command: Command) -> tuple[float, float]:
    """Returns the median user seconds and peak MiB. The wall clock would hide how many cores have helped."""
    samples = []
    for _ in range(bench.runs):
        bench.empty_cache()
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        _, peak = bench.time_and_peak(command)
        samples.append((resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before, peak))
    seconds, peaks = zip(*samples)
    return statistics.median(seconds), statistics.median(peaks)


def costs(bench: Bench, name: str, size: int) -> list[tuple[float, float]]:
    source = bench.scratch / f"{name}.jdl"
    source.write_text(PROGRAMS[name].program(size), encoding="utf-8")
    found = [cost(bench, [bench.jadec, *words, source]) for words in MODES.values()]
    try:
        bench.compare([[bench.jadec, *MODES["interp"], source], ["./debug"], ["./release"]])
    except Failure as failure:
        raise Failure(f"{name}: {str(failure)[:1000]}") from None
    return found


def limits(bench: Bench, shapes: Sequence[Path]) -> Table:
    """Linear growth is a factor of 4, and quadratic growth one of 16."""
    bench.time_and_peak(["true"])  # It builds its meter on the first call.
    table = [["Shape", "Size", *MODES, "most memory"]]
    for shape in shapes:
        size = PROGRAMS[shape.name].size
        pairs = list(zip(costs(bench, shape.name, size // 4), costs(bench, shape.name, size)))
        times = [f"{full[0]:.2f} ({full[0] / max(quarter[0], 0.01):.1f}x)" for quarter, full in pairs]
        quarter, full = max(pairs, key=lambda pair: pair[1][1])
        table.append([shape.name, f"{size:,}", *times, f"{full[1]:.0f} ({full[1] / quarter[1]:.1f}x)"])
    return table
