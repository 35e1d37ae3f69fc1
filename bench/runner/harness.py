"""Builds, runs and times programs."""

import os
import shlex
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
ROOT = BENCH.parent
CXX, LUA, GO, RUSTC, NGINX, WRK = "clang++-22", "lua5.4", "go", "rustc", "nginx", "wrk"
INSTALL = {
    CXX: "the clang-22 package (https://apt.llvm.org)",
    LUA: "the lua5.4 package",
    GO: "Go (https://go.dev/dl) and put its bin folder on PATH",
    RUSTC: "Rust (https://rustup.rs)",
    NGINX: "the nginx package",
    WRK: "the wrk package",
}
# Static like jadec's output, so that shared libraries count against neither side's memory or start time.
CXX_FLAGS = ["-std=c++23", "-O2", "-ffp-contract=off", "-static"]
# What `cargo build --release` passes.
RUST_FLAGS = ["--edition=2021", "-Copt-level=3"]

Command = Sequence[str | Path]


class Failure(Exception):
    """A program failed, or disagreed with its twin."""


@dataclass(frozen=True)
class Bench:
    """Builds and times programs in a scratch folder."""

    jadec: Path
    scratch: Path
    runs: int
    # The file that commands get as their standard input.
    input: Path = Path(os.devnull)

    def execute(self, command: Command) -> tuple[float, str]:
        """Returns the wall-clock seconds and the output of a command that must succeed."""
        environment = os.environ | {"JADE_CACHE": str(self.scratch / "cache")}
        with self.input.open("rb") as stdin:
            start = time.perf_counter()
            done = subprocess.run(command, cwd=self.scratch, env=environment, stdin=stdin,
                                  capture_output=True, encoding="utf-8", errors="replace")
            seconds = time.perf_counter() - start
        if done.returncode != 0:
            raise Failure(f"{shown(command)} ended with status {done.returncode}\n{done.stdout}{done.stderr}")
        return seconds, done.stdout

    def race(self, commands: Sequence[Command], before_round: Callable[[], None] = lambda: None,
             after_round: Callable[[], None] = lambda: None, expected: str | None = None) -> list[float]:
        """Returns each command's median seconds. They take turns, so that a drift in speed affects all alike."""
        rounds = []
        for _ in range(1 + self.runs):
            before_round()
            rounds.append(self.compare(commands, expected))
            after_round()
        # The first round only warms the caches.
        return column_medians(rounds[1:])

    def race_programs(self, programs: Sequence[Path], expected: str | None = None) -> list[float]:
        return self.race([[program] for program in programs], expected=expected)

    def compare(self, commands: Sequence[Command], expected: str | None = None) -> Sequence[float]:
        """Runs commands that must all print the same, and returns their seconds."""
        times, outputs = zip(*map(self.execute, commands))
        if len(set(outputs)) > 1:
            raise Failure("outputs differ\n" + "\n".join(f"{shown(c)}:\n{o}" for c, o in zip(commands, outputs)))
        if expected not in (None, outputs[0]):
            raise Failure(f"{shown(commands[0])} and its twins print\n{outputs[0]}instead of\n{expected}")
        return times

    def time_and_peak(self, command: Command) -> tuple[float, float]:
        """Returns the seconds and the peak resident MiB of one run."""
        meter = self.scratch / "peak_rss-cpp"
        if not meter.exists():
            self.build_cpp(BENCH / "peak_rss.cpp", "peak_rss")
        seconds, report = self.execute([meter, *command])
        return seconds, int(report.split()[-1]) / 1024

    def empty_cache(self) -> None:
        shutil.rmtree(self.scratch / "cache", ignore_errors=True)

    def build_jdl(self, source: Path, name: str) -> Path:
        program = self.scratch / f"{name}-jdl"
        self.execute([self.jadec, "build", source, "--release", "-o", program])
        return program

    def build_cpp(self, source: Path, name: str, *flags: str) -> Path:
        program = self.scratch / f"{name}-cpp"
        self.execute([CXX, *CXX_FLAGS, *flags, source, "-o", program])
        return program

    def build_go(self, source: Path, name: str, *further_sources: Path) -> Path:
        program = self.scratch / f"{name}-go"
        self.execute([GO, "build", "-o", program, source, *further_sources])
        return program

    def build_rust(self, source: Path, name: str) -> Path:
        program = self.scratch / f"{name}-rust"
        self.execute([RUSTC, *RUST_FLAGS, source, "-o", program])
        return program

    def build_with_go_twin(self, folder: Path) -> list[Path]:
        return [self.build_jdl(folder / "main.jdl", folder.name), self.build_go(folder / "main.go", folder.name)]


def column_medians(rounds: Iterable[Iterable[float]]) -> list[float]:
    """Takes the figures of each round, and gives the median of each figure."""
    return [statistics.median(column) for column in zip(*rounds)]


def shown(command: Command) -> str:
    return shlex.join(map(str, command))


def memory(process: subprocess.Popen[bytes] | subprocess.Popen[str], kind: str) -> str:
    """In MiB. The kind is `VmRSS` for now, or `VmHWM` for the peak."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{process.pid}/status").read_text().splitlines())
    return f"{int(status[kind].split()[0]) / 1024:.1f}"
