"""Builds a JDL program under a sanitizer: jadec emits its LLVM IR, which clang instruments and links."""

import argparse
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

# The undefined behaviour sanitizer works on C++, so it checks only the runtime.
SANITIZERS = {"address": "address,undefined", "thread": "thread"}
C_LIBRARIES = ["-Wl,--as-needed", "-lsqlite3", "-lssl", "-lcrypto"]


def emit(jadec: Path, program: Path, is_release: bool = False) -> str:
    command = [str(jadec), "build", "--emit", "llvm", str(program), "-o", "-", *(["--release"] if is_release else [])]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True).stdout


def with_intended_races(code: str) -> str:
    """Generated code reads two things plainly while other threads change them. For the sanitizer, that is atomic.

    One is the task's stack limit. The other is a count, of which it then only uses the sign, and that stays.
    """
    def tags_of(node: str) -> list[str]:
        return re.findall(rf"^(!\d+) = !\{{{node}, ", code, re.MULTILINE)

    code = re.sub(r"load volatile (i64, ptr [^,]+),", r"load atomic volatile \1 monotonic,", code)
    for tag in [tag for count in tags_of('!"count"') for tag in tags_of(count)]:
        code = re.sub(rf"load (i32, ptr .*?), (align \d+, !tbaa {tag}\b)", r"load atomic \1 monotonic, \2", code)
    return code


def link(code: str, build: Path, kind: str, output: Path, flags: Sequence[str] = ()) -> None:
    mark = ["opt-22", "-passes=forceattrs", f"-force-attribute=sanitize_{kind}", "-force-attribute=frame-pointer=all"]
    code = with_intended_races(code) if kind == "thread" else code
    marked = subprocess.run(mark, input=code.encode(), stdout=subprocess.PIPE, check=True).stdout
    subprocess.run(["clang++-22", f"-fsanitize={SANITIZERS[kind]}", "-fsanitize-address-use-after-return=never", "-w",
                    "-fno-pie", "-no-pie", "-fuse-ld=lld", "-x", "ir", "-", "-x", "none", *flags,
                    str(build / "sanitized" / kind / "libjade_runtime.a"), *C_LIBRARIES, "-o", str(output)],
                   input=marked, check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=SANITIZERS)
    parser.add_argument("program", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--release", action="store_true")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    given = parser.parse_args()
    link(emit(given.build / "bin/jadec", given.program, given.release), given.build, given.kind, given.output)
