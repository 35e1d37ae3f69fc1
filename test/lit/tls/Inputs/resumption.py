"""Carries sessions from one of the acceptors of acceptors.jdl to the others."""

import socket
import ssl
import subprocess
import sys


def client(version, name=None):
    context = ssl.create_default_context(cafile="root.pem")
    context.maximum_version = version
    if name:
        context.load_cert_chain(f"{name}.pem", f"{name}.key")
    return context


def visit(context, port, session=None):
    """Gives what has happened, and the session."""
    try:
        with socket.create_connection(("127.0.0.1", port), 30) as plain:
            with context.wrap_socket(plain, server_hostname="localhost", session=session) as stream:
                if stream.recv(100) == b"welcome":
                    return "resumed" if stream.session_reused else "new", stream.session
    except (ssl.SSLError, ConnectionError):
        pass
    return "refused", None


with subprocess.Popen([sys.argv[1]], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
    anyone, staff, strangers = ports = [int(server.stdout.readline()) for _ in range(3)]
    for version in ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3:
        for name, home, expected in [(None, anyone, ["resumed", "refused", "refused"]),
                                     ("client", staff, ["new", "resumed", "refused"])]:
            context = client(version, name)
            found = [visit(context, port, visit(context, home)[1])[0] for port in ports]
            assert found == expected, (version, name, found)
