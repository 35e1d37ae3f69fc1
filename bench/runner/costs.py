"""Suites for fixed costs: starting a program, deriving a context, calling through an engine and leaving an arena."""

from collections.abc import Sequence
from pathlib import Path

from .harness import ROOT, Bench, column_medians
from .tables import Table, add_columns, time_table


def startup(bench: Bench, sources: Sequence[Path]) -> Table:
    [source] = sources
    hello = bench.build_jdl(source, source.stem)
    # The twin is generated so that it prints whatever the example does.
    _, greeting = bench.execute([hello])
    twin = bench.scratch / "hello.cpp"
    twin.write_text(f'#include <cstdio>\nint main() {{ std::fputs(R"text({greeting})text", stdout); }}\n', "utf-8")
    programs = [hello, bench.build_cpp(twin, source.stem, "-s", "-Wl,--gc-sections")]
    table = time_table(["C++"], {source.stem: bench.race_programs(programs)})
    sizes = [f"{program.stat().st_size / 1024:.0f}" for program in programs]
    return add_columns(table, ["JDL size (KiB)", "C++ size (KiB)"], {source.stem: sizes})


def main_start(bench: Bench, sources: Sequence[Path]) -> Table:
    programs = [bench.build_jdl(sources[0], "root"), bench.build_jdl(ROOT / "examples/hello.jdl", "hello")]
    return time_table(["`def main`"], {sources[0].stem: bench.race_programs(programs)})


def derivation(bench: Bench, sources: Sequence[Path]) -> Table:
    return service_call(bench, sources[0], "In a derived context (ns)")


def bridge(bench: Bench, sources: Sequence[Path]) -> Table:
    return service_call(bench, sources[0], "Over a bridge (ns)")


def service_call(bench: Bench, source: Path, heading: str) -> Table:
    program = bench.build_jdl(source, source.stem)
    runs = [map(int, bench.execute([program])[1].split()) for _ in range(bench.runs)]
    scoped, direct = (total / 1_000_000 for total in column_medians(runs))
    return [[heading, "Directly (ns)", "Ratio"],
            [f"{scoped:.0f}", f"{direct:.0f}", f"{scoped / direct:.1f}"]]


def engine_calls(bench: Bench, sources: Sequence[Path]) -> Table:
    program = bench.build_jdl(sources[0], "calls")
    runs = [map(int, bench.execute([program])[1].split()) for _ in range(bench.runs)]
    return [["Asking an actor (ns)", "Calling a contract (ns)", "Answering a request (ns)"],
            [f"{nanoseconds:.0f}" for nanoseconds in column_medians(runs)]]


def arena_exit(bench: Bench, sources: Sequence[Path]) -> Table:
    program = bench.build_jdl(sources[0], "exit")
    runs = [[list(map(int, line.split())) for line in bench.execute([program])[1].splitlines()]
            for _ in range(bench.runs)]
    rows = [column_medians(size) for size in zip(*runs)]
    return [["Objects", "Leaving the arena (µs)", "Dropping on the heap (µs)", "Ratio"],
            *([f"{count:,.0f}", f"{left / 1000:.1f}", f"{dropped / 1000:.1f}", f"{left / dropped:.4f}"]
              for count, left, dropped in rows)]
