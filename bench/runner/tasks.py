"""Suites for the scheduler and its sockets."""

import os
import resource
import socket
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from .harness import BENCH, Bench, Failure, column_medians, memory
from .tables import Table, time_table

CONNECTIONS = 10_000


def scaling(bench: Bench, sources: Sequence[Path]) -> Table:
    table = [["Language", "1 worker (ms)", "2 workers (ms)", "Speed-up"]]
    for language, variable, program in zip(["JDL", "Go"], ["JADE_WORKERS", "GOMAXPROCS"],
                                           bench.build_with_go_twin(sources[0])):
        one, two = bench.race([["env", f"{variable}={count}", program] for count in (1, 2)])
        table.append([language, f"{one * 1000:.0f}", f"{two * 1000:.0f}", f"{one / two:.2f}"])
    return table


def fairness(bench: Bench, sources: Sequence[Path]) -> Table:
    """Each program prints its worst wait in microseconds."""
    programs = bench.build_with_go_twin(sources[0])
    table = [["Load", "JDL (ms)", "Go (ms)", "JDL / Go"]]
    for load in ("answering", "spawning", "busy"):
        ours, theirs = column_medians([int(bench.execute([program, load])[1]) / 1000 for program in programs]
                                      for _ in range(bench.runs))
        table.append([load, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}"])
    return table


def preemption(bench: Bench, sources: Sequence[Path]) -> Table:
    """Only a program that spawns has the checks, so each races against a copy that first spawns one task."""
    medians = {}
    for folder in sources:
        text = (folder / "main.jdl").read_text(encoding="utf-8")
        if "def main() {" not in text:
            raise Failure(f"{folder} must hold `def main() {{`")
        spawning = bench.scratch / f"{folder.name}.jdl"
        spawning.write_text("import jdl::task::{spawn}\n"
                            + text.replace("def main() {", "def main() { spawn(() => ()).join()"), "utf-8")
        programs = [bench.build_jdl(spawning, f"{folder.name}-tasks"), bench.build_jdl(folder, folder.name)]
        medians[folder.name] = bench.race_programs(programs)
    return time_table(["without"], medians)


def serve_connections(server: Path) -> list[str]:
    """Opens all connections at once, and has each echo ten messages. Gives the server's CPU time and peak memory."""
    with subprocess.Popen([server], stdout=subprocess.PIPE, text=True) as process, ExitStack() as cleanup:
        cleanup.callback(process.kill)
        port = int(process.stdout.readline().split(":")[-1]) if process.stdout else 0
        streams = [cleanup.enter_context(socket.create_connection(("127.0.0.1", port))) for _ in range(CONNECTIONS)]
        for _ in range(10):
            for number, stream in enumerate(streams):
                stream.sendall(b"%8d" % number)
            if any(stream.recv(8, socket.MSG_WAITALL) != b"%8d" % number for number, stream in enumerate(streams)):
                raise Failure(f"{server} gave a wrong answer")
        ticks = sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]))
        peak = memory(process, "VmHWM")
    return [f"{ticks * 1000 / os.sysconf('SC_CLK_TCK'):.0f}", peak]


def echo(bench: Bench, sources: Sequence[Path]) -> Table:
    highest = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (highest, highest))
    servers = {"JDL": bench.build_jdl(sources[0], "echo"), "Go": bench.build_go(BENCH / "tasks/echo/main.go", "echo")}
    return [["Server", "CPU time (ms)", "Peak RSS (MiB)"],
            *([language, *serve_connections(server)] for language, server in servers.items())]
