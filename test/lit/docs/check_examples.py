"""Compiles and runs every `jdl` block of the Markdown files that it is given.

A block without a `main` gets an empty one. A `text` block right after it is its output. A block whose first line is
`// file: PATH` is a module for the blocks that follow. Otherwise the comments of test/README.md apply.
"""

import os
import re
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
sys.path[:0] = [str(Path(__file__).parents[1]), *os.environ["LIT_PATH"].split(os.pathsep)]
from jdl_format import Case, Mismatch  # noqa: E402

BLOCK = re.compile(r"^```jdl\n(.*?)^```\n(?:\n?```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)


def check(folder, code, output):
    entry = folder / "example.jdl"
    is_program = re.search(r"def main\(|type Main\b", code) is not None
    entry.write_text(code if is_program else code + "def main() {}\n")
    entry.with_suffix(".out").write_text(output or "")
    case = Case("jadec", entry, os.environ)
    if is_program or case.marks("error"):
        if case.check_diagnostics():
            case.check_run("jit")
    elif (outcome := case.call("jadec", "check", entry)).returncode != 0:
        raise Mismatch(outcome.stderr.decode())


failures = 0
examples = 0
for document in map(Path, sys.argv[1:]):
    text = document.read_text()
    with tempfile.TemporaryDirectory() as name:
        for block in BLOCK.finditer(text):
            examples += 1
            if module := re.match(r"// file: (\S+)", block[1]):
                Path(name, module[1]).parent.mkdir(parents=True, exist_ok=True)
                Path(name, module[1]).write_text(block[1])
                continue
            try:
                check(Path(name), block[1], block[2])
            except Mismatch as mismatch:
                failures += 1
                line = text.count("\n", 0, block.start()) + 1
                print(f"{document}:{line}: {mismatch}")
sys.exit(failures > 0 or examples == 0)
