"""Runs a range of seeds in batches, and turns what fails into small programs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from multiprocessing import Pool
from pathlib import Path

from .cases import Case, save
from .generate import generate
from .generate.features import BATCH
from .oracle import TRAP_STATUS
from .printer import Printer
from .shrink import Shrinker
from .ways import CROSS_DEBUG, CROSS_RELEASE, DEBUG, INTERPRETER, RELEASE, Failure, Trial


@dataclass
class Finding:
    seed: int
    way: str
    failure: Failure
    folder: Path
    lines: int

    def __str__(self) -> str:
        return (f"seed {self.seed}, {self.way}: {self.failure.kind}\n{self.failure.detail}\n"
                f"{self.lines} lines in {self.folder}")


@dataclass
class Tally:
    programs: int = 0
    lines: int = 0
    traps: int = 0
    findings: list[Finding] = field(default_factory=list)

    def add(self, other: "Tally") -> None:
        self.programs += other.programs
        self.lines += other.lines
        self.traps += other.traps
        self.findings += other.findings


def case_of(seed: int) -> Case:
    program, outcome = generate(seed)
    return Case(seed, Printer(program).text, outcome)


@dataclass(frozen=True)
class Campaign:
    jadec: Path
    output: Path
    always_verifies: bool = False
    shrinks: bool = True
    only_way: str | None = None

    def trials(self, batch: int) -> list[Trial]:
        """The costly variants take turns."""
        ways = [INTERPRETER, DEBUG, RELEASE]
        if batch % 4 == 1 or self.only_way:
            ways.append(CROSS_RELEASE if batch % 32 == 1 else CROSS_DEBUG)
        return [Trial(self.jadec, way, self.always_verifies or batch % 4 == 0) for way in ways
                if self.only_way in (None, way.name.split()[0])]

    def investigate(self, trial: Trial, cases: list[Case], failure: Failure) -> Finding:
        while len(cases) > 1:
            # A fault that shows in no half needs programs of both, or what they make of the whole executable.
            parts = [[case for case in cases if case.seed == failure.suspect], cases[::2], cases[1::2]]
            if not (fewer := next(((part, found) for part in parts if part and (found := trial.run(part))), None)):
                break
            cases, failure = fewer
        seed = cases[0].seed
        if len(cases) == 1 and self.shrinks:
            def fails_alike(smaller: Case) -> bool:
                return (found := trial.run([smaller])) is not None and found.kind == failure.kind

            cases = [Shrinker(generate(seed)[0], fails_alike).run()]
            failure = trial.run(cases) or failure
        lines = sum(case.lines for case in cases)
        return Finding(seed, trial.way.name, failure, save(cases, self.output / str(seed)), lines)

    def run_batch(self, seeds: range) -> Tally:
        cases = list(map(case_of, seeds))
        tally = Tally(len(cases), sum(case.lines for case in cases),
                      sum(case.expected.status == TRAP_STATUS for case in cases))
        for trial in self.trials(seeds.start // BATCH):
            if failure := trial.run(cases):
                tally.findings.append(self.investigate(trial, cases, failure))
                break
        return tally

    def run(self, seeds: range, jobs: int) -> Iterator[Tally]:
        # Types are interned for good, so workers are renewed.
        with Pool(jobs, maxtasksperchild=8) as pool:
            yield from pool.imap(self.run_batch, batches(seeds))


def batches(seeds: range) -> list[range]:
    starts = range(seeds.start - seeds.start % BATCH, seeds.stop, BATCH)
    return [range(max(start, seeds.start), min(start + BATCH, seeds.stop)) for start in starts]
