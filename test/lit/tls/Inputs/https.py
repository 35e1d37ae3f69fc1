"""Drives the server of https.jdl with other people's clients. The current folder has the certificates."""

import os
import re
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "http/Inputs"))
from harness import Server, same  # noqa: E402

FETCH = """
const body = "x".repeat(300000);
const replies = await Promise.all([1, 2, 3].map(() => fetch(process.argv[1] + "/echo", {method: "POST", body})));
for (const reply of replies) console.log(reply.status, await reply.text() === body);
"""


def run(*command, check=True, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0 or not check, done
    return done.stdout


def curl(*arguments, **options):
    return run("curl", "-sS", "--noproxy", "*", "--cacert", "root.pem", *arguments, **options)


with Server(sys.argv[1], 1, TLS_CERTIFICATE="server.pem", TLS_KEY="server.key", SSL_CERT_FILE="root.pem") as server:
    port = server.ports[0]
    site = f"https://127.0.0.1:{port}"

    def handshake(*options):
        request = "GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n"
        return run("openssl", "s_client", "-connect", f"127.0.0.1:{port}", "-ign_eof", *options, input=request,
                   check=False)

    same(curl("-w", "%{num_connects} ", site, site), "hello1 hello0 ")
    same(curl("--tls-max", "1.2", "--data-binary", "@-", site + "/echo", input="x" * 300_000), "x" * 300_000)
    trusting = os.environ | {"NODE_EXTRA_CA_CERTS": "root.pem"}
    same(run("node", "--input-type=module", "-e", FETCH, site, env=trusting), "200 true\n" * 3)

    assert "hello" not in handshake("-tls1_1", "-cipher", "ALL:@SECLEVEL=0")
    assert "hello" not in handshake("-tls1_2", "-cipher", "ECDHE-ECDSA-AES128-SHA")
    first = handshake("-msg", "-sess_out", "ticket")
    assert "hello" in first and re.search("<<< .*close_notify", first), first
    assert "Reused, TLSv1.3" in handshake("-sess_in", "ticket")

    report = run("wrk", "-t1", "-c8", "-d2s", "--timeout", "60s", site)
    assert int(re.search(r"(\d+) requests in", report)[1]) > 0 and not re.search("errors|Non-2xx", report), report

    # Three requests, each in a context of its own, reach the server from one port.
    peers = {curl("--fail", f"{site}/relay/{port}") for _ in range(3)}
    assert len(peers) == 1 and "127.0.0.1:" in peers.pop(), peers
