"""Has curl, Node's `fetch` and wrk talk to a server on loopback. As a script, it checks examples/http_bench."""

import os
import re
import subprocess
import sys

from harness import PATIENCE, Server, same

FETCH = """
const [page, echo] = process.argv.slice(1);
const streamed = await fetch(echo, {method: "POST", body: new Blob(["a", "b"]).stream(), duplex: "half"});
console.log(await (await fetch(page)).text(), await streamed.text());
"""


def output(*command, data=b"", **variables):
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, env=os.environ | variables, check=True,
                          timeout=PATIENCE).stdout.decode()


def use_tools(origin, path, body, connections, roots=""):
    """The server answers the path with the body, and has `POST /echo`."""
    curl = ["curl", "-sSf", "--noproxy", "*", *(["--cacert", roots] if roots else [])]
    same(output(*curl, origin + path, origin + path), body * 2)
    upload = "x" * 500_000
    same(output(*curl, "-H", "Expect: 100-continue", "--data-binary", "@-", origin + "/echo", data=upload.encode()),
         upload)
    same(output("node", "--input-type=module", "-e", FETCH, origin + path, origin + "/echo", NODE_EXTRA_CA_CERTS=roots),
         f"{body} ab\n")
    report = output("wrk", "-t1", f"-c{connections}", "-d1s", "--timeout", "30s", origin + path)
    assert re.search(r" [1-9]\d* requests in", report) and not re.search("errors|Non-2xx", report), report


if __name__ == "__main__":
    with Server(sys.argv[1], count=1) as server:
        use_tools(f"http://127.0.0.1:{server.ports[0]}", "/json", '{"message":"Hello, World!"}', connections=64)
        same(server.ask("/plaintext").brief, (200, "Hello, World!"))
        same(server.ask("/json").headers["content-type"], "application/json")
    same(len(server.lines), 1)
