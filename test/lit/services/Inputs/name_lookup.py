"""Runs look_up.jdl against a name server whose replies depend on the first label of the name."""

import os
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path

A, CNAME, AAAA = 1, 5, 28
ANSWER, TRUNCATED, SERVER_FAILURE, NO_SUCH_NAME, REFUSED = 0x8180, 0x8380, 0x8182, 0x8183, 0x8185
OWN_NAME = b"\xc0\x0c"


def wire(name):
    return b"".join(bytes([len(label)]) + label.encode() for label in name.split(".")) + b"\0"


def record(name, kind, data):
    return name + struct.pack(">HHIH", kind, 1, 60, len(data)) + data


def address(name, kind, last):
    return record(name, kind, bytes([127, 0, 0, last]) if kind == A else bytes(15) + b"\1")


class NameServer:
    def __init__(self, flags=None):
        """With flags, every reply has those and no record."""
        self.flags, self.asked, self.ids, self.ports = flags, [], set(), set()
        while True:
            self.tcp = socket.create_server(("127.0.0.1", 0))
            self.udp = socket.socket(type=socket.SOCK_DGRAM)
            try:
                self.udp.bind(self.tcp.getsockname())
                break
            except OSError:
                self.tcp.close()
        self.line = f"nameserver 127.0.0.1:{self.tcp.getsockname()[1]}\n"
        for serve in self.serve_udp, self.serve_tcp:
            threading.Thread(target=serve, daemon=True).start()

    def serve_udp(self):
        while True:
            query, peer = self.udp.recvfrom(512)
            self.ids.add(query[:2])
            self.ports.add(peer[1])
            for reply in self.replies(query, False):
                self.udp.sendto(reply, peer)

    def serve_tcp(self):
        while True:
            with self.tcp.accept()[0] as stream, stream.makefile("rb") as reader:
                reply = self.replies(reader.read(int.from_bytes(reader.read(2), "big")), True)[0]
                stream.sendall(len(reply).to_bytes(2, "big")[:1])
                stream.sendall(len(reply).to_bytes(2, "big")[1:] + reply)

    def replies(self, query, is_tcp):
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1:at + 1 + query[at]].decode())
            at += 1 + query[at]
        name, kind = ".".join(labels), int.from_bytes(query[at + 1:at + 3], "big")
        if kind == A:
            self.asked.append(name)

        def reply(*records, flags=ANSWER, question=query[12:]):
            return query[:2] + struct.pack(">5H", flags, 1, len(records), 0, 0) + question + b"".join(records)

        if self.flags:
            return [reply(flags=self.flags)]
        good, forged = reply(address(OWN_NAME, kind, 2)), address(OWN_NAME, kind, 66)
        end = len(reply())
        return {
            "both.test": [good],
            "db.two.test": [good],
            "four.test": [good if kind == A else reply()],
            "six.test": [good if kind == AAAA else reply()],
            "deaf-to-six.test": [good] if kind == A else [],
            "deaf-to-six.one.test": [reply(flags=NO_SUCH_NAME)] if kind == A else [],
            "deaf-to-six.two.test": [good],
            "shouted.test": [reply(address(wire("SHOUTED.TEST"), kind, 2), question=query[12:].upper())],
            "alias.test": [reply(address(wire("c.test"), kind, 3), address(wire("unrelated.test"), kind, 66),
                                 record(OWN_NAME, CNAME, wire("b.test")),
                                 record(wire("b.test"), CNAME, wire("c.test")))],
            "long.test": [reply(*(address(OWN_NAME, kind, 2 + n % 2) for n in range(80))) if is_tcp
                          else reply(flags=TRUNCATED)],
            "forged.test": [b"", b"short", bytes([query[0] ^ 0x80]) + reply(forged)[1:], reply(forged, flags=0x0100),
                            reply(forged, question=wire("other.test") + query[-4:]), good],
            "cut.test": [good[:-1]],
            "wrong-size.test": [reply(record(OWN_NAME, kind, b"abc"))],
            "pointer-loop.test": [reply(address(struct.pack(">H", 0xc000 | end), kind, 66))],
            "alias-loop.test": [reply(record(OWN_NAME, CNAME, OWN_NAME))],
            "referral.test": [reply(flags=0x8100)],
            "failing.test": [reply(flags=SERVER_FAILURE)],
            "silent.test": [],
        }.get(name, [reply(flags=NO_SUCH_NAME)])


def expect(configuration, cases, **variables):
    assert "nameserver 127.0.0.1:" in configuration, "no query may leave this test"
    Path("resolv.conf").write_text(configuration)
    environment = {"JADE_HOSTS": os.path.abspath("hosts"), "JADE_RESOLV_CONF": os.path.abspath("resolv.conf"),
                   "JADE_LEAK_CHECK": "1"} | variables
    done = subprocess.run([sys.argv[1], *cases], env=environment, text=True, capture_output=True, timeout=25)
    found = dict(zip(cases, done.stdout.splitlines()))
    assert (found, done.stderr) == (cases, ""), (found, done.stderr)


Path("hosts").write_bytes(b"\xef\xbb\xbf::1 listed\r\n127.0.0.7\tfirst  Listed # commented caf\xe9\r\nbad unlisted\n"
                          b"127.0.0.8 LAST-one last")
server = NameServer()
# The server answers at once, so only a lookup that is cut short can end before this timeout.
patient = server.line + "search .\noptions timeout:30\n"

expect(patient, {
    "listed": "127.0.0.7 ::1", "FIRST.": "127.0.0.7", "localhost": "127.0.0.1 ::1", "a.localhost": "127.0.0.1 ::1",
    "last": "127.0.0.8",
    "127.1": "127.0.0.1", "::1": "::1", "::1%lo": "::1", "a.invalid": "NotFound", "127.0.0.256": "NotFound",
    "": "NotFound", "a..test": "NotFound", "a b.test": "NotFound", "x" * 64 + ".test": "NotFound",
})
assert server.asked == [], server.asked

expect(patient, {
    "both.test": "127.0.0.2 ::1", "Four.Test": "127.0.0.2", "six.test": "::1", "shouted.test": "127.0.0.2 ::1",
    "alias.test": "127.0.0.3 ::1", "long.test": "127.0.0.2 127.0.0.3 ::1", "forged.test": "127.0.0.2 ::1",
    "deaf-to-six.test": "127.0.0.2", "missing.test": "NotFound", "commented": "NotFound", "unlisted": "NotFound",
    "cut.test": "Other", "wrong-size.test": "Other", "pointer-loop.test": "Other", "alias-loop.test": "Other",
    "referral.test": "Other", "failing.test": "Other",
    "cancel:silent.test": "Err(Cancelled)", "connect:silent.test": "TimedOut",
})
assert len(server.ids) > 20 and len(server.ports) > 10, "ids and ports vary"
assert server.asked.count("failing.test") == 2, "there are two attempts"

server = NameServer()
searching = server.line + "domain ignored.test\nsearch one.test two.test. ; comment\noptions timeout:30 ndots:2\n"
expect(searching, {"db": "127.0.0.2 ::1", "both.test": "127.0.0.2 ::1", "db.": "NotFound", "a.b.c": "NotFound"})
assert server.asked == ["db.one.test", "db.two.test", "both.test.one.test", "both.test.two.test", "both.test", "db",
                        "a.b.c", "a.b.c.one.test", "a.b.c.two.test"], server.asked
expect(searching, {"deaf-to-six": "127.0.0.2 ::1"})
expect(searching, {"both": "127.0.0.2"}, LOCALDOMAIN="test", RES_OPTIONS="no-aaaa use-vc")

expect(NameServer(REFUSED).line + server.line + "search .\noptions timeout:30\n", {"both.test": "127.0.0.2 ::1"})
expect(server.line + "search .\noptions timeout:1 attempts:1\n", {"silent.test": "Other"})
