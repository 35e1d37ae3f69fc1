"""Gives a JSON formatter fixed and randomly damaged documents, and compares its answers with the json module's.

usage: compare_with_python.py FORMATTER DAMAGED_COUNT
"""

import json
import random
import subprocess
import sys

BOM = b"\xef\xbb\xbf"

SCALARS = rb"""
null true false nul True NULL nulll truefalse NaN Infinity -Infinity undefined
0 -0 -0.0 1.10 1E5 1e+5 1e-5 0e0 1e400 -1e-400 1e99999999999999999999 18446744073709551616 0.1234567890123456789012345
- +1 01 -01 00 1. .1 -.1 1.e1 1e 1e+ 1e1.5 1.2.3 0x10 1_000 --1 1-
"" "a" "\"\\\/\b\f\n\r\t" "\u0000" "\u001F" "\u00e9" "\uFFFF" "\ud834\uDD1E" "\uDBFF\uDFFF" "\\u0041" "/*"
" "a "\ "\" "\a" "\'" "\0" "\x41" "\U0041" "\u" "\u004" "\u00g0" "\u+041" 'a'
"\ud800" "\udc00" "\ud800a" "\ud800\n" "\ud800\ud800" "\udc00\ud800" "\ud800\u"
""".split()

STRUCTURES = rb"""
[] {} [[]] [{}] [1,[2,[3]]] {"":0} {"a":{"a":[]}} {"a":1,"b":2,"a":3} {"a":1,"\u0061":2}
[ ] { } [} {] [,] [1,] [,1] [1,,2] [1:2] []] [[] [][] {,} {"a"} {"a":} {"a":1,} {"a"::1} {a:1} {1:1} {"a",1} {}}
[/**/] []// []#
""".split()

CHARACTERS = [bytes([byte]) for byte in range(0x21)] + [bytes.fromhex(code) for code in """
7f c280 c2a0 dfbf e0a080 e280a8 ed9fbf ee8080 efbbbf efbfbf f0908080 f48fbfbf
80 bf c080 c1bf c2 c2c2 e08080 e0a0 eda080 edbfbf f0808080 f09080 f4908080 f5808080 fe ff
""".split()]

SAMPLE = '{"id": -12.5e+3, "größe": [true, false, null, {}], "text": "long enough \\n\\u00e9\\ud83d\\ude00 😀"}'


def documents(damaged_count):
    yield from [b"", b" ", BOM, BOM + b"{}", BOM + BOM + b"{}", b" " + BOM + b"{}", BOM[:2] + b"{}"]
    yield from [b"[" * 200 + b"]" * 200, b"[" * 100_000, b'{"a":' * 100_000, b'"' + b"\\n" * 100_000 + b'"']
    yield from (SAMPLE.encode(encoding) for encoding in ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
    yield from STRUCTURES
    for scalar in SCALARS:
        yield from [scalar, b'{"a": [' + scalar + b"]}\r\n"]
    for character in CHARACTERS:
        yield from [b'"' + character + b'"', b'{"abc' + character + b'defghijk":0}', b"[" + character + b"1]"]
    generator = random.Random(8259)
    for _ in range(damaged_count):
        document = bytearray(SAMPLE.encode())
        start = generator.randrange(len(document))
        patch = generator.choice([b"", generator.choice(CHARACTERS), bytes([generator.choice(b'{}[],:"\\0-.eu')])])
        document[start:start + generator.randrange(3)] = patch
        yield bytes(document)


def refuse(constant):
    raise ValueError(constant)


def as_written(number):
    return {"number": number}


def meaning(document):
    """The document in a form that keeps order and digits, or None if it is not strict JSON."""
    try:
        text = document.removeprefix(BOM).decode()
        value = json.loads(text, parse_int=as_written, parse_float=as_written, parse_constant=refuse)
        # Encoding fails on a lone surrogate.
        return json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return None


def agrees(formatter, document):
    done = subprocess.run([formatter], input=document, capture_output=True)
    if (expected := meaning(document)) is None:
        return done.returncode == 1 and done.stderr and not done.stdout
    return done.returncode == 0 and meaning(done.stdout) == expected and done.stdout.count(b"\n") == 1


disagreements = [document for document in documents(int(sys.argv[2])) if not agrees(sys.argv[1], document)]
for document in disagreements:
    print(document[:200])
sys.exit(bool(disagreements))
