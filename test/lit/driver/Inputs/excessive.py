"""Programs that are past a limit of the compiler. `excessive.py FOLDER` writes each as NAME.jdl."""

import sys
from pathlib import Path

from large import each, main

DEEP = 200_000


def nested(before, middle, after):
    return before * DEEP + middle + after * DEEP


def value(before, middle, after=""):
    return main(f"val deep = {nested(before, middle, after)}")


def alias(before, after):
    return main("", f"type Deep = {nested(before, 'i64', after)}")


def pattern(before, after):
    return main(f"match one {{ {nested(before, 'x', after)} => print(x) }}")


def pigeons(holes):
    """Its arms cover all cases only since one more pigeon than there are holes cannot have a hole each."""
    def arm(fixed):
        cells = (fixed.get((p, h), "_") for p in range(holes + 1) for h in range(holes))
        return f"({', '.join(cells)}) => 0"
    arms = [arm({(p, h): "false" for h in range(holes)}) for p in range(holes + 1)]
    arms += [arm({(p, h): "true", (q, h): "true"}) for h in range(holes) for p in range(holes + 1) for q in range(p)]
    return main(f"print(match ({each('one > #', holes * (holes + 1), ', ')}) {{\n" + "\n".join(arms) + "\n})")


NESTED = {
    "brackets": value("(", "one", ")"),
    "open_brackets": value("(", "one"),
    "lists": value("[", "one", "]"),
    "calls": value("min(1, ", "one", ")"),
    "blocks": value("{ ", "one", " }"),
    "open_blocks": value("{\n", "one"),
    "ifs": value("if true {\n", "one", "\n} else { 0 }"),
    "conditions": value("if ", "true", " { true } else { false }"),
    "loops": main(nested("while true {\n", "", "}\n")),
    "matches": value("match one { _ => ", "one", " }"),
    "lambdas": value("() => ", "one"),
    "negations": value("- ", "one"),
    "nots": value("!", "true"),
    "returns": main(nested("return ", "", "")),
    "interpolations": value('"${', "one", '}"'),
    "open_interpolations": value('"${', "one"),
    "open_comments": main(nested("/* ", "", "")),
    "records": value("{ a: ", "one", " }"),
    "methods": value("", "one", ".abs()"),
    "indices": value("", "one", "[0]"),
    "casts": value("", "one", " as i64"),
    "patterns": pattern("Some(", ")"),
    "tuple_patterns": pattern("(_, ", ")"),
    "list_types": alias("[", "]"),
    "generic_types": alias("Option[", "]"),
    "function_types": alias("() -> ", ""),
    "tuple_types": alias("(i64, ", ")"),
    "rows": alias("() ->{Throw[", "]} ()"),
    "aliases": main(f"val deep: T{DEEP} = []", "type T0 = i64\n" + each("type T@ = [T#]", DEEP)),
    "aliases_downward": main("val deep: T0 = []", each("type T# = [T@]", DEEP) + f"\ntype T{DEEP} = i64"),
    "structs": main("", each("type T# : struct { a: T@ }", DEEP) + f"\ntype T{DEEP} = i64"),
    "inferred_types": main("val t0 = one\n" + each("val t@ = [t#]", DEEP)),
}

DOUBLING = {
    "specialisations": main("grow(one, 50)", "def grow[T](x: T, n: i64) { if n > 0 { grow((x, x), n - 1) } }"),
    "two_specialisations": main("grow(one, 50)", """def grow[T](x: T, n: i64) {
        if n > 0 { grow([x], n - 1); grow(Some(x), n - 1) } }"""),
    "chain_of_functions": main("f0(one)", each("def f#[T](x: T) = f@((x, x))", 60) + "\ndef f60[T](x: T) {}"),
    "tree_of_functions": main("f0(one)", each("def f#[T](x: T) { f@([x]); f@(Some(x)) }", 60) +
                              "\ndef f60[T](x: T) {}"),
    "growing_enum": main('print(Nest[i64].End)',
                         "type Nest[T] : enum = | End | More(Nest[(T, T)]) :> Derive([Display])"),
    "doubled_vals": main("val t0 = one\n" + each("val t@ = (t#, t#)", 60)),
    "doubled_calls": main(f"print({'twice(' * 60}one{')' * 60})", "def twice[T](x: T) -> (T, T) = (x, x)"),
    "doubled_aliases": main("", "type T0 = i64\n" + each("type T@ = (T#, T#)", 60)),
    "doubled_generic_aliases": main("val x: [T30[i64]] = []", "type T0[A] = (A, A)\n" +
                                    each("type T@[A] = T#[T#[A]]", 30)),
    "doubled_structs": main("val x: [T60] = []\nval _ = x[one]", "type T0 : struct { a: i64 }\n" +
                            each("type T@ : struct { a: T#, b: T# }", 60)),
    "doubled_generic_structs": main("val x: [T40[i64]] = []\nval _ = x[one]", "type T0[A] : struct { a: A, b: A }\n" +
                                    each("type T@[A] : struct { a: T#[T#[A]] }", 40)),
}

ENDLESS = {
    "loop": "var n = 0\nwhile true { n = n +% 1 }",
    "recursion": "return work() + 1",
    "doubled_list": "var xs = [0]\nwhile true { xs.append(xs) }",
    "doubled_text": 'var text = "x"\nwhile true { text += text }',
    "huge_list": "return List.filled(1 << 33, 1).len()",
    "large_lists": "var all: [[u8]] = []\nwhile true { all.push(List[u8].filled(900_000_000, 1)) }",
    "huge_text": 'return "x".repeat(1 << 35).len()',
    "small_objects": "var chain = Chain.End\nwhile true { chain = Chain.Link(chain) }",
    "copies": "var xs = List.filled(10_000_000, 0)\nwhile true { var ys = xs\nys[0] = 1\nxs[1] = ys[0] + xs[0] }",
    "shifts": "var xs = List.filled(10_000_000, 0)\nwhile true { xs.insert(0, 1)\nxs.pop() }",
    "searches": 'val text = "x".repeat(10_000_000)\nwhile true { assert(!text.contains("y")) }',
    "comparisons": 'val (a, b) = ("x".repeat(10_000_000), "x".repeat(10_000_000))\nwhile true { assert(a == b) }',
    "hashes": 'val text = "x".repeat(10_000_000)\nvar set = Set[str].new()\nwhile true { set.add(text) }',
    "digits": "while true { assert(1.0e300.fixed(300).toFloat().isSome()) }",
}


def computed(body):
    return f"type Chain : enum = | End | Link(Chain)\ndef work() -> i64 {{\n{body}\n}}\n"


PROGRAMS = {
    **NESTED,
    **DOUBLING,
    **{f"constant_{name}": main("print(Answer)", computed(body) + "val Answer: i64 = work()")
       for name, body in ENDLESS.items()},
    **{f"meta_{name}": main("print(meta work())", computed(ENDLESS[name]))
       for name in ["loop", "recursion", "doubled_text", "copies"]},
    "hard_match": pigeons(10),
    "long_name": main(f"print({'a' * DEEP})"),
    "long_number": main(f"print({'1' * DEEP})"),
}

if __name__ == "__main__":
    for name, program in PROGRAMS.items():
        Path(sys.argv[1], f"{name}.jdl").write_text(program, encoding="utf-8")
