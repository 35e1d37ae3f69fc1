"""Drives a build of examples/users_api, on each database. The current folder has the certificates."""

import http.client
import itertools
import json
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from harness import PATIENCE, Server, free_port, is_listening, refuses_to_start, request, same
from postgres import Postgres
from tools import curl, node, wrk

PROGRAM = sys.argv[1]
JSON = "Content-Type: application/json\r\n"
FETCH = """
const options = {method: "PUT", headers: {"Content-Type": "application/json"}, body: process.argv[2]};
console.log((await (await fetch(process.argv[1], options)).json()).name);
console.log((await fetch(process.argv[1], {method: "DELETE"})).status, (await fetch(process.argv[1])).status);
"""


def start(url, **variables):
    return Server(PROGRAM, 1, DATABASE_URL=url, **variables)


def profile(email, name="Ada"):
    return json.dumps({"name": name, "email": email})


def call(server, method, path, body=""):
    connection = http.client.HTTPConnection("127.0.0.1", server.ports[0], timeout=PATIENCE)
    connection.request(method, path, body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    return response.status, json.loads(response.read())


def stored(server):
    users, page = {}, {"next": 0}
    while "next" in page:
        page = call(server, "GET", f"/users?limit=100&after={page['next']}")[1]
        users |= {user["id"]: user["email"] for user in page["users"]}
    return users


def check_clients(url, roots=""):
    with start(url, **({"TLS_CERTIFICATE": "server.pem", "TLS_KEY": "server.key"} if roots else {})) as server:
        origin = f"{'https' if roots else 'http'}://127.0.0.1:{server.ports[0]}"
        name = "Zoë'); DROP TABLE users; --"
        user = json.loads(curl("--json", profile("zoe@example.com", name), origin + "/users", roots=roots))
        same((user["name"], datetime.fromisoformat(user["createdAt"]).tzname()), (name, "UTC"))
        place = f"{origin}/users/{user['id']}"
        same(json.loads(curl(place, roots=roots)), user)
        wrk(place, connections=8)
        same(node(FETCH, place, profile("zoe@example.com", "Zoe"), roots=roots), "Zoe\n204 404\n")
        same(curl(origin + "/healthz", roots=roots), "ok\n")
        counted = 'http_requests_total{method="POST",route="/users",status="201"} 1\n'
        assert counted in curl(origin + "/metrics", roots=roots)


def check_refusals(url):
    with start(url) as server, ThreadPoolExecutor(8) as clients:
        racing = clients.map(lambda _: call(server, "POST", "/users", profile("first@example.com"))[0], range(8))
        same(sorted(racing), [201] + [409] * 7)
        for status, *arguments in [
            (400, "GET", "/users/ada"), (400, "POST", "/users", "{"), (404, "GET", f"/users/{2 ** 63 - 1}"),
            (405, "PATCH", "/users/1"), (413, "POST", "/users", profile("a" * 70_000)), (422, "POST", "/users", "{}"),
            (422, "POST", "/users", profile("a@b", "\0")), (422, "GET", "/users?limit=101"),
        ]:
            answer = call(server, *arguments)
            same((answer[0], list(answer[1])), (status, ["error"]))


def check_drain(url):
    body = profile("late@example.com").encode()
    with start(url) as server, server.connect() as client:
        client.send(request("/users", "POST", JSON + "Expect: 100-continue\r\n", body)[:-len(body)])
        same(client.head().status, 100)
        server.process.terminate()
        while is_listening(server.ports[0]):
            time.sleep(0.01)
        client.send(body)
        same(client.response().status, 201)
        server.wait()
    with start(url) as server:
        assert "late@example.com" in stored(server).values()


def check_kill(url):
    acknowledged, is_enough = {}, threading.Event()

    def write(writer):
        for number in itertools.count():
            try:
                status, user = call(server, "POST", "/users", profile(f"{writer}.{number}@example.com"))
            except (OSError, http.client.HTTPException):
                return
            same(status, 201)
            acknowledged[user["id"]] = user["email"]
            if len(acknowledged) >= 150:
                is_enough.set()

    with ThreadPoolExecutor(8) as clients, start(url) as server:
        writers = clients.map(write, range(8))
        is_enough.wait(4 * PATIENCE)
        server.kill()
        list(writers)
    with start(url) as server:
        assert is_enough.is_set() and acknowledged.items() <= stored(server).items()


def check_bad_starts():
    with Server(PROGRAM, 1) as server:
        assert os.path.exists("users.db")
        refuses_to_start(PROGRAM, "Address already in use", PORT=str(server.ports[0]))
    refuses_to_start(PROGRAM, 'the setting PORT is "http"', PORT="http")
    refuses_to_start(PROGRAM, "TLS_KEY is not set", TLS_CERTIFICATE="server.pem")
    for url, words in [("mysql://app:hunter2@127.0.0.1", "in the setting DATABASE_URL"),
                       (f"postgres://app:hunter2@127.0.0.1:{free_port()}", "Connection refused")]:
        assert "hunter2" not in refuses_to_start(PROGRAM, words, DATABASE_URL=url)


def check_outage(postgres):
    with start(postgres.url()) as server:
        postgres.control("stop", "-m", "fast")
        same(call(server, "GET", "/users"), (500, {"error": "Internal Server Error"}))
        server.await_log('ERROR "request failed".*Connection refused')
        postgres.control("start")
        same(call(server, "GET", "/users")[0], 200)


check_bad_starts()
check_clients("sqlite:users.db", roots="root.pem")
with Postgres() as postgres:
    for check in [check_clients, check_refusals, check_drain, check_kill]:
        check("sqlite:users.db")
        check(postgres.url())
    check_outage(postgres)
