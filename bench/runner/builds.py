"""Suites that time the compiler."""

import random
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from large.generate import MODULES, Program

from .harness import CXX, GO, Bench, Command, Failure, column_medians
from .tables import Table, time_table

EDITED_NUMBER = "123456789"


def hello_build(bench: Bench, sources: Sequence[Path]) -> Table:
    [source] = sources
    twin = bench.scratch / "hello.cpp"
    twin.write_text('#include <cstdio>\nint main() { std::puts("Hello, world!"); }\n', "utf-8")
    commands: list[Command] = [[bench.jadec, "build", source, "-o", "jdl"], [CXX, "-static", twin, "-o", "cpp"]]
    times = bench.race(commands, bench.empty_cache)
    return time_table(["C++"], {source.stem: times})


def edit(bench: Bench, sources: Sequence[Path]) -> Table:
    [folder] = sources
    copy = Path(shutil.copytree(folder, bench.scratch / folder.name))

    def change_number() -> None:
        # Random, because Go's cache outlives this process.
        number = str(random.randrange(10**14, 10**15))
        for original in folder.glob("main.*"):
            text = original.read_text(encoding="utf-8")
            if EDITED_NUMBER not in text:
                raise Failure(f"{original} must hold the number {EDITED_NUMBER}")
            (copy / original.name).write_text(text.replace(EDITED_NUMBER, number), encoding="utf-8")

    times = bench.race([[bench.jadec, "run", copy], [GO, "run", copy / "main.go"]], change_number)
    return time_table(["Go"], {folder.name: times})


def generated(bench: Bench, modules: int) -> Program:
    program = Program(bench.scratch / f"large-{modules}", modules)
    program.write()
    return program


def build(bench: Bench, _sources: Sequence[Path]) -> Table:
    program = generated(bench, MODULES)
    jdl_output, go_output = bench.scratch / "large-jdl", bench.scratch / "large-go"
    library_cache, go_cache = bench.scratch / "go-library", bench.scratch / "go-cache"
    bench.execute(["env", f"GOCACHE={library_cache}", GO, "build", "fmt"])

    def forget_builds() -> None:
        bench.empty_cache()
        shutil.rmtree(go_cache, ignore_errors=True)
        shutil.copytree(library_cache, go_cache)
        # Go builds nothing if it finds an executable that is up to date.
        for output in (jdl_output, go_output):
            output.unlink(missing_ok=True)

    def check_outputs() -> None:
        bench.compare([[jdl_output], [go_output]])

    steps: dict[str, Callable[[], None]] = {
        "from nothing": forget_builds, "a number changed": program.change_number,
        "a function added": program.add_function,
    }
    go: Command = ["env", f"GOCACHE={go_cache}", GO, "build", "-C", program.folder / "go", "-o", go_output]
    table = [["Build", "JDL (s)", "Go (s)", "JDL / Go"]]
    modes: dict[str, list[str]] = {"debug": [], "release": ["--release"]}
    for mode, flags in modes.items():
        jdl: Command = [bench.jadec, "build", program.folder / "jdl", *flags, "-o", jdl_output]
        for step, prepare in steps.items():
            ours, theirs = bench.race([jdl, go], prepare, check_outputs)
            table.append([f"{mode}, {step}", f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}"])
    return table


def build_scale(bench: Bench, _sources: Sequence[Path]) -> Table:
    programs = [generated(bench, MODULES), generated(bench, 10 * MODULES)]

    def from_nothing(program: Program, arguments: Command) -> tuple[float, float]:
        bench.empty_cache()
        return bench.time_and_peak([bench.jadec, *arguments, program.folder / "jdl"])

    table = [["Command", "Lines", "Time (s)", "Lines/s", "Peak RSS (MiB)", "Growth in time", "Growth in memory"]]
    for arguments in (["check"], ["build", "-o", "large-jdl"]):
        rounds = [[from_nothing(program, arguments) for program in programs] for _ in range(bench.runs)]
        medians = [column_medians(results) for results in zip(*rounds)]
        growth = [f"{large / small:.1f}" for small, large in zip(*medians)]
        for program, (seconds, peak), factors in zip(programs, medians, [["", ""], growth]):
            lines = program.lines()
            table.append([f"`jadec {arguments[0]}`", f"{lines:,}", f"{seconds:.3f}", f"{lines / seconds:,.0f}",
                          f"{peak:.0f}", *factors])
    return table
