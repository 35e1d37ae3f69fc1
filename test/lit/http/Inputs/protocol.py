"""Messages by RFC 9112: those that are refused, and the ways in which the others may come."""

import email.utils
import os
import socket
import sys

from harness import request, run_all, same

GET = "GET / HTTP/1.1\r\nHost: a\r\n"
POST = "POST /echo HTTP/1.1\r\nHost: a\r\n"
CHUNKED = POST + "Transfer-Encoding: chunked\r\n\r\n"

REFUSED = {
    400: [
        "GET / HTTP/1.1\r\n\r\n", GET + "Host: a\r\n\r\n", "GET / HTTP/1.0\r\nHost: a\r\nHost: b\r\n\r\n",
        *(f"GET / HTTP/1.1\r\nHost: {host}\r\n\r\n" for host in ["a b", "a/b", "u@a", "a:x", "[::1", "a:1:2"]),
        *(f"{line}\r\nHost: a\r\n\r\n" for line in [
            "GET /", "GET  / HTTP/1.1", " GET / HTTP/1.1", "GET / HTTP/1.1 ", "GET\t/ HTTP/1.1", "GET / http/1.1",
            "GET / HTTP/1.10", "GET / HTTP/1", "G(T / HTTP/1.1", "GET a HTTP/1.1", "GET * HTTP/1.1",
            "GET /\x00 HTTP/1.1", "GET /\xe4 HTTP/1.1", "GET /#a HTTP/1.1", "GET http://u@a/ HTTP/1.1",
            "GET http:/// HTTP/1.1", "GET ftp://a/ HTTP/1.1", "GET /%%36%31 HTTP/1.1"]),
        "GET / HTTP/1.1\nHost: a\n\n", GET + "\n", "\x16\x03\x01\x02\x00",
        *(f"{GET}{field}\r\n\r\n" for field in [
            "A : b", " A: b", "A: b\r\n c", "A", ": b", "A: b\rc", "A: b\nC: d", "A: \x00", "A\xe4: b"]),
        *(f"{POST}Content-Length: {length}\r\n\r\na" for length in [
            "", "-1", "+1", "1, 1", "0x1", "1 1", "9" * 20, "1\r\nContent-Length: 1",
            "1\r\nTransfer-Encoding: chunked"]),
        *(f"{POST}Transfer-Encoding: {codings}\r\n\r\n0\r\n\r\n" for codings in [
            "", "gzip", "chunked, gzip", "chunked, chunked", "xchunked", "chunked\r\nTransfer-Encoding: chunked"]),
        "POST /echo HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        *(CHUNKED + body for body in [
            "x\r\n", "\r\n", "-1\r\n", "0x1\r\n", "1\na\r\n", "1\r\nab\r\n", "1\r\na\n", "1 \r\n", "1;a\nb\r\n",
            "1;a=\"\r\n", "f" * 17 + "\r\n", "0\r\nA b\r\n\r\n", "0\r\n\n", "1;" + "a" * 20_000,
            "0\r\n" + "A: b\r\n" * 4000]),
    ],
    413: [POST + "Content-Length: 1048577\r\n\r\n", POST + "Expect: 100-continue\r\nContent-Length: 9999999999\r\n\r\n",
          POST + "Content-Length: 5000000\r\n\r\n" + "a" * 5_000_000,
          CHUNKED + ("10000\r\n" + "a" * 65536 + "\r\n") * 17],
    414: ["GET /" + "a" * 20_000, "GET /" + "a" * 200_000 + " HTTP/1.1\r\n\r\n"],
    417: [POST + "Expect: miracles\r\n\r\n"],
    431: [GET + "A: " + "b" * 17_000 + "\r\n\r\n", GET + "A: b\r\n" * 100_000],
    501: [POST + "Transfer-Encoding: gzip, chunked\r\n\r\n", "CONNECT a:1 HTTP/1.1\r\nHost: a\r\n\r\n", "A" * 100],
    505: ["GET / HTTP/2.0\r\n\r\n", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"],
}


def check_refusals(server):
    for status, messages in REFUSED.items():
        for message in messages:
            with server.connect() as client:
                client.send(message)
                response = client.response()
                same((message[:90], response.status), (message[:90], status))
                assert response.headers["connection"] == "close" and client.is_closed()
    for message in [GET, POST + "Content-Length: 5\r\n\r\nabc", CHUNKED + "1\r\na\r\n"]:
        with server.connect() as client:
            client.send(message)
            client.socket.shutdown(socket.SHUT_WR)
            same(client.response().status, 400)


def check_keeping_alive(server):
    batch = (request("/echo", "POST", body=b"first") + b"\r\n" + request("/hello", "HEAD") + request("/status/204")
             + request("/status/304") + (CHUNKED + '2 ;a="\\"";b\r\nse\r\n004\r\ncond\r\n0\r\nA: b\r\n\r\n').encode()
             + request("/ignore", "POST", body=b"GET /trap") + request("/stream/end", "HEAD") + request("/stream/end")
             + b"GET HTTP://[::1]:80/host?a HTTP/1.1\r\nHost: b\r\nA:\xff\r\n\r\n")
    wanted = [("POST", 200, "first"), ("HEAD", 200, ""), ("GET", 204, ""), ("GET", 304, ""), ("POST", 200, "second"),
              ("POST", 200, "ignored"), ("HEAD", 200, ""), ("GET", 200, "one two"), ("GET", 200, "[::1]:80")]
    with server.connect() as client:
        client.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for size in [len(batch), 7, 1]:
            for start in range(0, len(batch), size):
                client.send(batch[start:start + size])
            same([(method, *client.response(method).brief) for method, _, _ in wanted], wanted)
        client.send(request("/") * 2000 + request("/", headers="Connection: a, Close\r\n") + request("/trap"))
        responses = [client.response() for _ in range(2001)]
        assert email.utils.parsedate_to_datetime(responses[0].headers["date"]).year >= 2024
        assert responses[-1].headers["connection"] == "close" and client.is_closed()
    same(server.matching("trap"), [])
    same(server.ask("/hello", "HEAD").headers["content-length"], "5")


def check_old_clients(server):
    with server.connect() as client:
        client.send("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\nGET / HTTP/1.0\r\n\r\n")
        same([client.response().headers["connection"] for _ in range(2)], ["keep-alive", "close"])
        assert client.is_closed()
    with server.connect() as client:
        client.send("GET /stream/end HTTP/1.0\r\nConnection: keep-alive\r\n\r\n")
        response = client.response()
        assert response.body == b"one two" and "transfer-encoding" not in response.headers


def check_bodies(server):
    data = os.urandom(1 << 20)
    with server.connect() as client:
        client.send(request("/echo", "POST", body=data))
        same(client.response().body, data)
        client.send(request("/count?limit=9000000", "POST", body=data * 3))
        same(client.response().brief, (200, str(3 << 20)))
        client.send(request("/ignore", "POST", body=data[:200_000]))
        same(client.response().brief, (200, "ignored"))
        client.send(POST + "Expect: 100-Continue\r\nContent-Length: 2\r\n\r\n")
        same(client.response().status, 100)
        client.send("hi")
        same(client.response().brief, (200, "hi"))
        client.send(CHUNKED.replace("/echo", "/mirror").replace("\r\n\r\n", "\r\nExpect: 100-continue\r\n\r\n"))
        same([client.head().status, client.head().status], [100, 200])
        for word in [b"ping", b"pong"]:
            client.send(b"4\r\n" + word + b"\r\n")
            same(client.chunk(), word)
        client.send(b"0\r\n\r\n" + request("/"))
        same((client.chunk(), client.response().status), (b"", 200))
        client.send("POST /ignore HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n")
        assert client.response().status == 200 and client.is_closed()
    same(server.ask("/count", "POST", body=data * 2).status, 413)
    same(server.ask("/ignore", "POST", body=data * 2).headers["connection"], "close")


def check_forgery(server):
    response = server.ask("/header/X-Note/a%0d%0aSet-Cookie:%20b%0a%00")
    same((response.headers["x-note"], "set-cookie" in response.headers), ("a  Set-Cookie: b", False))
    server.await_log(r'"header" value="a\\r\\nSet-Cookie: b')
    same(server.ask("/header/a%0d%0ab/c").status, 500)
    for name in ["Content-Length", "Transfer-Encoding", "Date"]:
        same(server.ask(f"/header/{name}/1").brief, (200, "set"))
    same(server.ask("/header/Connection/close").headers["connection"], "close")


run_all(sys.argv[1], dict(globals()))
