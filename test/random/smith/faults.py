"""Builds a jadec with a fault in it. The checkout and its build are only read."""

import json
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


@dataclass
class Fault:
    patch: Path

    @property
    def source(self) -> Path:
        return ROOT / self.patch.read_text().partition("\n--- a/")[2].split()[0]

    @property
    def way(self) -> str:
        """The cheapest way of running in which it can show."""
        return self.patch.read_text().partition("\nWay: ")[2].split()[0]

    def patched_copy(self, folder: Path) -> Path:
        copy = folder / self.source.name
        subprocess.run(["patch", "--quiet", "--force", "--fuzz=0", "--reject-file=-", "--output", copy, self.source,
                        self.patch], check=True)
        return copy

    def plant(self, build: Path, folder: Path) -> Path:
        jadec, changed = folder / "bin/jadec", folder / "fault.o"
        jadec.parent.mkdir()
        (folder / "lib").symlink_to(build / "lib")

        entries = json.loads((build / "compile_commands.json").read_text())
        command = shlex.split(next(entry["command"] for entry in entries if Path(entry["file"]) == self.source))
        command[command.index("-o") + 1] = str(changed)
        command[command.index("-c") + 1] = str(self.patched_copy(folder))
        subprocess.run([*command, "-Wno-unused"], cwd=build, check=True)

        # The linker takes nothing from an archive that an object before it has defined.
        steps = subprocess.check_output(["ninja", "-t", "commands", "-s", "bin/jadec"], cwd=build, text=True)
        command = next(shlex.split(step) for step in steps.split("&&") if " -o " in step)
        output = command.index("-o")
        command[output:output + 2] = [str(changed), "-o", str(jadec)]
        subprocess.run([word for word in command if "--dependency-file" not in word], cwd=build, check=True)
        return jadec


def all_faults() -> list[Fault]:
    return [Fault(patch) for patch in sorted((ROOT / "test/random/faults").glob("*.patch"))]
