"""Prints a large program: `large.py SHAPE [SIZE]`. The tests and `bench/run limits` share these."""

import sys
from collections.abc import Callable
from typing import NamedTuple


class Shape(NamedTuple):
    size: int
    program: Callable[[int], str]


def main(body, declarations=""):
    return f"{declarations}\ndef main() {{\nval one = Env.args().len() + 1\nassert(one > 0)\n{body}\n}}\n"


def each(template, count, separator="\n"):
    """Repeats the template, with its number for `#` and the next number for `@`."""
    return separator.join(template.replace("#", str(n)).replace("@", str(n + 1)) for n in range(count))


def chain(term, operator, declarations="", end=""):
    return Shape(10_000, lambda n: main(f"print(({each(term, n, f' {operator} ')}){end})", declarations))


def items(item, declarations=""):
    return Shape(100_000, lambda n: main(f"val xs = [{each(item, n, ', ')}]\nprint(xs[xs.len() - one])", declarations))


def constant(kind, item, declarations=""):
    return Shape(100_000, lambda n: main("print(Xs[Xs.len() - one])",
                                         f"{declarations}\nval Xs: [{kind}] = [{each(item, n, ', ')}]"))


def lines(line, first, last, declarations="", per=1):
    """`$` in the last line stands for the number of repeats."""
    return Shape(20_000, lambda n: main(f"{first}\n{each(line, n // per)}\n{last.replace('$', str(n // per))}",
                                        declarations))


def fields(kind, value, uses, refinement=""):
    return Shape(1000, lambda n: main(f"var a = Wide {{ {each(f'f#: {value}', n)} }}\n{uses(n)}",
                                      f"type Wide : struct {{ {each(f'var f#: {kind}', n)} }}{refinement}"))


def variants(payload, uses, refinement=""):
    return Shape(1000, lambda n: main(uses(n), f"type Many : enum = {each(f'| V#{payload}', n)}{refinement}"))


DERIVE = " :> Derive([Equatable, Comparable, Hashable, Display, Json])\nimport jdl::json\nimport jdl::json::{Json}"
POINT = "type Point : struct { x: i64, name: str } :> Derive([Display])"
HALF = "def half(n: i64) -> i64 = n / 2"
RISKY = "def risky(n: i64) ->{Throw[str]} str { if n < 0 { throw \"negative\" }\n\"${n}\" }"
TEXT = '"${one}#"'


def derived(kind):
    return f"""var set = Set[{kind}].new()
set.add(a)
print("${{a == b}} ${{a < b}} ${{set.contains(b)}} ${{a.show().len()}}")
print(json::decode[{kind}](json::encode(a)).isOk())"""


SHAPES = {
    "sum": chain("one", "+"),
    "sum_of_calls": chain("half(one + #)", "+", HALF),
    "sum_of_floats": chain("(one as f64) * #.5", "+"),
    "sum_of_strings": chain('one.show() + "#"', "+", end=".len()"),
    "conjunction": chain("one < @ + 1", "&&"),
    "disjunction_of_strings": chain('one.show() == "x#"', "||"),
    "interpolation": Shape(10_000, lambda n: main(f"print(\"{each('#${one}', n, '')}\".len())")),
    "else_if": Shape(3000, lambda n: main(each(f"if one + {n - 2} == # {{ print(#) }}", n, " else "))),
    "else_if_of_strings": Shape(3000, lambda n: main(
        f'val key = "k${{one + {n - 2}}}"\nprint(' + each('if key == "k#" { "v${one}#" } else ', n, "") + '{ "" })')),
    "match_of_strings": Shape(3000, lambda n: main(
        f'print(match "k${{one + {n - 2}}}" {{\n' + each('"k#" => "v${one}#"', n) + '\n_ => "" })')),
    "integers": items("#"),
    "floats": items("-#.5"),
    "strings": items('"s#"'),
    "tuples": items('(#, "s#")'),
    "structs": items('Point { x: #, name: "s#" }', POINT),
    "options": items("Some(#)"),
    "lists": items("[#, @]"),
    "computed_items": Shape(10_000, items(TEXT).program),
    "constant_integers": constant("i64", "#"),
    "constant_structs": constant("Point", 'Point { x: #, name: "s#" }', POINT),
    "fields": fields("str", TEXT, lambda n: f'var b = a\nb.f0 = "b"\nprint(a.f0 + b.f{n - 1})'),
    "fields_changed": fields("str", TEXT, lambda n: each('a.f# += "x"', n) + f"\nprint([a][one - 1].f{n - 1})"),
    "fields_matched": fields("str", TEXT, lambda n: f"val Wide {{ {each('f#', n, ', ')} }} = a\n"
                                                    f"print({each('f#.len()', n, ' + ')})"),
    "fields_derived": fields("i64", "one + #", lambda n: "val b = a\n" + derived("Wide"), DERIVE),
    "string_fields_derived": fields("str", TEXT, lambda n: "val b = a\n" + derived("Wide"), DERIVE),
    "variants": variants("(i64)", lambda n: f"print(match [Many.V{n - 1}(one)][one - 1] {{\n"
                                            f"{each('V#(n) => n + #', n)} }})"),
    "variants_of_strings": variants("(str, [i64])", lambda n: "val all = [" + each(f"Many.V#({TEXT}, [one])", n, ", ") +
                                    "]\nprint(match all[all.len() - one] {\n" + each('V#(s, xs) => "${s}${xs}#"', n) +
                                    "})"),
    "variants_in_pairs": variants("", lambda n: f"val a = [Many.V{n - 1}][one - 1]\nprint(match (a, a) {{\n"
                                                f"{each('(V#, V#) => #', n)}\n_ => -1 }})"),
    "variants_derived": variants("(str, i64)", lambda n: f'val a = Many.V{n - 1}("a", one)\nval b = a\n' +
                                 derived("Many"), DERIVE),
    "lines_of_lists": lines("val v@ = [v#[0] + 1]", "val v0 = [one]", "print(v$)"),
    "lines_of_numbers": lines("val v@ = half(v#) + #", "val v0 = one", "print(v$)", HALF),
    "lines_of_prints": lines('print("line # of ${one}")', "", ""),
    "lines_that_throw": lines("val v@ = risky(v#.len() + #)", 'try {\nval v0 = one.show()',
                              "print(v$)\n} catch e: str { print(e) }", RISKY),
    "lines_of_ifs": lines('val v@ = "${one}#"\nif v@.len() > 3 { total += v@.len() } else { text = v@ }',
                          'var total = 0\nvar text = ""', "print(total.show() + text)", per=2),
    "lines_of_loops": lines("for i in 0..one + 2 {\nxs.push(i + #)\n}", "var xs = [0]", "print(xs.sum())", per=3),
    "lines_that_return": lines('val v@ = "${one}#"\nif v@.isEmpty() { return }', "", "print(v$)", per=2),
    "lines_that_continue": lines('val v@ = "${i}#"\nif v@.isEmpty() { continue }', "for i in 0..one {", "print(v$)\n}",
                                 per=2),
    "lines_kept_alive": Shape(20_000, lambda n: main(each(f"val v# = {TEXT}", n // 2) + "\nvar total = 0\n" +
                                                     each("total += v#.len()", n // 2) + "\nprint(total)")),
    "lines_with_drops": lines("val v@ = Guard { n: v#.n + 1 }", "val v0 = Guard { n: one }", "print(v$.n)",
                              "type Guard : struct { n: i64 } :> Drop(close)\n"
                              "provide Guard { def close(inout self) { assert(self.n > 0) } }"),
    "lines_of_lambdas": lines("val v@ = v#.map((x) => {\nx + #\n})\n", "val v0 = [one]", "print(v$)", per=4),
}

if __name__ == "__main__":
    shape = SHAPES[sys.argv[1]]
    print(shape.program(int(sys.argv[2]) if len(sys.argv) > 2 else shape.size))
