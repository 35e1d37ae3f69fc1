"""Checks a build of examples/http_bench."""

import sys

from harness import Server, same
from tools import use_tools

with Server(sys.argv[1], count=1) as server:
    use_tools(f"http://127.0.0.1:{server.ports[0]}", "/json", '{"message":"Hello, World!"}', connections=64)
    same(server.ask("/plaintext").brief, (200, "Hello, World!"))
    same(server.ask("/json").headers["content-type"], "application/json")
same(len(server.lines), 1)
