"""Traps, clients that leave or are slow, overload, shutdown, a bad start, and TLS."""

import os
import re
import select
import socket
import ssl
import sys
import time

from harness import PATIENCE, Client, Server, is_listening, refuses_to_start, request, run_all, same

PROGRAM = sys.argv[1]
UPLOAD = "POST /upload HTTP/1.1\r\nHost: a\r\nContent-Length: 4\r\n\r\nab"


def eventually(test):
    deadline = time.monotonic() + PATIENCE
    while not test():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def check_traps(server):
    with server.connect() as client:
        client.send(request("/") + request("/trap"))
        same([client.response().brief for _ in range(2)], [(200, "hello"), (500, '{"error":"Internal Server Error"}')])
        assert client.is_closed()
    same(server.ask("/throw").brief, (500, '{"error":"Internal Server Error"}'))
    for target, rest in [("/stream/trap", b"4\r\none \r\n"), ("/short", b"abc")]:
        with server.connect() as client:
            client.send(request(target))
            same((client.head().status, client.input.read()), (200, rest))
    same(server.ask("/").status, 200)
    server.process.terminate()
    server.wait()
    for path in ["/trap", "/throw", "/stream/trap", "/short"]:
        [entry] = server.matching(f"path={path} ")
        assert 'ERROR "request failed"' in entry, entry
    assert re.search(r"trap at \S*server.jdl:\d+", server.matching("path=/trap ")[0])
    same((len(server.matching("secret")), server.matching("^forged")), (3, []))


def check_leaving(server):
    with server.connect() as client:
        client.send(request("/wait"))
        server.await_log("waiting")
    server.await_log("left wait")
    server.await_log("path=/wait status=499")
    for ending in ["never", "flood"]:
        with server.connect() as client:
            client.send(request("/stream/" + ending))
            client.head()
        server.await_log("left " + ending)
    with server.connect() as client:
        client.send(request("/") * 2)
        client.socket.shutdown(socket.SHUT_WR)
        assert [client.response().status for _ in range(2)] == [200, 200] and client.is_closed()
    same(server.matching("ERROR"), [])


def check_timeouts(server):
    with server.connect(1) as silent, server.connect(1) as idle, server.connect(1) as deaf:
        idle.send(request("/echo"))
        deaf.send(request("/large"))
        assert idle.response().status == 200 and idle.is_closed() and silent.is_closed()
        server.await_log("path=/large status=499")
    # Each byte comes in time, but the whole does not.
    for start in ["GET /echo HTTP/1.1\r\nA: ", "POST /echo HTTP/1.1\r\nHost: a\r\nContent-Length: 9999\r\n\r\n"]:
        with server.connect(1) as client:
            client.send(start)
            eventually(lambda: select.select([client.socket], [], [], 0)[0] or client.send("a"))
            same(client.response().status, 408)


def check_too_many_requests(server):
    clients = [server.connect() for _ in range(8)]
    for client in clients:
        client.send(UPLOAD)
    server.await_log("reading", 8)
    refused = server.ask("/")
    same((refused.status, refused.headers["retry-after"]), (503, "1"))
    for client in clients:
        client.send("cd")
        same(client.response().brief, (200, "abcd"))
    same(server.ask("/").status, 200)


def check_too_many_connections(server):
    clients = [server.connect() for _ in range(24)]
    same(server.ask("/").status, 503)
    clients[0].send(request("/"))
    same(clients[0].response().status, 200)
    for client in clients:
        client.close()
    eventually(lambda: server.ask("/").status == 200)


def check_too_many_bytes(server):
    clients = [server.connect() for _ in range(3)]
    for client in clients:
        client.send(request("/echo", "POST", body=bytes(1 << 20))[:-1])
    [ready, *_], _, _ = select.select([client.socket for client in clients], [], [], PATIENCE)
    same([client.response().status for client in clients if client.socket is ready], [503])
    for client in clients:
        client.close()
    eventually(lambda: server.ask("/echo", "POST", body=bytes(1 << 20)).status == 200)


def check_draining(server):
    with server.connect() as idle, server.connect() as busy, server.connect(1) as stuck:
        stuck.send(request("/hang"))
        busy.send(UPLOAD)
        idle.send(request("/"))
        idle.response()
        server.await_log("reading|hanging", 2)
        server.process.terminate()
        server.await_log("left hang")
        stuck.close()
        assert idle.is_closed() and not is_listening(server.ports[0])
        busy.send("cd")
        response = busy.response()
        same((response.brief, response.headers["connection"]), ((200, "abcd"), "close"))
    server.wait()


def check_bad_starts(server):
    for variables, words in [({"PORT": str(server.ports[0])}, "Address already in use"),
                             ({"PORT": "http"}, 'the setting PORT is "http"'), ({"PORT": "70000"}, "from 0 to 65535"),
                             ({"TLS_KEY": "key.pem"}, "TLS_CERTIFICATE is not set"),
                             ({"TLS_KEY": "no.pem", "TLS_CERTIFICATE": "no.pem"}, "no.pem: No such file")]:
        refuses_to_start(PROGRAM, words, **variables)


def speak_tls():
    context = ssl.create_default_context(cafile="root.pem")
    with Server(PROGRAM, TLS_CERTIFICATE="server.pem", TLS_KEY="server.key") as server:
        with server.connect() as plain:
            plain.send(request("/"))
        data = os.urandom(300_000)
        with Client(server.ports[0], lambda raw: context.wrap_socket(raw, server_hostname="127.0.0.1")) as client:
            client.send(request("/echo", "POST", body=data) + request("/stream/end") + request("/trap"))
            same([client.response().body, client.response().body, client.response().status], [data, b"one two", 500])


run_all(PROGRAM, dict(globals()))
speak_tls()
