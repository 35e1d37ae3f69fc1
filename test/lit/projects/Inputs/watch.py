"""Saves files as editors do, while `jadec run --watch` or `jadec test --watch` runs."""

import os
import pty
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from harness import PATIENCE, Client, Server, free_port, is_listening, same

# `exec` keeps the process id, and standard output joins the log.
MERGED = ["-c", 'exec jadec "$@" >&2', "jadec"]


@contextmanager
def watching(*arguments, **variables):
    watcher = Server("bash", arguments=[*MERGED, *arguments], **variables)
    try:
        yield watcher
        watcher.process.terminate()
        same(watcher.process.wait(PATIENCE), 128 + signal.SIGTERM)
    finally:
        watcher.kill()


def replace(path, old, new):
    """By a rename."""
    Path("saving").write_text(Path(path).read_text().replace(old, new))
    os.replace("saving", path)


def check_server():
    subprocess.run(["jadec", "new", "api", "--template", "server"], check=True)
    echo = 'echo: (request: Request) ->{Throw[HttpError]} str = (request) => request.text() :> Post("/echo")\n'
    replace("api/api.jdl", "home:", echo + "home:")
    replace("api/api.jdl", "{Get, ", "{Get, HttpError, Post, Request, ")
    port = free_port()
    with watching("run", "api", "--watch", PORT=str(port)) as watcher:
        watcher.ports = [port]
        watcher.await_log('"listening"')
        replace("api/api.jdl", "Hello, world!\"", "Hello, world!")
        watcher.await_log("the old program keeps running")
        assert b"Hello, world!" in watcher.ask("/").body

        # A request that is under way is answered by the old server, and the new one waits for that.
        with Client(port) as client, Client(port) as idle:
            idle.send("GET / HTTP/1.1\r\nHost: test\r\n\r\n")
            same(idle.response().status, 200)
            client.send("POST /echo HTTP/1.1\r\nHost: test\r\nExpect: 100-continue\r\nContent-Length: 4\r\n\r\n")
            same(client.response().status, 100)
            replace("api/api.jdl", "Hello, world!", "Hello again!\"")
            same(idle.socket.recv(1), b"")

            # The drain has begun. A new connection waits for the new server, which a broken save does not take away.
            with Client(port) as early:
                early.send("GET / HTTP/1.1\r\nHost: test\r\n\r\n")
                replace("api/api.jdl", "Hello again!\"", "Hello again!")
                watcher.await_log("the last one that succeeded takes over")
                client.send("late")
                same(client.response().brief, (200, "late"))
                assert b"Hello again!" in early.response().body
        watcher.await_log('"listening"', 2)
        assert b"Hello again!" in watcher.ask("/").body
    assert not is_listening(port)


LISTENER = """
def main() = try { serve() } catch error: IoError { print(error) }

def serve() ->{Console, Env, Network, Throw[IoError]} () {
    val listener = Network.listen("127.0.0.1:0")
    val brief = Network.listen("127.0.0.1:0")
    val closed = brief.port
    brief.close()
    print("first ${listener.port} ${closed} ${Env.get("JADE_LISTENER_KEEPER")}")
    while listener.accept().readAll().isEmpty() {}
}
"""


def check_listeners(backend):
    """A plain `main`, which SIGTERM kills. Its port stays open from edit to edit, even one that the system chose."""
    Path("listener.jdl").write_text(LISTENER)
    with watching("run", "--watch", "listener.jdl", "--backend", backend) as watcher:
        watcher.await_log("^first .* None")
        port, closed = map(int, watcher.matching("^first")[0].split()[1:3])
        assert not is_listening(closed)

        replace("listener.jdl", "first", "second")
        while not watcher.matching("^second"):
            assert is_listening(port)
            time.sleep(0.005)
        watcher.await_log(f"^second {port} ")

        # A program that ends by itself takes its port with it.
        with Client(port) as client:
            client.send("end")
        watcher.await_log("ended with the status 0")
        assert not is_listening(port)


def check_files():
    os.makedirs("tool")
    Path("tool/main.jdl").write_text("import app::deep::er::word\ndef main() { print(word::Text) }")
    with watching("run", "--watch", "tool") as watcher:
        watcher.await_log("the build has failed")
        os.makedirs("tool/deep/er")
        Path("tool/deep/er/word.jdl").write_text('pub val Text: str = "first"')
        watcher.await_log("^first$")

        os.makedirs("words")
        Path("words/lib.jdl").write_text('pub val Text: str = "second"')
        Path("tool/deep/er/word.jdl").write_text("pub import words::{Text}")
        watcher.await_log("list it in jade.toml")
        subprocess.run(["jadec", "add", "../words"], cwd="tool", check=True)
        watcher.await_log("^second$")
        replace("words/lib.jdl", "second", "third")
        watcher.await_log("^third$")


def check_new_folders():
    """They appear while the watcher is still choosing which to watch, so it takes many rounds to meet each order."""
    Path("nested.jdl").write_text("import app::a::b::c::d::e::word")
    with watching("run", "--watch", "nested.jdl") as watcher:
        watcher.await_log("the build has failed")
        for number in range(30):
            Path("saving").write_text(f"import app::absent{number}")
            os.makedirs("a/b/c/d/e")
            os.replace("saving", "a/b/c/d/e/word.jdl")
            watcher.await_log(f"the module `app::absent{number}`")
            misses = len(watcher.matching("cannot read a/b/"))
            shutil.rmtree("a")
            watcher.await_log("cannot read a/b/", misses + 1)


def check_tests():
    subprocess.run(["jadec", "new", "tested", "--template", "library"], check=True)
    with watching("test", "--watch", "tested") as watcher:
        watcher.await_log("^1 passed")
        os.makedirs("tested/more")
        Path("tested/more/copy_test.jdl").write_text(Path("tested/lib_test.jdl").read_text())
        watcher.await_log("^2 passed")


def check_terminal():
    """The program can read from it, and Ctrl-C ends both."""
    Path("echo.jdl").write_text('def main() { while true { print("got ${readLine().unwrap()}") } }')
    child, terminal = pty.fork()
    if child == 0:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.execvp("jadec", ["jadec", "run", "--watch", "echo.jdl"])
    signal.alarm(PATIENCE)
    os.write(terminal, b"this\n")
    shown = b""
    while b"got this" not in shown:
        shown += os.read(terminal, 1000)
    os.write(terminal, b"\x03")
    same(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), 128 + signal.SIGINT)
    signal.alarm(0)
    try:
        os.killpg(child, 0)
    except ProcessLookupError:
        return
    raise AssertionError("the program is still there")


for check in (check_terminal, check_files, check_new_folders, check_tests, check_server):
    check()
for name in ("jit", "interp", "native"):
    check_listeners(name)
