"""Programs as text, and the source file that holds one or many of them."""

from dataclasses import dataclass
from pathlib import Path

from .oracle import Outcome
from .printer import COLD

# Each is written if its key stands in the programs.
HELPERS = {
    "spawn(": "import jdl::task::{spawn}",
    **{f"{name}[": f"import jdl::task::{{{name}}}" for name in ("Task", "Atomic", "Mutex", "Channel")},
    "mapOf[": f"def mapOf[K: Hashable, V](pairs: [(K, V)]) -> Map[K, V] {{ Map.from(pairs) }} {COLD}",
    "setOf[": f"def setOf[T: Hashable](items: [T]) -> Set[T] {{ Set.from(items) }} {COLD}",
    "exactly[": "def exactly[T: ?Copyable](own value: T) -> T = value",
    "say(": f"def say[T: Display + ?Copyable](value: T) ->{{Console}} () {{ print(value) }} {COLD}",
    "mutter(": f"def mutter[T: Display + ?Copyable](value: T) {{ debug(value) }} {COLD}",
    "closed(": f'def closed[T: Display + ?Copyable](value: T) {{ debug("close ${{value}}") }} {COLD}',
    "noteClosed(": 'def noteClosed(inout isClosed: bool) { if isClosed { debug("closed twice") }; isClosed = true }',
    "shielded(": f"""type Shield : struct {{ work: () -> () }}
provide Scopeable for Shield {{ def exit(inout self) = self.work() }}
def shielded(work: () -> ()) {{ with _shield = (Shield {{ work }}) {{}} }} {COLD}""",
    "litter(": f"""type Litter : struct {{ var next: Option[Litter] }} :> Own(Shared)
def litter() {{ for _ in 0..5_000 {{ val knot = Litter {{ next: None }}; knot.next = Some(knot) }} }} {COLD}""",
    "busily(": f"""def busily[T, row R](work: () ->{{R}} T) ->{{R}} T {{
    for _ in 0..100 {{ val _ = work() }}
    work()
}} {COLD}""",
    "addTo(": f"def addTo(sum: Atomic[i64], amount: i64) {{ val _ = sum.add(amount & 255) }} {COLD}",
    "putInto(": f"""def putInto[T: Send](mutex: Mutex[[T]], item: T) {{
    mutex.withLock((inout items) => items.push(item))
}} {COLD}""",
    "sortedIn(": f"""def sortedIn[T: Send + Comparable](mutex: Mutex[[T]]) -> [T] {{
    mutex.withLock((inout items) => items.sorted())
}} {COLD}""",
    "sendTo(": f"def sendTo[T: Send](channel: Channel[T], item: T) {{ val _ = channel.send(item) }} {COLD}",
    "sortedFrom(": f"""def sortedFrom[T: Send + Comparable](channel: Channel[T]) -> [T] {{
    channel.close()
    var items: [T] = []
    for item in channel {{ items.push(item) }}
    items.sorted()
}} {COLD}""",
}
MAIN_OF_ONE = """def main() -> i32 {{
    print("program {seed}")
    val status = start_{seed}() & 63
    print("status ${{status}}")
    status
}}
"""
# It runs the programs that its arguments name.
MAIN_OF_MANY = """def main() -> i32 {{
    var status: i32 = 0
    for seed in Env.args() {{
        print("program ${{seed}}")
        status = 63 & match seed {{
{arms}            _ => trap("there is no such program")
        }}
        print("status ${{status}}")
    }}
    status
}} {cold}
"""


@dataclass
class Case:
    seed: int
    text: str
    expected: Outcome

    @property
    def lines(self) -> int:
        return self.text.count("\n")


def write_out(cases: list[Case], folder: Path) -> Path:
    programs = "".join(case.text for case in cases)
    helpers = "".join(line + "\n" for use, line in HELPERS.items() if use in programs)
    arms = "".join(f'            "{case.seed}" => start_{case.seed}()\n' for case in cases)
    main = MAIN_OF_ONE.format(seed=cases[0].seed) if len(cases) == 1 else MAIN_OF_MANY.format(arms=arms, cold=COLD)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "main.jdl").write_text(helpers + programs + main, encoding="utf-8")
    return folder


def save(cases: list[Case], folder: Path) -> Path:
    expected = [line for case in cases for line in (*case.expected.lines, f"exit {case.expected.status}")]
    (write_out(cases, folder) / "expected").write_text("\n".join(expected) + "\n", encoding="utf-8")
    return folder
