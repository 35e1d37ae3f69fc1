"""Stands in for a PostgreSQL server that breaks the protocol."""

import contextlib
import socket
import struct
import threading


def message(kind, body=b""):
    return kind + struct.pack(">I", len(body) + 4) + body


def demand(method, data=b""):
    return message(b"R", struct.pack(">I", method) + data)


def challenge(iterations):
    return lambda request: demand(11, b"r=" + request.split(b"r=")[-1] + b"x,s=c2FsdA==,i=%d" % iterations)


READY = message(b"Z", b"I")
WELCOME = demand(0) + READY
FACTS = message(b"D", b"\0\3" + b"\0\0\0\1f" * 3) + READY
SCRAM = demand(10, b"SCRAM-SHA-256\0\0")
ONE_INTEGER = message(b"t", b"\0\0") + message(b"T", b"\0\1n\0" + struct.pack(">IHIHIH", 0, 0, 23, 4, 0, 0))

# The answer to each request, and what the client has to say.
SCRIPTS = [
    ([b"HTTP/1.1 400 Bad Request\r\n\r\n"], "the limit is 65536"),
    ([b"R\0\0\0\1"], "shorter than its header"),
    ([message(b"R", b"\0")], "shorter than its contents"),
    ([message(b"E", b"Mno end")], "shorter than its contents"),
    ([demand(0)[:7]], "has closed the connection"),
    ([demand(7)], "other than by password"),
    ([SCRAM, demand(0)], "skipped a step"),
    ([SCRAM, demand(11, b"r=other,s=c2FsdA==,i=1")], "nonce is wrong"),
    ([SCRAM, challenge(2**31)], "SCRAM iterations"),
    ([SCRAM, challenge(1), demand(12, b"v=c2FsdA==") + WELCOME], "signature is wrong"),
    ([SCRAM, challenge(1), WELCOME], "skipped a step"),
    ([WELCOME, b"D\x7f\xff\xff\xff"], "the limit is"),
    ([WELCOME, READY], "has given no row"),
    ([WELCOME, message(b"?")], "unknown type"),
    ([WELCOME, FACTS, ONE_INTEGER, message(b"D", b"\0\0")], "wrong number of columns"),
    ([WELCOME, FACTS, ONE_INTEGER, message(b"D", b"\0\1\0\0\0\1x")], "wrong length"),
    ([WELCOME, FACTS, ONE_INTEGER, message(b"D", b"\0\1\xff\xff\xff\xfe")], "shorter than its contents"),
]


@contextlib.contextmanager
def answering(answers):
    """Serves one connection, and gives its port."""
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]

    def serve():
        with listener:
            connection, _ = listener.accept()
        with connection:
            for answer in answers:
                request = connection.recv(65536)
                connection.sendall(answer(request) if callable(answer) else answer)

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    yield port
    thread.join()
