"""What the fuzzers start from: seeds, and words for their dictionaries."""

import re
import struct
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LARGEST_SOURCE = 5000


def jdl_sources() -> list[bytes]:
    """The small programs of the tests, examples, docs and `jadec explain`, without the comments that mark results."""
    folders = ["test/lit", "test/stdlib", "examples"]
    texts = [path.read_bytes() for folder in folders for path in sorted((ROOT / folder).rglob("*.jdl"))]
    for path in sorted((ROOT / "test/lit").rglob("*.test")):
        texts += re.findall(rb"^(?://|#)--- \S+\.jdl\n(.*?)(?=^(?://|#)--- |\Z)", path.read_bytes(), re.M | re.S)
    for path in sorted([*(ROOT / "docs").rglob("*.md"), *(ROOT / "tools/jadec/explanations").glob("*.md")]):
        texts += re.findall(rb"^```jdl[^\n]*\n(.*?)^```", path.read_bytes(), re.M | re.S)
    texts = [re.sub(rb" *// (out|in|err|trap|error|warning|note|RUN|CHECK\S*):.*", b"", text) for text in texts]
    return [re.sub(rb"\n{3,}", b"\n\n", text) for text in texts if len(text) <= LARGEST_SOURCE]


def json_documents() -> list[bytes]:
    return [
        b'[null, true, -0, 1.5e-3, 18446744073709551615, "a\\u00e9\\ud83d\\ude00\\n", {"a": {}, "a": []}]',
        b'{"id": 7, "user_name": "Ada", "ratio": 0.5, "initial": "A", "at": "2030-05-01T09:30:00.5+02:00", "x": [1]}',
        b'{"id": 1, "shapes": ["Dot", {"Circle": 1e2}, {"Pair": [1, "a"]}, {"Rect": {"width": 1, "height": 2}}]}',
        b'{"id": 1, "counts": {"-3": 4}, "tags": [1, 1], "pair": [true, null], "next": {"id": 2}}',
        b"123456789012345678901234567890e-10",
    ]


def http_messages() -> list[bytes]:
    date = b"Sun, 06 Nov 1994 08:49:37 GMT"
    return [
        b"GET /a%20b/%61?x=1&y=%C3%A9+z HTTP/1.1\r\nHost: [::1]:80\r\nCookie: a=b%20c; d=e\r\nRange: bytes=1-5\r\n\r\n",
        b"POST http://a.b/ HTTP/1.0\r\nContent-Length: 2\r\nContent-Type: a/b; c\r\n\r\nhiOPTIONS * HTTP/1.0\r\n\r\n",
        b'PUT / HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n2;a="b"\r\nhi\r\n'
        b"0\r\nC: d\r\n\r\n",
        b'HEAD / HTTP/1.1\r\nHost: a\r\nIf-None-Match: W/"a", *\r\nIf-Unmodified-Since: ' + date + b"\r\n\r\n",
        b"GET / HTTP/1.0\r\nIf-Range: Sunday, 06-Nov-94 08:49:37 GMT\r\nIf-Modified-Since: Sun Nov  6 08:49:37 1994\r\n"
        b"\r\n",
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nA: b\r\n c\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n"
        b"0\r\n\r\n",
        b"https://ada:p%40ss@example.org:8443/a/./b/../c?d=e#f",
    ]


def postgres_replies() -> list[bytes]:
    def message(kind: bytes, body: bytes) -> bytes:
        return kind + struct.pack(">I", len(body) + 4) + body

    def row(kind: int, cell: bytes) -> bytes:
        return (message(b"T", struct.pack(">H2s6xI8x", 1, b"a", kind))
                + message(b"D", struct.pack(">HI", 1, len(cell)) + cell))

    cells = {16: b"\1", 17: b"ab", 20: bytes(8), 21: bytes(2), 23: bytes(4), 25: b"2030-05-01T09:30:00Z", 26: bytes(4),
             700: bytes(4), 701: bytes(8), 1114: bytes(8), 1700: b"-12.50"}
    return [row(kind, cell) for kind, cell in cells.items()] + [
        message(b"R", b"\0\0\0\x0aSCRAM-SHA-256\0\0") + message(b"R", b"\0\0\0\x0br=nonce1,s=c2FsdA==,i=2")
        + message(b"R", b"\0\0\0\x0cv=c2FsdA=="),
        message(b"S", b"a\0b\0") + message(b"K", bytes(8)) + message(b"Z", b"I"),
        message(b"E", b"SERROR\0C23505\0Mtwice\0nkey\0Dmore\0\0") + message(b"t", b"\0\1\0\0\0\x17"),
        message(b"2", b"") + message(b"D", b"\0\1\xff\xff\xff\xff") + message(b"C", b"UPDATE 3\0"),
    ]


def words_in(folder: str) -> list[bytes]:
    """The short strings that the code in a folder of the standard library spells out."""
    texts = [path.read_bytes() for path in (ROOT / "stdlib/jdl" / folder).rglob("*.jdl")]
    return sorted({word for text in texts for word in re.findall(rb'"([^"\\$\s]{2,24})"', text)})
