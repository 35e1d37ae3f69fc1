"""Adds generated dependencies to a program that never calls them, and compares the program's MIR before and after.

Usage: bystander.py FOLDER FIRST_SEED COUNT

FOLDER holds the program in `host/`, and the package that it really uses in `friend/`. Their lines that start with
`// import` become imports. The generated package is `guest`, which has a dependency `inner` of its own. Every third
seed also gets a provide that a library may not write, and must be refused with errors inside those two packages.
"""

import difflib
import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

# The generics of a provide, and its subject.
ANY = ("[T]", "T")
STR, I64, LIST, MAP = ("", "str"), ("", "i64"), ("[T]", "List[T]"), ("[K, V]", "Map[K, V]")
RANGE, OPTION, TOOL = ("[T]", "Range[T]"), ("[T]", "Option[T]"), ("", "friend::Tool")
DURATION, RUNNING = ("", "Duration"), ("[B: Send]", "engine::Running[B]")

# The members that the program uses, and the types that it uses them on.
USED = {
    "startsWith": [STR], "len": [STR, LIST, MAP], "shout": [STR], "whisper": [STR], "abs": [I64], "show": [I64, TOOL],
    "map": [RANGE, LIST, OPTION], "toList": [RANGE], "push": [LIST], "unwrapOr": [OPTION], "seconds": [I64],
    "subscript": [MAP], "subscriptSet": [MAP], "subscriptPlace": [MAP], "new": [MAP, TOOL], "next": [STR, TOOL],
    "iterator": [MAP, TOOL], "exit": [TOOL], "weight": [TOOL], "action": [TOOL], "name": [TOOL], "code": [TOOL],
    "Max": [I64], "Zero": [DURATION], "mul": [DURATION], "add": [STR, LIST], "equals": [STR, TOOL], "release": [TOOL],
    "greet": [RUNNING], "halved": [I64, ("", "u8")], "area": [TOOL], "sub": [STR],
}

HEADER = """import friend
import jdl::engine
import jdl::meta::{Call, MetaConsumer}
import jdl::task
"""

# None of these uses a member of `USED`, which the package may have hidden from itself.
# `#` stands for a number that makes the names unique. `Own#` is a struct of the package.
ALLOWED = [
    "provide Mul[Own#] for Duration { def mul(self, _other: Own#) -> Duration = self }",
    "provide Mul[Own#] for f64 { def mul(self, _other: Own#) -> f64 = self }",
    "provide Add[Own#] for List[friend::Color] { def add(self, _other: Own#) -> List[friend::Color] = self }",
    "provide Iterator[Own#] for friend::Tool { def next(inout self) -> Option[Own#] = None }",
    "provide Iterator[Own#] for Map[str, i64] { def next(inout self) -> Option[Own#] = None }",
    "provide Iterator[Own#] for str { def next(inout self) -> Option[Own#] = None }",
    "provide friend::Sized for List[Own#] { def size(self) -> i64 = 0 }",
    "provide friend::Sized for (Own#, i64) { def size(self) -> i64 = 0 }",
    "provide[A, T, row R] MetaConsumer[A, T, R] for Own# {\n"
    "    def around(self, call: Call[A, T, R], inout arguments: A) ->{R} T = call.run(&arguments)\n}",
    "provide engine::RuntimeEngine[friend::Job, i64, i64] for Own# {\n"
    "    def describe(_spec: friend::Job) -> Result[i64, DiagnosticSet] = Ok(0)\n"
    "    def instantiate(size: i64) -> Result[i64, engine::EngineError] = Ok(size)\n}",
    "pub val Table#: [str] = List.generate(5, (n) => \"${n}\")",
    "pub type Guard# : struct {} :> Drop(release)\nprovide Guard# { def release(inout self) {} }\n"
    "pub val Dropped#: i64 = { val _guard = Guard# {}; 1 }",
    "pub type Node# : struct { var next: Option[Node#] = None } :> Own(Shared)\n"
    "pub def weakly#(node: Node#) -> Weak[Node#] = Weak.of(node)",
    "pub def inTask#() ->{Tasks} i64 = task::spawn(() => 1).join()",
    "pub type Point# : struct { x: i64 } :> Derive([Json, Equatable, Display])\npub val Origin# = Point# { x: 0 }",
    "import friend::more as _more#",
    "pub extern def abs#(value: i32) ->{Ffi} i32 :> Link(\"no_such_library\")",
    "pub def cached#(n: i64) -> i64 = n :> Retry(2)",
]

# A package has each of these once.
SINGLE = [
    "type Main : blueprint { start: () ->{Console} () = () => print(\"guest\") }",
    "def main() = print(\"guest\")",
    "pub type GuestTests : blueprint { fails: (TestContext) -> Assertion = (ctx) => ctx.equal(1, 2) }",
]

REFUSED = [
    "provide[A, row R] MetaConsumer[A, bool, R] for str {\n"
    "    def around(self, _call: Call[A, bool, R], inout _arguments: A) ->{R} bool = true\n}",
    "provide[B] engine::Middleware[B] for i64 {}",
    "provide Display for friend::Color { def show(self) -> str = \"guest\" }",
    "provide Iterator[i64] for friend::Tool { def next(inout self) -> Option[i64] = None }",
    "provide friend::Sized for str { def size(self) -> i64 = 0 }",
    "pub protocol Mark# {}\nprovide[T: Mark#] friend::Sized for T { def size(self) -> i64 = 0 }",
]

CONSTITUTION = """import jdl::constitution::{Rule}
type Strict : blueprint { rules: [Rule] = [Rule.denyImport("app", "jdl::process", "no")] }
"""


def addition(rng, name):
    """A member of this name for a type that the program uses it on, in one of the forms that a package can write."""
    generics, subject = rng.choice([*USED[name], *USED[name], ANY])
    member = rng.choice([f"def {name}(self) -> u8 = 0", f"get {name}(self) -> u8 = 0", f"def {name}() -> u8 = 0",
                         f"def {name}(self) -> Self = self"])
    form = rng.choice(["member", "member", "private", "constant", "default", "written"])
    if form in ("default", "written"):
        written = member if form == "written" else ""
        return f"pub protocol Offer# {{ {member} }}\nprovide{generics} Offer# for {subject} {{ {written} }}"
    # A getter or constant may not have the name of a field, which is the package's own mistake.
    if subject == TOOL[1]:
        member = member.replace("get ", "def ")
    elif form == "constant":
        member = f"val {name}: u8 = 0"
    return f"provide{generics} {subject} {{ {'private ' if form == 'private' else ''}{member} }}"


def write_package(rng, folder, extra, dependencies, imports):
    pieces = [addition(rng, name) for name in USED if rng.random() < 0.8]
    pieces += rng.sample(ALLOWED, len(ALLOWED) * 2 // 3) + rng.sample(SINGLE, 2) + extra
    modules = {"lib": HEADER + imports + "import app::part\n", "part": HEADER}
    for number, piece in enumerate(pieces):
        modules[rng.choice(["lib", "part"])] += f"pub type Own# : struct {{}}\n{piece}\n".replace("#", str(number))
    modules["lib"] += "pub def unused() {}\n" + rng.choice(["", "pub import friend::more\n"])
    if rng.random() < 0.5:
        modules["constitution"] = CONSTITUTION
    folder.mkdir()
    (folder / "jade.toml").write_text("".join(f'dependencies.{name}.path = "../{name}"\n' for name in dependencies))
    for name, text in modules.items():
        (folder / f"{name}.jdl").write_text(text)


def build(folder):
    command = ["jadec", "build", "--emit", "mir", "--message-format", "json", "-o", "out.mir", "host"]
    outcome = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return (folder / "out.mir").read_text() if outcome.returncode == 0 else None, outcome.stdout + outcome.stderr


def fault_of(base, expected, seed):
    rng = random.Random(seed)
    folder = base / f"seed{seed}"
    for package in ("host", "friend"):
        shutil.copytree(base / package, folder / package)
    for source in (folder / "host").iterdir():
        source.write_text(source.read_text().replace("// import", "import").replace("# dependencies", "dependencies"))
    refused = [REFUSED[seed // 3 % len(REFUSED)]] if seed % 3 == 2 else []
    in_guest = rng.random() < 0.5
    passes_on = rng.choice(["import inner\n", "pub import inner\n"])
    write_package(rng, folder / "guest", refused if in_guest else [], ["friend", "inner"], passes_on)
    write_package(rng, folder / "inner", [] if in_guest else refused, ["friend"], "")

    mir, said = build(folder)
    if refused:
        errors = [json.loads(line) for line in said.splitlines() if line.startswith("{")]
        is_inside = [error["code"] == "E0215" and Path(error["file"]).parent.name in ("guest", "inner")
                     for error in errors]
        return None if mir is None and is_inside == [True] else f"it is not refused inside the dependency:\n{said}"
    if mir is None:
        return f"it does not compile:\n{said}"
    if mir == expected:
        return None
    changes = difflib.unified_diff(expected.splitlines(), mir.splitlines(), lineterm="")
    return "the MIR has changed:\n" + "\n".join(list(changes)[:40])


base, first, count = Path(sys.argv[1]).resolve(), int(sys.argv[2]), int(sys.argv[3])
expected, said = build(base)
if expected is None:
    sys.exit(said)
faults = [f"seed {seed}: {fault}" for seed in range(first, first + count) if (fault := fault_of(base, expected, seed))]
print("\n".join(faults) or f"{count} dependencies have changed nothing")
sys.exit(bool(faults))
