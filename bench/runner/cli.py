"""Measures jadec against its peers and prints the results as Markdown tables."""

import argparse
import os
import platform
import shutil
import sys
import tempfile
from pathlib import Path

from .harness import INSTALL, ROOT, Bench, Failure
from .suites import SUITES
from .tables import markdown


def cpu_name() -> str:
    for line in Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} (default: all)")
    parser.add_argument("--only", metavar="NAME", help="measure only the program with this name")
    parser.add_argument("--runs", type=int, metavar="N", help="timed runs of each program (default: set by the suite)")
    parser.add_argument("--jadec", type=Path, metavar="PATH", default=ROOT / "build/bin/jadec",
                        help="the compiler to measure (default: build/bin/jadec)")
    args = parser.parse_intermixed_args()

    for name in args.suites:
        if name not in SUITES:
            parser.error(f"no suite is named {name}; choose from {', '.join(SUITES)}")
    if args.runs is not None and args.runs < 1:
        parser.error("--runs must be at least 1")
    chosen = {name: SUITES[name] for name in args.suites or SUITES}
    programs = sorted({source.stem for suite in chosen.values() for source in suite.sources})
    if args.only not in (None, *programs):
        parser.error(f"no program is named {args.only}; choose from {', '.join(programs)}")
    if not args.jadec.is_file():
        parser.error(f"there is no compiler at {args.jadec}; run `tools/dev build` or pass --jadec")

    print(f"CPU: {cpu_name()}, {len(os.sched_getaffinity(0))} cores", flush=True)
    failed = False
    for name, suite in chosen.items():
        sources = [source for source in suite.sources if args.only in (None, source.stem)]
        if not sources:
            continue
        if missing := [peer for peer in suite.peers if not shutil.which(peer)]:
            for peer in missing:
                print(f"skipped {name}: {peer} is not on PATH; install {INSTALL[peer]}", file=sys.stderr)
            failed |= name in args.suites
            continue
        runs = args.runs or suite.runs
        try:
            with tempfile.TemporaryDirectory(prefix="jadec-bench-") as scratch:
                table = suite.measure(Bench(args.jadec.resolve(), Path(scratch), runs), sources)
        except (Failure, OSError) as error:
            print(f"error in {name}: {error}".rstrip(), file=sys.stderr)
            failed = True
        else:
            print(f"\n## {name}\n\n{suite.title}; median of {runs}.\n\n{markdown(table)}", flush=True)
    return int(failed)
