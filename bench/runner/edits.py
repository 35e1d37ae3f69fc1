"""Suites that time the compiler after an edit to a server, in units of G: Go's time to build its server after one."""

import os
import random
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from large.server import EDITS, MESSAGE, add_resources, replaced

from .harness import BENCH, GO, Bench, Failure, column_medians
from .servers import free_port
from .tables import Table

EDITED_MESSAGE = "has been edited"


class Server:
    """A copy of a program. Before each edit, its source and the build cache go back to what the original left."""

    def __init__(self, bench: Bench, folder: Path) -> None:
        self.folder = folder
        self.cache = bench.scratch / "cache"
        self.original = (folder / "api.jdl").read_text("utf-8")
        self.cached: set[Path] = set()

    @property
    def title(self) -> str:
        sources = [path for path in self.folder.glob("*.jdl") if not path.stem.endswith("_test")]
        return f"{self.folder.name}, {sum(len(path.read_bytes().splitlines()) for path in sources)} lines"

    def remember_cache(self) -> None:
        self.cached = set(self.cache.iterdir())

    def undo(self) -> None:
        (self.folder / "api.jdl").write_text(self.original, "utf-8")

    def forget_edits(self) -> None:
        for entry in set(self.cache.iterdir()) - self.cached:
            entry.unlink()

    def save(self, edit: Callable[[str], str]) -> None:
        (self.folder / "api.jdl").write_text(replaced(edit(self.original), MESSAGE, EDITED_MESSAGE), "utf-8")


def servers(bench: Bench, users_api: Path) -> Iterator[Server]:
    for name in (users_api.name, "shop"):
        folder = Path(shutil.copytree(users_api, bench.scratch / name, dirs_exist_ok=True))
        if name == "shop":
            add_resources(folder)
        bench.empty_cache()
        yield Server(bench, folder)


def go_after_edit(bench: Bench) -> float:
    """G. The new greeting is random, because Go's cache outlives this process."""
    source = bench.scratch / "server.go"
    source.write_text((BENCH / "http/main.go").read_text("utf-8").replace("World", str(random.random())), "utf-8")
    return bench.execute([GO, "build", "-o", "server-go", source])[0]


def beside_go(bench: Bench, step: Callable[[], float]) -> list[str]:
    """The median milliseconds of a step, and its ratio to G. The first round only warms Go's cache."""
    ours, theirs = column_medians([(step(), go_after_edit(bench)) for _ in range(1 + bench.runs)][1:])
    return [f"{1000 * ours:.0f}", f"{1000 * theirs:.0f}", f"{ours / theirs:.2f}"]


def server_build(flags: list[str], bench: Bench, sources: Sequence[Path]) -> Table:
    def build(server: Server) -> float:
        return bench.execute([bench.jadec, "build", server.folder, *flags, "-o", "server-jdl"])[0]

    def from_nothing(server: Server) -> float:
        server.undo()
        bench.empty_cache()
        return build(server)

    def after_edit(server: Server, edit: Callable[[str], str]) -> float:
        server.forget_edits()
        server.save(edit)
        return build(server)

    table = [["Program", "After", "JDL (ms)", "G (ms)", "JDL / G"]]
    for server in servers(bench, sources[0]):
        table.append([server.title, "emptying the cache", *beside_go(bench, partial(from_nothing, server))])
        server.remember_cache()
        for name, edit in EDITS.items():
            table.append(["", name, *beside_go(bench, partial(after_edit, server, edit))])
    return table


def await_message(port: int, message: str) -> None:
    """Asks the users API for a page that it refuses, until its reason holds the message."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=10) as connection:
            connection.sendall(b"GET /users?limit=0 HTTP/1.1\r\nHost: bench\r\nConnection: close\r\n\r\n")
            if message.encode() in connection.makefile("rb").read():
                return
        time.sleep(0.005)
    raise Failure(f"the server does not answer with `{message}`")


@contextmanager
def watching(bench: Bench, server: Server) -> Iterator[int]:
    """Gives the port, once the original answers on it."""
    port = free_port()
    environment = os.environ | {"JADE_CACHE": str(server.cache), "HTTP_HOST": "127.0.0.1", "PORT": str(port),
                                "DATABASE_URL": "sqlite:users.db"}
    with subprocess.Popen([bench.jadec, "run", "--watch"], cwd=server.folder, env=environment,
                          stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            await_message(port, MESSAGE)
            yield port
        finally:
            process.terminate()


def watch(bench: Bench, sources: Sequence[Path]) -> Table:
    def save_to_answer(server: Server, port: int, edit: Callable[[str], str]) -> float:
        start = time.perf_counter()
        server.save(edit)
        await_message(port, EDITED_MESSAGE)
        seconds = time.perf_counter() - start

        server.undo()
        await_message(port, MESSAGE)
        server.forget_edits()
        return seconds

    table = [["Program", "After", "Save to answer (ms)", "G (ms)", "JDL / G"]]
    for server in servers(bench, sources[0]):
        with watching(bench, server) as port:
            server.remember_cache()
            for title, (name, edit) in zip([server.title, *[""] * len(EDITS)], EDITS.items()):
                table.append([title, name, *beside_go(bench, partial(save_to_answer, server, port, edit))])
    return table
