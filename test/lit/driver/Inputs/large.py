"""Prints a large or deep program of the kind that is named."""

import sys


def main(body, declarations=""):
    return f"{declarations}\ndef main() {{\nval one = Env.args().len() + 1\n{body}\n}}\n"


def repeated(template, count, separator="\n"):
    return separator.join(template.replace("#", str(n)).replace("@", str(n + 1)) for n in range(count))


FIELD = 'f#: "${one}#"'
PROGRAMS = {
    "terms": lambda: main(f"print({repeated('one', 10_000, ' + ')})"),
    "branches": lambda: main(repeated("if one + 2998 == # { print(#) }", 3000, " else ")),
    "items": lambda: main(f"print([{repeated('#', 100_000, ', ')}].len() * one)"),
    "fields": lambda: main(f"print(Wide {{ {repeated(FIELD, 1000)} }}.f999)",
                           f"type Wide : struct {{ {repeated('f#: str', 1000)} }}"),
    "variants": lambda: main(f"print(match Many.V999(one) {{ {repeated('V#(n) => n + #', 1000)} }})",
                             f"type Many : enum = {repeated('| V#(i64)', 1000)}"),
    "lines": lambda: main(f"val v0 = [one]\n{repeated('val v@ = [v#[0] + 1]', 20_000)}\nprint(v20000)"),
    "brackets": lambda: main(f"print({'(' * 200_000}one{')' * 200_000})"),
    "types": lambda: main("", f"type Deep = {'[' * 200_000}i64{']' * 200_000}"),
    "doubling": lambda: main(f"val t0 = one\n{repeated('val t@ = (t#, t#)', 60)}"),
}

print(PROGRAMS[sys.argv[1]]())
