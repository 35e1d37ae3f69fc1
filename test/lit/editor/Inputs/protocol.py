"""Talks to `jadec lsp` as a faulty or hurried client would. Takes an empty folder."""

import os
import signal
import sys
from pathlib import Path

from wire import Server

URI = Path(sys.argv[1], "main.jdl").as_uri()
DIAGNOSTICS = "textDocument/publishDiagnostics"
server = Server()


def workers():
    tasks = Path(f"/proc/{server.process.pid}/task").iterdir()
    return [int(child) for task in tasks for child in (task / "children").read_text().split()]


def resident_pages():
    return int(Path(f"/proc/{server.process.pid}/statm").read_text().split()[1])


def change(version, text, **place):
    return {"method": "textDocument/didChange",
            "params": {"textDocument": {"uri": URI, "version": version}, "contentChanges": [{"text": text, **place}]}}


def span(line, first, last):
    return {"start": {"line": line, "character": first}, "end": {"line": line, "character": last}}


def hover(line, character, uri=URI):
    return server.ask("hover", uri, line, character)["result"]["contents"]["value"]


# Each wrong message gets its error, and the server goes on.
assert server.ask("hover", URI, 0, 0)["error"]["code"] == -32002
assert "capabilities" in server.call("initialize", capabilities={})["result"]
for message, code in [(b"{not json", -32700), (b"[]", -32600), ({"id": "a", "method": "jump"}, -32601),
                      ({"id": 1, "method": "textDocument/hover", "params": {"position": 3}}, -32602)]:
    server.send(message)
    assert server.reply()["error"]["code"] == code
server.notify("textDocument/didOpen")
server.send(change(1, "never opened"))
assert server.ask("hover", URI, 10**6, -4)["result"] is None

# A BOM and a character outside the BMP count as the client counts them, in a file that is not on the disk.
server.open(URI, '\ufeffval A = "😀" + b\r\ndef main() = print(A)')
assert [found["range"] for found in server.notification(DIAGNOSTICS)["diagnostics"]] == [span(0, 16, 17)]
server.send(change(2, '"!"', range=span(0, 16, 17)))
assert server.notification(DIAGNOSTICS) == {"uri": URI, "version": 2, "diagnostics": []}
assert server.ask("definition", URI, 1, 19)["result"] == [{"uri": URI, "range": span(0, 5, 6)}]

# Of versions that arrive together only the last is checked, and a request that is cancelled is not worked on.
asked = {"id": "late", "method": "textDocument/hover",
         "params": {"textDocument": {"uri": URI}, "position": {"line": 0, "character": 4}}}
server.send(*[change(version, f"val A = b{version}") for version in range(3, 13)], asked,
            {"method": "$/cancelRequest", "params": {"id": "late"}})
assert server.reply()["error"]["code"] == -32800
assert server.notification(DIAGNOSTICS)["version"] == 12

# The death of an analysis costs one answer.
[worker] = workers()
os.kill(worker, signal.SIGKILL)
assert server.ask("hover", URI, 0, 4)["error"]["code"] == -32603
assert "val A" in hover(0, 4)

# One that is stuck ends when its request is cancelled.
[worker] = workers()
os.kill(worker, signal.SIGSTOP)
server.send(asked)
server.notify("$/cancelRequest", id="late")
assert server.reply()["error"]["code"] == -32800

# Endless meta code holds up neither what needs no analysis nor the next edit.
server.send(change(13, "def spin() -> i64 { while true {} }\nval A = meta spin()"))
assert server.call("textDocument/documentSymbol", textDocument={"uri": URI})["result"][0]["name"] == "spin"
server.send(change(14, "val A = 1.5"))
assert "val A: f64" in hover(0, 4)
assert worker not in workers()

# The server keeps nothing of an analysis.
before = resident_pages()
for version in range(15, 25):
    server.send(change(version, f"val A = {version}"))
    assert "val A: i64" in hover(0, 4)
assert len(workers()) == 1 and resident_pages() - before < 256

server.open("untitled:Untitled-1", "def main() { val size = 2 }")
assert "val size: i64" in hover(0, 18, "untitled:Untitled-1")

assert server.call("shutdown")["result"] is None
assert server.ask("hover", URI, 0, 0)["error"]["code"] == -32600
server.notify("exit")
assert server.process.wait() == 0

# A client that goes away ends it too.
server = Server()
server.process.stdin.close()
assert server.process.wait() == 1
