"""Suites that time whole programs against their twins."""

import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .chart import draw
from .harness import BENCH, LUA, Bench, Command
from .tables import Table, add_columns, time_table

PROGRAMS = sorted(source.parent for source in BENCH.glob("programs/*/main.jdl"))
UNTUNED = sorted(expected.with_suffix(".jdl") for expected in BENCH.glob("untuned/*.out"))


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


def with_input_for(bench: Bench, source: Path) -> Bench:
    """If there is a `NAME_input.py` beside a program, its output is the program's input."""
    generator = source.with_name(f"{source.stem}_input.py")
    if not generator.exists():
        return bench
    path = bench.scratch / f"{source.stem}.in"
    with path.open("wb") as out:
        subprocess.run([sys.executable, generator], stdout=out, check=True)
    return replace(bench, input=path)


def untuned(bench: Bench, sources: Sequence[Path]) -> Table:
    medians, languages = {}, {}
    for source in sources:
        name, rust = source.stem, source.with_suffix(".rs")
        twin = (bench.build_rust(rust, name) if rust.exists()
                else bench.build_go(source.with_suffix(".go"), name, source.with_name("rng.go")))
        languages[name] = ["Rust" if rust.exists() else "Go"]
        expected = source.with_suffix(".out").read_text(encoding="utf-8")
        medians[name] = with_input_for(bench, source).race_programs([bench.build_jdl(source, name), twin], expected)
    return add_columns(time_table(["twin"], medians), ["Twin"], languages)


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
