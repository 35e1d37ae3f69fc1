"""Follows a page in the current folder: it saves each `jdl` block, and types the commands of each `console` block.

`jadec run` starts a server for the rest of its block, on a free port in place of 8080.
"""

import re
import shlex
import sys
from contextlib import ExitStack
from pathlib import Path

from harness import Server, same
from tools import output

BLOCK = re.compile(r"^```(jdl|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def type_in(session):
    with ExitStack() as servers:
        port = None
        for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
            command, expected = step.split("\n", 1)
            if command == "jadec run":
                port = servers.enter_context(Server("jadec", 1, ["run"])).ports[0]
            else:
                words = shlex.split(command.replace(":8080", f":{port}"))
                same(output(*words, no_proxy="*").strip(), expected.strip())


blocks = BLOCK.findall(Path(sys.argv[1]).read_text())
assert any(kind == "console" for kind, _ in blocks)
for kind, text in blocks:
    if kind == "jdl":
        Path(re.match(r"// file: (\S+)", text)[1]).write_text(text)
    else:
        type_in(text)
