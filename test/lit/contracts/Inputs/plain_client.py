"""Calls the contract of served.jdl as any HTTP client would."""

import http.client
import json
import socket
import sys
import time

from harness import Server, free_port, same

PORT = free_port()


def begin(path, body=b"", method="POST", headers=None):
    connection = http.client.HTTPConnection("127.0.0.1", PORT, timeout=60)
    connection.request(method, path, body, headers or {})
    return connection.getresponse()


def call(*arguments, **options):
    response = begin(*arguments, **options)
    return response.status, [json.loads(line) for line in response.read().splitlines()]


def fault(*arguments, **options):
    status, frames = call(*arguments, **options)
    return status, frames[-1]["fault"]["kind"]


def expect_events(*events):
    same([call("/shop/nextEvent")[1][0] for _ in events], list(events))


def modes():
    lid = {"id": 2, "name": "lid", "parts": []}
    same(call("/shop/getItem", "1"), (200, [{"id": 1, "name": "tea\npot", "parts": [lid]}]))
    same(call("/shop/getItem", "2"), (422, [{"error": "NotFound"}]))
    same(call("/shop/count", "2"), (200, [{"item": 1}, {"item": 2}, {"end": True}]))
    same(call("/shop/count", "-2")[1][2], {"error": {"Invalid": {"reason": "negative"}}})
    same(call("/shop/sum", "1\r\n\n2\n3"), (200, [6]))
    same(call("/shop/shout", '"a"\n'), (200, [{"item": "A"}, {"item": "bye"}, {"end": True}]))
    same(call("/shop/remark", '"noted"'), (202, []))
    expect_events("noted")
    same(call("/both", method="GET"), (200, [["Err(NotFound)", "Err(NotFound)"]]))
    document = json.loads(begin("/shop/openapi.json", method="GET").read())
    same((document["openapi"], document["info"]["version"]), ("3.1.0", "1.2.0"))
    same(sorted(document["paths"]["/getItem"]["post"]["responses"]), ["200", "422", "default"])


def faults():
    same(call("/shop/getItem", "13"), (500, [{"fault": {"kind": "Internal", "message": "internal error"}}]))
    same(fault("/shop/getItem", '"one"'), (400, "BadMessage"))
    same(fault("/shop/sum", "1\nx\n"), (400, "BadMessage"))
    same(fault("/shop/sum", "1" * (1 << 20) + "1\n"), (400, "BadMessage"))
    same(fault("/shop/getItem", headers={"Content-Length": str(9 << 20)}), (413, "TooLarge"))
    same(fault("/shop/missing"), (404, "UnknownOperation"))
    same(fault("/shop/getItem", method="GET"), (405, "BadMessage"))
    same(fault("/shop/getItem", "1", headers={"Rpc-Contract": "1.2.0+0"}), (412, "Incompatible"))
    same(fault("/shop/getItem", "1", headers={"Rpc-Timeout": "soon"}), (400, "BadMessage"))
    same(fault("/shop/getItem", "1", headers={"Origin": "null", "Content-Type": "text/plain"}), (403, "Refused"))
    same(fault("/cramped/wait"), (504, "DeadlineExceeded"))
    statuses = (call("/cramped/linger")[0] for _ in range(50))
    same(503 in statuses, True)


def cancellations():
    same(fault("/shop/hang", headers={"Rpc-Timeout": "1000"}), (504, "DeadlineExceeded"))
    expect_events("hang has begun", "hang has ended")

    with socket.create_connection(("127.0.0.1", PORT)) as upload:
        upload.sendall(b"POST /shop/sum HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n0\n\r\n")
        expect_events("sum has begun")
    expect_events("sum has ended")

    # Nobody reads, so the handler comes to a halt once the socket's buffers are full.
    unread = begin("/shop/flood")
    before, count = None, 0
    while count == 0 or count != before:
        time.sleep(0.1)
        before, count = count, call("/flooded", method="GET")[1][0]
        assert count * 4096 < 64 << 20, "the handler is not held back"
    unread.close()
    expect_events("flood has ended")


def drain():
    """A stream that is under way at a SIGTERM is finished."""
    with socket.create_connection(("127.0.0.1", PORT)) as talk, talk.makefile("rb") as lines:
        talk.sendall(b'POST /shop/shout HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n4\r\n"a"\n\r\n')
        same(b'{"item":"A"}\n' in lines, True)
        server.process.terminate()
        talk.sendall(b"0\r\n\r\n")
        same(b'{"end":true}\n' in lines, True)


with Server(sys.argv[1], 1, PORT=str(PORT), SHOP_URL=f"http://127.0.0.1:{PORT}/shop") as server:
    modes()
    faults()
    cancellations()
    drain()
    server.wait()
same(len(server.matching("swordfish")), 1)
