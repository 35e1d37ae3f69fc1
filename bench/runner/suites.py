"""The list of suites."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .builds import build, build_scale, edit, hello_build
from .costs import arena_exit, bridge, derivation, engine_calls, main_start, startup
from .databases import queries
from .editor import keystroke
from .edits import server_build, watch
from .harness import BENCH, CXX, CXX_FLAGS, GO, LUA, NGINX, ROOT, RUST_FLAGS, RUSTC, WRK, Bench, shown
from .limits import SHAPES, limits
from .programs import PROGRAMS, UNTUNED, against_go, arena, derived, interpreter, native, untuned
from .servers import http, http_memory
from .tables import Table
from .tasks import CONNECTIONS, echo, fairness, preemption, scaling


@dataclass(frozen=True)
class Suite:
    title: str
    measure: Callable[[Bench, Sequence[Path]], Table]
    sources: Sequence[Path]
    peers: Sequence[str]
    runs: int


SUITES = {
    "native": Suite(f"`jadec build --release` against `{CXX} {shown(CXX_FLAGS)}` and `go build`",
                    native, PROGRAMS, [CXX, GO], runs=5),
    "untuned": Suite(f"`jadec build --release` against `{RUSTC} {shown(RUST_FLAGS)}` or `go build`",
                     untuned, UNTUNED, [RUSTC, GO], runs=5),
    "build": Suite("`jadec build` against `go build`, for a program of 50,000 lines",
                   build, [BENCH / "large"], [GO], runs=3),
    "build_scale": Suite("That program, and one ten times as large, with an empty cache",
                         build_scale, [BENCH / "large"], [CXX], runs=3),
    "limits": Suite("Large inputs with an empty cache: user seconds and peak MiB, and their growth from a quarter of "
                    "the size", limits, SHAPES, [CXX], runs=1),
    "tasks": Suite("`jadec build --release` against `go build`",
                   against_go, [BENCH / "tasks" / name for name in ("skynet", "ping_pong", "parked")], [GO, CXX],
                   runs=5),
    "scaling": Suite("Tasks that only compute", scaling, [BENCH / "tasks/parallel"], [GO], runs=5),
    "fairness": Suite("How late the last of 100 sleeping tasks wakes, beside tasks that never pause",
                      fairness, [BENCH / "tasks/fairness"], [GO], runs=5),
    "echo": Suite(f"{CONNECTIONS:,} connections on loopback", echo, [ROOT / "examples/echo_server.jdl"], [GO], runs=1),
    "http": Suite("`GET /json` over 64 connections, with the server on one core and wrk on another",
                  http, [ROOT / "examples/http_bench"], [GO, NGINX, WRK], runs=5),
    "http_memory": Suite("The server's memory over five million of those requests",
                         http_memory, [ROOT / "examples/http_bench"], [WRK], runs=1),
    "queries": Suite("Statements on one connection, against a lookup by key; PostgreSQL is at `DATABASE_URL`",
                     queries, [BENCH / "databases/queries.jdl"], [], runs=5),
    "preemption": Suite("With the checks for preemption, against without",
                        preemption, PROGRAMS, [], runs=5),
    "json": Suite("Typed JSON, derived, against Go's `encoding/json`",
                  against_go, [BENCH / "meta/json_decode", BENCH / "meta/json_encode"], [GO, CXX], runs=3),
    "derived": Suite("A derived provide against one that is written by hand",
                     derived, [BENCH / "meta/equals", BENCH / "meta/json_encode"], [], runs=5),
    "in_place": Suite("`for x in &xs` against the loop over indices",
                      derived, [BENCH / "language/in_place"], [], runs=5),
    "iterators": Suite("A chain of lazy iterators against a loop that is written by hand",
                       derived, sorted(BENCH.glob("iterators/*/")), [], runs=5),
    "arena": Suite("Binary trees in arenas against the same on the heap",
                   arena, [BENCH / "meta/arena_trees"], [CXX], runs=5),
    "cycles": Suite("Programs whose objects form cycles, against Go's collector",
                    against_go, sorted(BENCH.glob("cycles/*/")), [GO, CXX], runs=5),
    "arena_exit": Suite("Getting rid of one tree", arena_exit, [BENCH / "meta/arena_exit"], [], runs=9),
    "derivation": Suite("One call of a service that the parent exposes, with a request context of its own and without",
                        derivation, [BENCH / "contexts/derive.jdl"], [], runs=9),
    "bridge": Suite("One call of the host's service, from an isolated context and directly",
                    bridge, [BENCH / "contexts/bridge.jdl"], [], runs=9),
    "engine_calls": Suite("One call through the engines of actors, contracts and HTTP, within one process",
                          engine_calls, [BENCH / "engines/calls.jdl"], [], runs=5),
    "main_start": Suite("From start to exit of a `Main` program, against hello",
                        main_start, [BENCH / "contexts/hello_main.jdl"], [], runs=200),
    "hello_build": Suite(f"A debug build of hello with an empty cache, against `{CXX} -static`",
                         hello_build, [ROOT / "examples/hello.jdl"], [CXX], runs=20),
    "interpreter": Suite(f"`jadec run --backend interp` against `{LUA}`",
                         interpreter, sorted(BENCH.glob("interpreter/*/")), [LUA], runs=5),
    "edit": Suite("`jadec run` against `go run`, after an edit", edit, [BENCH / "edit_run"], [GO], runs=9),
    "watch": Suite("`jadec run --watch`, from a save to the first answer of the new server, against G",
                   watch, [ROOT / "examples/users_api"], [GO], runs=5),
    "keystroke": Suite("`jadec lsp`, from an edit that is not saved to its diagnostics",
                       keystroke, [ROOT / "examples/users_api"], [], runs=9),
    "server_build": Suite("A debug build of a server, against G", partial(server_build, []),
                          [ROOT / "examples/users_api"], [GO], runs=5),
    "server_release": Suite("A release build of a server, against G", partial(server_build, ["--release"]),
                            [ROOT / "examples/users_api"], [GO], runs=2),
    "startup": Suite("A release hello against a static, stripped one in C++",
                     startup, [ROOT / "examples/hello.jdl"], [CXX], runs=200),
}
