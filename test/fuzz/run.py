"""Runs the fuzzers, two at a time, and prints a line for each. README.md describes them."""

import argparse
import os
import random
import re
import resource
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import seeds

sys.path.insert(0, str(seeds.ROOT / "test/sanitize"))
import instrument  # noqa: E402

# As much as jadec gives itself.
STACK_BYTES = 512 << 20
QUICK_SEEDS = 60
QUICK_REPLAYS = 200
REPLAYS_PER_PROCESS = 500


@dataclass
class Fuzzer:
    name: str
    seeds: Callable[[], list[bytes]]
    quick_runs: int
    flags: list[str]
    # For one that is written in JDL, the folder of the standard library that it tests.
    library: str = ""
    # Flags that would make a quick run depend on the clock.
    timed_flags: tuple[str, ...] = ()
    # Whether it is built without sanitizers, and has a sanitized build that takes its corpus afterwards.
    has_two_builds: bool = False


# What the compiler's meta code has made is left to the end of the process.
COMPILER = ["-max_len=6000", "-mutate_depth=3", "-detect_leaks=0"]
FUZZERS = [
    Fuzzer("source", seeds.jdl_sources, 2000, [*COMPILER, "-entropic=0"], timed_flags=("--by-cost",),
           has_two_builds=True),
    Fuzzer("format", seeds.jdl_sources, 1000, COMPILER, timed_flags=("-entropic_scale_per_exec_time=1",)),
    Fuzzer("json", seeds.json_documents, 5000, ["-max_len=2500"], "json"),
    Fuzzer("http", seeds.http_messages, 5000, ["-max_len=1200"], "http"),
    Fuzzer("postgres", seeds.postgres_replies, 5000, ["-max_len=300"], "db/postgres"),
]


def executable(fuzzer: Fuzzer, build: Path) -> Path:
    path = build / "sanitized" / ("coverage" if fuzzer.has_two_builds else "address") / "bin" / f"fuzz_{fuzzer.name}"
    if fuzzer.library:
        code = instrument.emit(build / "bin/jadec", Path(__file__).with_name(f"{fuzzer.name}.jdl"))
        flags = ["-fsanitize=fuzzer", str(build / "sanitized/address/libfuzz_program.a")]
        instrument.link(code.replace(" @main(", " @fuzzedMain("), build, "address", path, flags)
    return path


def write_seeds(fuzzer: Fuzzer, folder: Path, is_quick: bool) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    texts = fuzzer.seeds()
    for number, text in enumerate(random.Random(1).sample(texts, min(len(texts), QUICK_SEEDS)) if is_quick else texts):
        (folder / str(number)).write_bytes(text)


def execute(fuzzer: Fuzzer, command: list[str], log: Path) -> tuple[bool, str]:
    """Whether libFuzzer has found nothing, and what it has said. The input of a finding goes beside the log."""
    limits = ["-timeout=60", "-rss_limit_mb=4096", "-reload=0", f"-artifact_prefix={log.parent}/"]
    options = f"allocator_may_return_null=1:malloc_context_size=4:detect_leaks={int(bool(fuzzer.library))}"
    with open(log, "w") as out:
        status = subprocess.run([*command, *fuzzer.flags, *limits], stdout=out, stderr=out,
                                env={"ASAN_OPTIONS": options, **os.environ}).returncode
    return status == 0, log.read_text(errors="replace")


def replay_sanitized(fuzzer: Fuzzer, build: Path, inputs: list[Path]) -> bool:
    """Gives each input once to the build that has the sanitizers."""
    program = build / "sanitized/address/bin" / f"fuzz_{fuzzer.name}_sanitized"
    for start in range(0, len(inputs), REPLAYS_PER_PROCESS):
        command = [str(program), *map(str, inputs[start:start + REPLAYS_PER_PROCESS])]
        passed, log = execute(fuzzer, command, build / "fuzz" / fuzzer.name / "sanitized.log")
        if not passed:
            print(f"{fuzzer.name}: FINDING under the sanitizers\n{log[max(0, log.rfind('Running: ')):]}", flush=True)
            return False
    print(f"{fuzzer.name}: no finding in {len(inputs)} new inputs under the sanitizers", flush=True)
    return True


def run(fuzzer: Fuzzer, build: Path, seconds: int | None) -> bool:
    """Without a time, it makes a fixed number of runs from a fixed seed, with a corpus of its own."""
    folder = build / "fuzz" / fuzzer.name
    write_seeds(fuzzer, folder / "seeds", seconds is None)
    corpus = folder / ("corpus" if seconds else "quick")
    if seconds is None:
        shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir(exist_ok=True)
    earlier = set(corpus.iterdir())

    command = [str(executable(fuzzer, build)), str(corpus), str(folder / "seeds")]
    if fuzzer.library:
        (folder / "words").write_bytes(b"".join(b'"%s"\n' % word for word in seeds.words_in(fuzzer.library)))
        command.append(f"-dict={folder}/words")
    command += [f"-max_total_time={seconds}"] if seconds else ["-seed=1", f"-runs={fuzzer.quick_runs}"]
    passed, log = execute(fuzzer, [*command, *(fuzzer.timed_flags if seconds else [])], folder / "log")

    progress = list(re.finditer(r"^#(\d+)\s+\w+ +cov: (\d+).*", log, re.MULTILINE))
    edges = re.search(r"\((\d+) inline 8-bit counters\)", log)
    if not (passed and progress and edges):
        print(f"{fuzzer.name}: FINDING\n{log[progress[-1].end() if progress else 0:]}", flush=True)
        return False
    print(f"{fuzzer.name}: no finding in {progress[-1][1]} runs; {progress[-1][2]} of {edges[1]} edges", flush=True)
    added = sorted(set(corpus.iterdir()) - earlier)
    return not fuzzer.has_two_builds or replay_sanitized(fuzzer, build, added if seconds else added[:QUICK_REPLAYS])


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/dev fuzz", usage="%(prog)s [quick | SECONDS] [NAME...]")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("words", nargs="*")
    given = parser.parse_args()
    length = given.words.pop(0) if given.words and re.fullmatch(r"quick|[1-9]\d*", given.words[0]) else "600"
    known = {fuzzer.name: fuzzer for fuzzer in FUZZERS}
    if not set(given.words) <= known.keys():
        parser.error(f"the fuzzers are {', '.join(known)}")
    resource.setrlimit(resource.RLIMIT_STACK, (STACK_BYTES, resource.getrlimit(resource.RLIMIT_STACK)[1]))
    seconds = None if length == "quick" else int(length)
    with ThreadPoolExecutor(2) as pool:
        passed = list(pool.map(lambda name: run(known[name], given.build, seconds), given.words or known))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
