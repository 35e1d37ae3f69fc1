"""The suite that times the language server, from a keystroke to the diagnostics for it."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from large.server import EDITS

from .edits import servers
from .harness import Bench, Failure
from .tables import Table

Json = dict[str, Any]


class Editor:
    """A client of `jadec lsp` that has one file open."""

    def __init__(self, process: subprocess.Popen[bytes], path: Path) -> None:
        assert process.stdin and process.stdout
        self.requests, self.answers = process.stdin, process.stdout
        self.uri = path.as_uri()
        self.version = 0
        self.send({"id": 0, "method": "initialize", "params": {"rootUri": path.parent.as_uri()}})
        document = {"uri": self.uri, "version": self.version, "text": path.read_text("utf-8")}
        self.send({"method": "textDocument/didOpen", "params": {"textDocument": document}})
        self.await_diagnostics()

    def send(self, message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        self.requests.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.requests.flush()

    def receive(self) -> Json:
        length = 0
        while header := self.answers.readline().strip():
            if header.lower().startswith(b"content-length:"):
                length = int(header.split(b":")[1])
        if length == 0:
            raise Failure("the language server has ended")
        message: Json = json.loads(self.answers.read(length))
        return message

    def await_diagnostics(self) -> list[Json]:
        while True:
            published = self.receive().get("params", {})
            if published.get("uri") == self.uri and published.get("version") == self.version:
                return list(published["diagnostics"])

    def change(self, text: str, is_valid: bool) -> float:
        """Replaces the text without saving it. Returns the seconds until its diagnostics are there."""
        self.version += 1
        start = time.perf_counter()
        self.send({"method": "textDocument/didChange", "params": {
            "textDocument": {"uri": self.uri, "version": self.version}, "contentChanges": [{"text": text}]}})
        diagnostics = self.await_diagnostics()
        seconds = time.perf_counter() - start
        if is_valid == any(diagnostic["severity"] == 1 for diagnostic in diagnostics):
            raise Failure(f"the language server has answered an edit with {diagnostics}")
        return seconds


def keystroke(bench: Bench, sources: Sequence[Path]) -> Table:
    table = [["Program", "Edit", "To diagnostics (ms)"]]
    environment = os.environ | {"JADE_CACHE": str(bench.scratch / "cache")}
    for server in servers(bench, sources[0]):
        texts = [(name, edit(server.original), True) for name, edit in EDITS.items()]
        texts.append(("a name that is half typed", server.original.replace("store::find", "store::fi"), False))
        with subprocess.Popen([bench.jadec, "lsp"], env=environment, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as process:
            editor = Editor(process, server.folder / "api.jdl")
            for title, (name, text, is_valid) in zip([server.title, *[""] * len(texts)], texts):
                rounds = [editor.change(f"{text}// {round}\n", is_valid) for round in range(bench.runs)]
                table.append([title, name, f"{1000 * statistics.median(rounds):.0f}"])
    return table
