"""Runs a JDL program on every back end, and compares what happens with what its comments say.

test/README.md describes the comments. A file with `RUN:` lines is an ordinary lit test instead.
"""

import json
import os
import platform
import re
import subprocess
import tempfile
from pathlib import Path

import lit.formats
import lit.Test

TIMEOUT = int(os.environ.get("JADE_TEST_TIMEOUT", "60"))
TRAP_STATUS = 101
MODES = ["interp", "jit", "debug", "release"]
CROSS_MODES = [machine for machine in ("x86_64", "aarch64", "riscv64") if machine != platform.machine()]


class Mismatch(Exception):
    pass


def marked(text, word):
    """The line number and the text of each comment `// WORD: text`."""
    pattern = re.compile(rf"// {word}:(?: (.*?))?(?= // (?:error|warning|note):|$)")
    lines = enumerate(text.split("\n"), 1)
    return [(number, match[1] or "") for number, line in lines for match in pattern.finditer(line.rstrip("\r"))]


def expect(what, wanted, got):
    if wanted != got:
        raise Mismatch(f"{what}:\n--- expected\n{wanted}\n--- got\n{got}")


class Case:
    def __init__(self, jadec, entry, environment):
        self.jadec = jadec
        self.entry = entry
        self.environment = {**environment, "JADE_LEAK_CHECK": "1"}
        self.text = entry.read_bytes().decode(errors="replace")
        self.sources = sorted(entry.parent.rglob("*.jdl")) if entry.name == "main.jdl" else [entry]

    def call(self, *command, stdin=b""):
        return subprocess.run(command, input=stdin, capture_output=True, timeout=TIMEOUT, env=self.environment)

    def has_flag(self, word):
        return re.search(rf"^// {word}\r?$", self.text, re.MULTILINE) is not None

    def stream(self, word):
        beside = self.entry.with_suffix("." + word)
        if beside.exists():
            return beside.read_bytes()
        return "".join(line + "\n" for _, line in marked(self.text, word)).encode()

    def marks(self, word):
        texts = {source: source.read_bytes().decode(errors="replace") for source in self.sources}
        return [(source, line, words) for source, text in texts.items() for line, words in marked(text, word)]

    def check_diagnostics(self):
        """Gives whether the program compiles."""
        outcome = self.call(self.jadec, "check", "--message-format", "json", self.entry)
        reported = [json.loads(line) for line in outcome.stdout.splitlines()]
        wanted = sorted(self.marks("error") + self.marks("warning") + self.marks("note"), key=lambda mark: mark[:2])
        reported.sort(key=lambda found: (Path(found["file"]), found["line"]))
        shown = outcome.stdout.decode() + outcome.stderr.decode()
        expect(f"diagnostics, which were\n{shown}",
               [(source.name, line, words.split()[0]) for source, line, words in wanted],
               [(Path(found["file"]).name, found["line"], found["code"]) for found in reported])
        for (_, line, words), found in zip(wanted, reported):
            said = " ".join([found["message"], *found["notes"]])
            if words.partition(" ")[2] not in said:
                raise Mismatch(f"line {line}: expected `{words}`, got: {said}")
        expect(f"the status of check\n{shown}", 1 if self.marks("error") else 0, outcome.returncode)
        if outcome.returncode != 0:
            built = self.call(self.jadec, "build", "--message-format", "json", self.entry, "-o", os.devnull)
            expect("what a build reports", outcome.stdout.decode(), built.stdout.decode())
        return outcome.returncode == 0

    def run_with_input(self, *command):
        arguments = [word for _, line in marked(self.text, "args") for word in line.split()]
        return self.call(*command, *arguments, stdin=self.stream("in"))

    def execute(self, mode):
        if mode in ("interp", "jit"):
            return self.run_with_input(self.jadec, "run", "--verify", "--backend", mode, self.entry, "--")
        is_cross = mode in CROSS_MODES
        flags = ([] if mode == "debug" else ["--release"]) + ([f"--target={mode}-linux-gnu"] if is_cross else [])
        with tempfile.TemporaryDirectory() as folder:
            program = os.path.join(folder, "program")
            built = self.call(self.jadec, "build", "--verify", self.entry, "-o", program, *flags)
            expect(f"{mode}: the status of build\n{built.stderr.decode()}", 0, built.returncode)
            return self.run_with_input(*([f"qemu-{mode}"] if is_cross else []), program)

    def check_run(self, mode):
        outcome = self.execute(mode)
        errors = outcome.stderr.decode(errors="replace")
        traps = self.marks("trap")
        statuses = [int(status) for _, status in marked(self.text, "exit")] or [TRAP_STATUS if traps else 0]
        expect(f"{mode}: the exit status\n{errors}", statuses[0], outcome.returncode)
        expect(f"{mode}: the output", self.stream("out").decode(), outcome.stdout.decode(errors="replace"))
        patterns = [rf"trap: .*{re.escape(words)}.*\n  at \S*{source.name}:{line}:" for source, line, words in traps]
        for pattern in patterns + [re.escape(words) for _, words in marked(self.text, "err")]:
            if not re.search(pattern, errors):
                raise Mismatch(f"{mode}: standard error lacks {pattern}\n{errors}")
        reports = re.findall(r"^  at \S+$", errors, re.MULTILINE)
        expect(f"{mode}: the number of traps\n{errors}", len(traps), len(reports))
        if mode in ("interp", "jit", "debug"):
            expect(f"{mode}: whether it leaks\n{errors}", self.has_flag("leak"), "leak: " in errors)

    def run(self):
        if self.check_diagnostics():
            for mode in MODES + (CROSS_MODES if self.has_flag("cross") else []):
                self.check_run(mode)


class JdlFormat(lit.formats.ShTest):
    def __init__(self, jadec):
        super().__init__(execute_external=True)
        self.jadec = jadec

    def case(self, path, environment):
        return Case(self.jadec, path, environment)

    def getTestsInDirectory(self, suite, path, lit_config, local_config):
        # A folder with a main.jdl is one program.
        folder = Path(suite.getSourcePath(path))
        is_inside_program = any((parent / "main.jdl").exists() for parent in (folder, *folder.parents))
        for test in super().getTestsInDirectory(suite, path, lit_config, local_config):
            if not is_inside_program or test.path_in_suite[-1] == "main.jdl":
                yield test

    def execute(self, test, lit_config):
        path = Path(test.getSourcePath())
        if b"RUN:" in path.read_bytes():
            return super().execute(test, lit_config)
        try:
            self.case(path, test.config.environment).run()
        except (Mismatch, subprocess.SubprocessError) as failure:
            return lit.Test.Result(lit.Test.FAIL, str(failure))
        return lit.Test.Result(lit.Test.PASS)
