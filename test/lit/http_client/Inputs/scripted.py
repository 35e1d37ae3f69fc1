"""Runs a command against two scripted servers, whose URLs it adds to the arguments."""

import itertools
import socket
import struct
import subprocess
import sys
import threading
import time
import urllib.parse

NUMBERS = itertools.count(1)
MEETINGS = threading.Barrier(2)
SEEN = []


class HangUp(Exception):
    pass


class Peer:
    """One connection. A request for /NAME runs the method of that name, with the query as its arguments."""

    def __init__(self, connection):
        self.socket = connection
        self.input = connection.makefile("rb")
        self.number = next(NUMBERS)
        self.requests = 0

    def serve(self):
        try:
            while line := self.input.readline():
                self.method, target, _ = line.decode().split(" ")
                self.lines = [field.decode().rstrip() for field in iter(self.next_line, b"\r\n")]
                self.headers = dict(field.lower().split(": ", 1) for field in self.lines)
                self.requests += 1
                path, _, query = target.partition("?")
                getattr(self, path[1:])(**dict(urllib.parse.parse_qsl(query)))
        except (HangUp, OSError):
            pass
        self.input.close()
        self.socket.close()

    def next_line(self):
        if line := self.input.readline():
            return line
        raise HangUp

    def pieces(self):
        if "transfer-encoding" in self.headers:
            while size := int(self.next_line(), 16):
                yield self.input.read(size)
                self.next_line()
            self.next_line()
        left = int(self.headers.get("content-length", 0))
        while left > 0 and (piece := self.input.read1(left)):
            left -= len(piece)
            yield piece

    def reply(self, body, status=200, fields=""):
        body = str(body).encode()
        self.socket.sendall(f"HTTP/1.1 {status} X\r\n{fields}Content-Length: {len(body)}\r\n\r\n".encode() + body)

    def raw(self, text="", then="close"):
        self.socket.sendall(text.encode())
        if then == "close":
            raise HangUp

    def endless(self, start, again, pause=0):
        self.socket.sendall(start.encode())
        while True:
            self.socket.sendall(again.encode())
            time.sleep(float(pause))

    def which(self):
        list(self.pieces())
        self.reply(self.number)

    def meet(self, then="reply"):
        MEETINGS.wait(60)
        if then == "reply":
            self.reply(self.number)

    def show(self):
        fields = [field for field in self.lines if not field.startswith(("Host: 127", "User-Agent: jade"))]
        self.reply(" | ".join([self.method, *fields, b"".join(self.pieces()).decode()]))

    def echo(self):
        self.socket.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        for piece in self.pieces():
            self.socket.sendall(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.socket.sendall(b"0\r\n\r\n")

    def early(self):
        self.reply("too much", 413, "Connection: close\r\n")
        raise HangUp

    def redirect(self, status, to):
        list(self.pieces())
        self.reply("moved", status, f"Location: {to}\r\n")

    def circle(self):
        self.redirect(302, "circle")

    def stale(self, how):
        """As if the idle connection were closed just as the request came."""
        SEEN.append(self.method)
        list(self.pieces())
        if self.requests == 1 and how != "always":
            return self.reply("fresh")
        if how == "reset":
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.raw("HTTP/1.1 2" if how == "late" else "")

    def seen(self):
        self.reply(" ".join(SEEN))
        SEEN.clear()

    def remember(self):
        Peer.remembered = self
        self.reply("")

    def expire(self):
        Peer.remembered.reply("", 408)
        self.reply("")


def listen():
    listener = socket.create_server(("127.0.0.1", 0))

    def accept():
        while True:
            connection = listener.accept()[0]
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=Peer(connection).serve, daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


sys.exit(subprocess.run([*sys.argv[1:], listen(), listen()], timeout=200).returncode)
