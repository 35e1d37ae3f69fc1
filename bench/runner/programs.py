"""Suites that time whole programs against their twins."""

from collections.abc import Sequence
from pathlib import Path

from .chart import draw
from .harness import BENCH, LUA, Bench, Command
from .tables import Table, add_columns, time_table

PROGRAMS = sorted(source.parent for source in BENCH.glob("programs/*/main.jdl"))


def with_memory(bench: Bench, peers: Sequence[str], twins: dict[str, list[Path]],
                medians: dict[str, list[float]]) -> Table:
    peaks = {name: [f"{bench.time_and_peak([program])[1]:.1f}" for program in programs]
             for name, programs in twins.items()}
    return add_columns(time_table(peers, medians), [f"{side} peak RSS (MiB)" for side in ["JDL", *peers]], peaks)


def time_and_memory(bench: Bench, peer: str, twins: dict[str, list[Path]]) -> Table:
    medians = {name: bench.race_programs(programs) for name, programs in twins.items()}
    return with_memory(bench, [peer], twins, medians)


def native(bench: Bench, sources: Sequence[Path]) -> Table:
    twins, medians = {}, {}
    for folder in sources:
        name = folder.name
        jdl, go = bench.build_with_go_twin(folder)
        twins[name] = [jdl, bench.build_cpp(folder / "main.cpp", name), go]
        medians[name] = bench.race_programs(twins[name], (folder / "expected.txt").read_text(encoding="utf-8"))
    if sources == PROGRAMS:
        (BENCH / "chart.svg").write_text(draw(medians), encoding="utf-8")
    return with_memory(bench, ["C++", "Go"], twins, medians)


def against_go(bench: Bench, sources: Sequence[Path]) -> Table:
    return time_and_memory(bench, "Go", {folder.name: bench.build_with_go_twin(folder) for folder in sources})


def derived(bench: Bench, sources: Sequence[Path]) -> Table:
    def twins(folder: Path) -> list[Command]:
        return [[bench.build_jdl(folder / f"{name}.jdl", f"{folder.name}-{name}")] for name in ("main", "by_hand")]

    return time_table(["by hand"], {folder.name: bench.race(twins(folder)) for folder in sources})


def arena(bench: Bench, sources: Sequence[Path]) -> Table:
    twins = [bench.build_jdl(sources[0], "arena"), bench.build_jdl(BENCH / "programs/binary_trees", "heap")]
    return time_and_memory(bench, "heap", {sources[0].name: twins})


def interpreter(bench: Bench, sources: Sequence[Path]) -> Table:
    return time_table(["Lua"], {
        folder.name: bench.race([[bench.jadec, "run", folder, "--backend", "interp"], [LUA, folder / "main.lua"]])
        for folder in sources
    })
