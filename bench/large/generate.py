"""Writes one large program twice, in JDL and in Go. Both print the same number.

A module has about 500 lines and 20 struct types with random fields. Each type has a function that builds a list of it,
in a loop or as a literal, and then sums, filters or indexes that list. Each module also calls an earlier one.
"""

import argparse
import random
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import NamedTuple

MODULES = 100

# The program keeps all of these rules, so a check has to look at all of its code for each.
CONSTITUTION = """\
import jdl::constitution::{Rule}

type House : blueprint {
    rules: [Rule] = [
        Rule.denyImport("app", "jdl::http", ""),
        Rule.denyImport("app", "jdl::process", ""),
        Rule { trigger: OnFunction, predicate: Uses("FileSystem"), action: Deny },
        Rule { trigger: OnFunction, predicate: Uses("Network"), action: Deny },
        Rule { trigger: OnFunction, predicate: Uses("Ffi"), action: Deny },
        Rule { trigger: OnContext, predicate: Binds(NetworkRoot), action: Deny },
    ]
}
"""


class Twins(NamedTuple):
    jdl: str
    go: str

    def fill(self, **parts: "int | Twins | list[Twins]") -> "Twins":
        """Replaces each `$name` in both languages. A list gives a line for each item."""
        def text(part: int | Twins | list[Twins], side: int) -> str:
            if isinstance(part, list):
                return "\n".join(line[side] for line in part)
            return str(part) if isinstance(part, int) else part[side]

        return Twins(*(Template(source).substitute({name: text(part, side) for name, part in parts.items()})
                       for side, source in enumerate(self)))


# A field's type and its value.
FIELDS = [
    (Twins("i64", "int64"), Twins("i * 7", "i * 7")),
    (Twins("f64", "float64"), Twins("i as f64", "float64(i)")),
    (Twins("str", "string"), Twins('"item"', '"item"')),
    (Twins("bool", "bool"), Twins("i > 9", "i > 9")),
    (Twins("i32", "int32"), Twins("i as i32", "int32(i)")),
]
FIELD = Twins("    field$i: $type", "    field$i $type")
VALUE = Twins("            field$i: $value,", "            field$i: $value,")

TYPE = Twins("""
/// One record of kind $n.
type Item$n : struct {
    id: i64
    score: i64
    tags: [str] = []
$fields
}

/// Rates a batch of records of kind $n.
pub def total$n(count: i64) -> i64 {
$builder
$reader
}""", """
// Item$n is one record of kind $n.
type Item$n struct {
    id int64
    score int64
    tags []string
$fields
}

// Total$n rates a batch of records of kind $n.
func Total$n(count int64) int64 {
$builder
$reader
}""")

LOOP = Twins("""\
    var items: [Item$n] = []
    for i in 0..count {
        items.push(Item$n {
            id: i,
            score: i * $factor % 101,
$values
        })
    }""", """\
    var items []Item$n
    for i := range count {
        items = append(items, Item$n{
            id: i,
            score: i * $factor % 101,
$values
        })
    }""")

LITERAL = Twins("""\
    val i = count % 17
    val items = [Item$n {
            id: i,
            score: i * $factor % 101,
$values
    }]""", """\
    i := count % 17
    items := []Item$n{{
            id: i,
            score: i * $factor % 101,
$values
    }}""")

SUM = Twins("""\
    var sum = $number
    for item in items {
        sum += item.score
    }
    sum""", """\
    var sum int64 = $number
    for _, item := range items {
        sum += item.score
    }
    return sum""")

INDEX = Twins("""\
    val item = items[count % items.len()]
    item.score + item.id * $number""", """\
    item := items[int(count)%len(items)]
    return item.score + item.id*$number""")

FILTER = Twins("""\
    val chosen = items.filter((item) => item.score > $number)
    chosen.len()""", """\
    chosen := lists.Filter(items, func(item Item$n) bool { return item.score > $number })
    return int64(len(chosen))""")

# How the list of each of a module's types is built, and how it is read.
USES = [(LOOP, SUM)] * 7 + [(LOOP, FILTER)] + [(LITERAL, INDEX)] * 12

GO_LISTS = """package lists

func Filter[T any](items []T, keep func(T) bool) []T {
    var kept []T
    for _, item := range items {
        if keep(item) {
            kept = append(kept, item)
        }
    }
    return kept
}
"""

IMPORT = Twins("import app::m$i", 'import "large/m$i"')
ADDED = Twins("\ndef added$n(count: i64) -> i64 = count * $n + 1",
              "\nfunc added$n(count int64) int64 { return count*$n + 1 }")
CALL_TOTAL = Twins("    sum += total$n(count)", "    sum += Total$n(count)")
CALL_ADDED = Twins("    sum += added$n(count)", "    sum += added$n(count)")
CALL_EARLIER = Twins("    sum += m$i::total0(count)", "    sum += m$i.Total0(count)")
CALL_MODULE = Twins("    sum += m$i::all(50)", "    sum += m$i.All(50)")

MODULE = Twins("""$imports
$items

pub def all(count: i64) -> i64 {
    var sum = $number
$calls
    sum
}
""", """package m$i

import "large/lists"
$imports
$items

func All(count int64) int64 {
    var sum int64 = $number
$calls
    return sum
}
""")

MAIN = Twins("""$imports

def main() {
    var sum = 0
$calls
    print(sum)
}
""", """package main

import "fmt"
$imports

func main() {
    var sum int64
$calls
    fmt.Println(sum)
}
""")


def struct_with_function(n: int, builder: Twins, reader: Twins, chance: random.Random) -> Twins:
    fields = list(enumerate(chance.choices(FIELDS, k=chance.randint(1, 3))))
    values = [VALUE.fill(i=i, value=value) for i, (_, value) in fields]
    return TYPE.fill(n=n, fields=[FIELD.fill(i=i, type=kind) for i, (kind, _) in fields],
                     builder=builder.fill(n=n, factor=chance.randint(2, 999), values=values),
                     reader=reader.fill(n=n, number=chance.randint(2, 99)))


def module(index: int, number: int = 1000, added_functions: int = 0) -> Twins:
    chance = random.Random(index)
    earlier = [index // 2] if index > 0 else []
    added = range(added_functions)
    return MODULE.fill(
        i=index, number=number, imports=[IMPORT.fill(i=i) for i in earlier],
        items=[struct_with_function(n, builder, reader, chance) for n, (builder, reader) in enumerate(USES)]
        + [ADDED.fill(n=n) for n in added],
        calls=[CALL_TOTAL.fill(n=n) for n in range(len(USES))] + [CALL_EARLIER.fill(i=i) for i in earlier]
        + [CALL_ADDED.fill(n=n) for n in added])


@dataclass
class Program:
    """The twins, in `jdl` and `go` under the folder. Each edit gives a text that the program has not had before."""

    folder: Path
    modules: int
    number: int = 1000
    added_functions: int = 0

    def write(self) -> None:
        indices = range(self.modules)
        main = MAIN.fill(imports=[IMPORT.fill(i=i) for i in indices], calls=[CALL_MODULE.fill(i=i) for i in indices])
        self._save({"jdl/main.jdl": main.jdl, "go/main.go": main.go, "go/lists/lists.go": GO_LISTS,
                    "go/go.mod": "module large\n\ngo 1.22\n"})
        for index in indices:
            self._save_module(index, module(index))

    def lines(self) -> int:
        """Of JDL."""
        return sum(path.read_bytes().count(b"\n") for path in self.folder.glob("jdl/*.jdl"))

    def change_number(self) -> None:
        self.number += 1
        self._save_edit()

    def add_function(self) -> None:
        self.added_functions += 1
        self._save_edit()

    def _save_edit(self) -> None:
        # Two other modules and `main` import this one.
        index = self.modules // 4
        self._save_module(index, module(index, self.number, self.added_functions))

    def _save_module(self, index: int, text: Twins) -> None:
        self._save({f"jdl/m{index}.jdl": text.jdl, f"go/m{index}/m.go": text.go})

    def _save(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets the folders jdl and go")
    parser.add_argument("modules", type=int, nargs="?", default=MODULES, help=f"default: {MODULES}")
    parser.add_argument("--constitution", action="store_true", help="give the JDL program one")
    args = parser.parse_args()
    Program(args.folder, args.modules).write()
    if args.constitution:
        (args.folder / "jdl/constitution.jdl").write_text(CONSTITUTION, encoding="utf-8")
