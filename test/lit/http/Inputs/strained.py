"""Hang-ups, output that nobody reads, the memory budget, and poisoned locks."""

import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from harness import PATIENCE, Client, Server, request, same

PROGRAM = sys.argv[1]


def check_hang_ups():
    with Server(PROGRAM, 1) as server:
        # Those that are to finish hang up first, so their grace is over when the others have been cancelled.
        for name, method, target in [("post", "POST", "/steps"), ("chosen get", "GET", "/chosen"),
                                     ("get", "GET", "/steps"), ("chosen post", "POST", "/chosen")]:
            with server.connect() as client:
                client.send(request(target, method))
                server.await_log(f"^began {name}$")
        server.await_log("^left (get|chosen post)$", 2)
        server.ask("/open")
        server.await_log("^left ", 4)
        same(sorted(server.matching("^finished ")), ["finished chosen get", "finished post"])


def check_budget():
    with Server(PROGRAM, 1) as server, ExitStack() as stack:
        opener = stack.enter_context(server.connect())
        clients = [stack.enter_context(server.connect()) for _ in range(300)]
        for client in clients:
            client.send(request("/hold/100000"))
        server.await_log("^holding$|memory budget", len(clients))
        opener.send(request("/open"))
        same(opener.response().status, 204)
        same({client.response().status for client in clients}, {200, 500})
        same(server.ask("/hold/100000").brief, (200, "100000"))
        same(server.ask("/healthz").status, 200)


def check_full_cache():
    with Server(PROGRAM, 1) as server:
        same({server.ask("/keep").status for _ in range(100)}, {204, 500})
        same([server.ask(target).status for target in ["/keep", "/healthz", "/evict", "/keep"]], [500, 200, 204, 204])


def check_poisoning():
    with Server(PROGRAM, 1) as server:
        targets = ["/item/5", "/item/0", "/spoil", "/healthz", "/item/0", "/healthz", "/reset", "/healthz", "/item/0"]
        same([server.ask(target).status for target in targets], [500, 200, 500, 200, 500, 503, 204, 200, 200])


@contextmanager
def unread():
    """A server whose two streams are pipes that are read only on demand. Gives it, and its port."""
    environment = os.environ | {"PORT": "0", "JADE_WORKERS": "1"}
    with subprocess.Popen([PROGRAM], env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield process, int(process.stderr.readline().rsplit(b":", 1)[1])
        finally:
            process.kill()


def ask_often(port, target, count):
    with Client(port) as client:
        for _ in range(count // 100):
            client.send(request(target) * 100)
            same({client.response().status for _ in range(100)}, {200})


def check_unread_output():
    with unread() as (process, port), Client(port) as printer:
        printer.send(request("/print"))
        same(process.stderr.readline(), b"printing\n")
        ask_often(port, "/healthz", 100)
        # Two different signals, which the kernel cannot merge into one.
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGTERM)
        assert process.wait(PATIENCE) in (-signal.SIGINT, -signal.SIGTERM)


def check_unread_log():
    count = 6000
    with unread() as (process, port):
        ask_often(port, "/healthz", count)
        with Client(port) as client:
            client.send(request("/metrics"))
            assert re.search(rb"^http_access_log_dropped_total [1-9]", client.response().body, re.MULTILINE)
        process.terminate()
        log = process.stderr.read().decode()
        dropped = sum(map(int, re.findall(r"access log has dropped records.* count=(\d+)", log)))
        same((log.count('"request"') + dropped, dropped > 0, process.wait(PATIENCE)), (count + 1, True, 0))
    # Nor does it hold up the end.
    with unread() as (process, port):
        ask_often(port, "/healthz", 1500)
        process.terminate()
        same(process.wait(PATIENCE), 0)


for check in (check_hang_ups, check_budget, check_full_cache, check_poisoning, check_unread_output, check_unread_log):
    check()
