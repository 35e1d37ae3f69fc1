"""Has curl, Node's `fetch` and wrk talk to a server on loopback. `roots` is the file of certificates to trust."""

import os
import re
import subprocess

from harness import PATIENCE, same

FETCH = """
const [page, echo] = process.argv.slice(1);
const streamed = await fetch(echo, {method: "POST", body: new Blob(["a", "b"]).stream(), duplex: "half"});
console.log(await (await fetch(page)).text(), await streamed.text());
"""


def output(*command, data=b"", check=True, **variables):
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, env=os.environ | variables, check=check,
                          timeout=PATIENCE).stdout.decode()


def curl(*arguments, roots="", data=b""):
    return output("curl", "-sSf", "--noproxy", "*", *(["--cacert", roots] if roots else []), *arguments, data=data)


def node(script, *arguments, roots=""):
    return output("node", "--input-type=module", "-e", script, *arguments, NODE_EXTRA_CA_CERTS=roots)


def wrk(url, connections):
    report = output("wrk", "-t1", f"-c{connections}", "-d1s", "--timeout", "30s", url)
    assert re.search(r" [1-9]\d* requests in", report) and not re.search("errors|Non-2xx", report), report


def use_tools(origin, path, body, connections, roots=""):
    """The server answers the path with the body, and has `POST /echo`."""
    same(curl(origin + path, origin + path, roots=roots), body * 2)
    upload = "x" * 500_000
    same(curl("-H", "Expect: 100-continue", "--data-binary", "@-", origin + "/echo", roots=roots, data=upload.encode()),
         upload)
    same(node(FETCH, origin + path, origin + "/echo", roots=roots), f"{body} ab\n")
    wrk(origin + path, connections)
