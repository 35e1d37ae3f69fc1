"""Runs the JDL programs among the tests under sanitizers, in the modes that test/sanitize/README.md lists."""

import sys
import tempfile
from pathlib import Path

import lit.Test
from jdl_format import Case, JdlFormat, expect

sys.path.insert(0, str(Path(__file__).parents[1] / "sanitize"))
import instrument  # noqa: E402

REPORTED = 99


class SanitizedCase(Case):
    def __init__(self, build, modes, entry, environment):
        options = f"exitcode={REPORTED}:halt_on_error=1:allocator_may_return_null=1:print_stacktrace=1"
        environment = {**environment, "ASAN_OPTIONS": options, "TSAN_OPTIONS": options, "JADE_WORKERS": "3"}
        compiler = next((f"sanitized/{mode.split('-')[1]}" for mode in modes if mode.startswith("jadec-")), "")
        super().__init__(build / compiler / "bin/jadec", entry, environment)
        self.build = build
        self.modes = modes
        # A cycle of objects is a leak to the sanitizer too.
        self.environment["LSAN_OPTIONS"] = f"detect_leaks={int(not self.has_flag('leak'))}"

    def execute(self, mode):
        if mode == "jadec-address":
            return self.run_with_input(self.jadec, "run", "--backend", "interp", self.entry, "--")
        with tempfile.TemporaryDirectory() as folder:
            program = Path(folder, "program")
            kind, _, variant = mode.partition("-")
            if kind == "jadec":
                self.environment["JADE_CACHE"] = folder
                built = self.call(self.jadec, "build", self.entry, "-o", program)
                expect(f"{mode}: the status of build\n{built.stderr.decode()}", 0, built.returncode)
            else:
                # ThreadSanitizer's record of the calls would overflow long before the stack.
                flags = ["-mllvm", "-tsan-instrument-func-entry-exit=0"] if "stack overflow" in self.text else []
                code = instrument.emit(self.jadec, self.entry, variant == "release")
                instrument.link(code, self.build, kind, program, flags)
            return self.run_with_input(program)

    def run(self):
        if self.check_diagnostics():
            for mode in self.modes:
                self.check_run(mode)


class SanitizedFormat(JdlFormat):
    def __init__(self, build, modes):
        super().__init__(None)
        self.build = Path(build)
        self.modes = modes

    def case(self, path, environment):
        return SanitizedCase(self.build, self.modes, path, environment)

    def execute(self, test, lit_config):
        text = Path(test.getSourcePath()).read_bytes()
        if b"RUN:" in text and b"REQUIRES: sanitizers" not in text:
            return lit.Test.Result(lit.Test.UNSUPPORTED)
        return super().execute(test, lit_config)
