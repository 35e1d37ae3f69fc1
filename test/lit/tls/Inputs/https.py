"""Drives the server of https.jdl with other people's clients. The current folder has the certificates."""

import re
import sys

from harness import Server, same
from tools import curl, output, use_tools

with Server(sys.argv[1], 1, TLS_CERTIFICATE="server.pem", TLS_KEY="server.key", SSL_CERT_FILE="root.pem") as server:
    port = server.ports[0]
    site = f"https://127.0.0.1:{port}"

    def handshake(*options):
        request = b"GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n"
        return output("openssl", "s_client", "-connect", f"127.0.0.1:{port}", "-ign_eof", *options, data=request,
                      check=False)

    use_tools(site, "/", "hello", connections=8, roots="root.pem")
    same(curl("-w", "%{num_connects} ", site, site, roots="root.pem"), "hello1 hello0 ")
    upload = b"x" * 300_000
    same(curl("--tls-max", "1.2", "-d", "@-", site + "/echo", roots="root.pem", data=upload).encode(), upload)

    assert "hello" not in handshake("-tls1_1", "-cipher", "ALL:@SECLEVEL=0")
    assert "hello" not in handshake("-tls1_2", "-cipher", "ECDHE-ECDSA-AES128-SHA")
    first = handshake("-msg", "-sess_out", "ticket")
    assert "hello" in first and re.search("<<< .*close_notify", first), first
    assert "Reused, TLSv1.3" in handshake("-sess_in", "ticket")

    # Three requests, each in a context of its own, reach the server from one port.
    peers = {curl(f"{site}/relay/{port}", roots="root.pem") for _ in range(3)}
    assert len(peers) == 1 and "127.0.0.1:" in peers.pop(), peers
