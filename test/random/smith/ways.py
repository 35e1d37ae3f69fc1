"""Compiles and runs programs in each way, and compares what happens with what the oracle says."""

import os
import platform
import re
import resource
import subprocess
import tempfile
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from .cases import Case, write_out
from .oracle import TRAP_STATUS

# CPU time, which does not depend on the machine's load.
MOST_SECONDS = 60
# For errors in the program, and for a fault of the compiler.
REFUSALS = (1, 70)
CROSS_MACHINE = "aarch64" if platform.machine() != "aarch64" else "x86_64"


@dataclass(frozen=True)
class Way:
    name: str
    flags: tuple[str, ...] = ()
    emulator: tuple[str, ...] = ()


INTERPRETER = Way("interpreter")
DEBUG = Way("debug")
RELEASE = Way("release", ("--release",))
CROSS_DEBUG = Way(CROSS_MACHINE, (f"--target={CROSS_MACHINE}-linux-gnu",), (f"qemu-{CROSS_MACHINE}",))
CROSS_RELEASE = Way(f"{CROSS_MACHINE} release", (*CROSS_DEBUG.flags, "--release"), CROSS_DEBUG.emulator)


@dataclass
class Failure:
    # While a program shrinks, this must stay the same.
    kind: str
    detail: str
    suspect: int | None = None


def processes_for(cases: list[Case]) -> list[list[Case]]:
    """A trap ends a process, so each gets at most one, as its last program."""
    groups = [[case] for case in cases if case.expected.status == TRAP_STATUS] or [[]]
    groups[0][:0] = [case for case in cases if case.expected.status != TRAP_STATUS]
    return groups


def refusal(outcome: subprocess.CompletedProcess[str]) -> Failure:
    errors = [line for line in outcome.stdout.splitlines() if "error" in line]
    what = "refuses" if outcome.returncode == 1 else "crashes on"
    # All codes count, so that shrinking does not bring in errors of its own.
    codes = "".join(sorted(set(re.findall(r"error(\[E\d+])", outcome.stdout))))
    return Failure(f"jadec {what} it {codes}".strip(), "\n".join(errors[:5]) or outcome.stdout[-2000:])


def compare(cases: list[Case], outcome: subprocess.CompletedProcess[str]) -> Failure | None:
    # `debug` and `print` share one pipe. Warnings come before the first program, and a trap's report is indented.
    lines = outcome.stdout.splitlines()
    start = next((at for at, line in enumerate(lines) if line.startswith("program ")), len(lines))
    if start == len(lines) and outcome.returncode in REFUSALS:
        return refusal(outcome)
    printed = [line for line in lines[start:] if not line.startswith(("  ", "trap: ", "backtrace:"))]
    expected = [(case.seed, line) for case in cases for line in case.expected.lines]
    ending = "" if outcome.returncode >= 0 else f" and dies of signal {-outcome.returncode}"
    for wanted, got in zip_longest(expected, printed):
        if not wanted or wanted[1] != got:
            kind = "it leaks" if got and got.startswith("leak: ") else "it prints something else" + ending
            return Failure(kind, f"expected: {wanted and wanted[1]}\ngot:      {got}", wanted and wanted[0])
    if outcome.returncode != cases[-1].expected.status:
        detail = f"expected: {cases[-1].expected.status}\ngot:      {outcome.returncode}"
        return Failure("it has another status", detail, cases[-1].seed)
    return None


@dataclass(frozen=True)
class Trial:
    jadec: Path
    way: Way
    verifies: bool

    def call(self, folder: Path, *command: str | Path) -> subprocess.CompletedProcess[str]:
        def limit() -> None:
            resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

        environment = {**os.environ, "JADE_LEAK_CHECK": "1", "JADE_CACHE": str(folder / "cache")}
        return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              env=environment, errors="replace", timeout=20 * MOST_SECONDS, preexec_fn=limit)

    def run(self, cases: list[Case]) -> Failure | None:
        flags = self.way.flags + ("--verify",) * self.verifies
        with tempfile.TemporaryDirectory(prefix="jade-random-") as name:
            folder, executable = Path(name), Path(name, "program")
            if self.way != INTERPRETER:
                built = self.call(folder, self.jadec, "build", *flags, write_out(cases, folder), "-o", executable)
                if built.returncode != 0:
                    return refusal(built)
            for group in processes_for(cases):
                command: tuple[str | Path, ...] = (*self.way.emulator, executable)
                if self.way == INTERPRETER:
                    command = (self.jadec, "run", "--backend=interp", *flags, write_out(group, folder), "--")
                if failure := compare(group, self.call(folder, *command, *(str(case.seed) for case in group))):
                    return failure
        return None
