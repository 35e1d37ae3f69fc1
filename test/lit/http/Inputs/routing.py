"""Routes, parameters, results, middleware, files, and what the server tells of itself."""

import json
import os
import sys
from pathlib import Path

from harness import request, run_all, same

JSON = "Content-Type: application/json\r\n"


def check_routes(server):
    same(server.ask("/hello?x=1").brief, (200, "hello"))
    same(server.ask("/h%65llo").brief, (200, "hello"))
    same(server.ask("/users/me").brief, (200, "me"))
    same(server.ask("/users/1").brief, (200, '{"name":"Ada","age":36}'))
    same(server.ask("/users/007").brief, (404, '{"error":"no user 7"}'))
    same(server.ask("/users/1", "DELETE").brief, (204, ""))
    same(server.ask("/rest/a/b%20c", "PURGE").brief, (202, "a/b c"))
    same(server.ask("/rest").brief, (202, ""))
    for target in ["/nothing", "/hello/", "/users/", "/users/1/x", "//hello"]:
        same(server.ask(target).status, 404)
    for target in ["/rest/../x", "/rest/%2e%2E/x", "/rest/a%2f..%2fb", "/rest/%ff", "/users/+1"]:
        same(server.ask(target).status, 400)
    same(server.ask("/users/65536").brief, (400, '{"error":"`id` in the path has to be an integer from 0 to 65535"}'))
    for method, status in [("PUT", 405), ("OPTIONS", 204)]:
        response = server.ask("/users/me", method)
        same((response.status, response.headers["allow"]), (status, "DELETE, GET, HEAD, OPTIONS"))
    same(server.ask("*", "OPTIONS").status, 200)
    same(server.ask("/hello", "BREW").status, 501)


def check_parameters(server):
    found = server.ask("/users?name=A+%26&tag=x&tag=y&order=descending&limit=&other")
    same(found.brief, (200, "A & 20 [x, y] Some(Descending)"))
    for query, words in [("", "`name` is missing"), ("name=a&limit=x", "an integer"), ("name=a&name=b", "more than"),
                         ("name=a&order=up", "one of Ascending, Descending")]:
        response = server.ask("/users?" + query)
        assert response.status == 400 and words in json.loads(response.body)["error"], response
    created = server.ask("/users", "POST", JSON, b'{"name": "Bo", "age": 3}')
    same((created.brief, created.headers["location"]), ((201, '{"name":"Bo","age":3}'), "/users/2"))
    for headers, body, status, words in [("", b"{}", 415, "application/json"), (JSON, b'{"age": 300', 400, "not JSON"),
                                         (JSON, b'{"name": "", "age": 300}', 422, "$.age")]:
        response = server.ask("/users", "POST", headers, body)
        assert response.status == status and words in json.loads(response.body)["error"], response
    login = server.ask("/login", "POST", "Content-Type: application/x-www-form-urlencoded\r\n", b"name=a%3B+b&age=1")
    same((login.status, login.headers["set-cookie"]), (303, "user=a%3B%20b; Path=/; Secure; HttpOnly; SameSite=Lax"))
    same(server.ask("/cookie", headers="Cookie: x=1; user=a%3B%20b\r\n").brief, (200, "a; b"))
    same(server.ask("/cookie").status, 404)


def check_middleware(server):
    same(server.ask("/nothing").headers["x-site"], "shop")
    same(server.ask("/admin/me").status, 401)
    same([server.ask(target).status for target in ["/static/private/a", "/static/%70rivate/a"]], [403, 403])
    same(server.ask("/static/private%2fa").status, 404)
    same(server.ask("/admin/me", headers="authorization:  Ada \r\n").brief, (200, "Ada"))
    # The client's faults do not open the circuit. A timeout and a 500 do.
    targets = ["fail/404", "fail/404", "fail/x", "hang", "fail/500", "fail/200"]
    same([server.ask("/fragile/" + target).status for target in targets], [404, 404, 400, 504, 500, 503])


def check_contexts(server):
    same([server.ask(target).status for target in ["/greedy", "/prolific", "/"]], [500, 500, 200])
    server.await_log("memory budget")
    with server.connect() as client:
        client.send(request("/leak") + request("/"))
        same([client.response().status, client.response().status], [204, 200])
    descriptors = Path(f"/proc/{server.process.pid}/fd")
    assert not [link for link in descriptors.iterdir() if os.path.realpath(link).endswith("index.html")]


def check_files(server):
    page = server.ask("/static/")
    same((page.brief, page.headers["content-type"]), ((200, "<p>home"), "text/html; charset=utf-8"))
    same(server.ask("/static/a%20folder?q").headers["location"], "/static/a%20folder/?q")
    same(server.ask("/static").headers["location"], "/static/")
    same(server.ask("/static/inner").brief, (200, "<p>home"))
    for name in [".hidden", "%2ehidden", "outer", "a%20folder/", "index.html/", "/etc", "%2fetc", "pipe", "a%00", "no"]:
        same((name, server.ask("/static/" + name).status), (name, 404))
    for name in ["../secret", "%2e%2e/secret", "..%2fsecret"]:
        same(server.ask("/static/" + name).status, 400)
    same(server.ask("/static/index.html", "POST").status, 405)
    tag, time = page.headers["etag"], page.headers["last-modified"]
    for condition, status in [(f'If-None-Match: "a", W/{tag}', 304), (f"If-Modified-Since: {time}", 304),
                              (f'If-None-Match: "a"\r\nIf-Modified-Since: {time}', 200), ('If-Match: "a"', 412),
                              ("If-Unmodified-Since: Sunday, 06-Nov-94 08:49:37 GMT", 412),
                              ("If-Modified-Since: Sun Nov  6 08:49:37 1994", 200), ("Range: bytes=7-", 416),
                              ('Range: bytes=1-\r\nIf-Range: "a"', 200), (f"Range: bytes=1-\r\nIf-Range: {tag}", 206),
                              ("Range: bytes=3-2", 200), ("Range: bytes=0-1,3-4", 200)]:
        same((condition, server.ask("/static/index.html", headers=condition + "\r\n").status), (condition, status))
    same(server.ask("/static/large.bin").body, LARGE)
    same(server.ask("/static/large.bin", "HEAD").headers["content-length"], str(len(LARGE)))
    for bounds, start, end in [("5-9", 5, 10), ("-3", len(LARGE) - 3, len(LARGE)), ("100-9999999", 100, len(LARGE))]:
        part = server.ask("/static/large.bin", headers=f"Range: bytes={bounds}\r\n")
        same((part.status, part.headers["content-range"]), (206, f"bytes {start}-{end - 1}/{len(LARGE)}"))
        same(part.body, LARGE[start:end])


def check_reports(server):
    with server.connect() as client:
        for target, method in [("/users/1?key=hidden", "GET"), ("/users/2", "GET"), ("/x1", "A"), ("/x2", "B")]:
            client.send(request(target, method))
            client.response()
        client.send(request("/healthz") + request("/metrics"))
        same(client.response().brief, (200, "ok\n"))
        metrics = client.response().body.decode().splitlines()
    for line in ['http_requests_total{method="GET",route="/users/{id}",status="404"} 1',
                 'http_requests_total{method="OTHER",route="",status="501"} 2',
                 'http_request_duration_seconds_bucket{method="GET",route="/users/{id}",le="+Inf"} 2',
                 "http_requests_in_flight 1", "http_open_connections 1"]:
        assert line in metrics, (line, metrics)
    server.await_log(r'INFO  "request" method=GET path=/users/1 status=200 bytes=23 ms=[\d.]+ peer=127.0.0.1:\d+$')
    same(server.matching("hidden"), [])


LARGE = os.urandom(300_000)
for folder in ["public/a folder", "public/private"]:
    Path(folder).mkdir()
for path, content in [("public/index.html", b"<p>home"), ("public/.hidden", b"x"), ("secret", b"x"),
                      ("public/large.bin", LARGE), ("public/private/a", b"x")]:
    Path(path).write_bytes(content)
os.symlink("index.html", "public/inner")
os.symlink("../secret", "public/outer")
os.mkfifo("public/pipe")
run_all(sys.argv[1], dict(globals()))
