"""Starts a server on loopback, and speaks raw HTTP to it."""

import os
import re
import socket
import subprocess
import threading
from dataclasses import dataclass

PATIENCE = 30


class Server:
    """The program, with its standard error as a list of lines. `ports` are those of its servers as they start."""

    def __init__(self, program, count=2, arguments=(), **variables):
        environment = os.environ | {"PORT": "0", "JADE_LEAK_CHECK": "1"} | variables
        self.process = subprocess.Popen([program, *arguments], env=environment, text=True, stderr=subprocess.PIPE)
        self.lines, self.changed, self.count = [], threading.Condition(), count
        self.reader = threading.Thread(target=self.gather, daemon=True)
        self.reader.start()

    def gather(self):
        for line in self.process.stderr:
            with self.changed:
                self.lines.append(line.rstrip("\n"))
                self.changed.notify_all()

    def matching(self, pattern):
        return [line for line in self.lines if re.search(pattern, line)]

    def await_log(self, pattern, count=1):
        with self.changed:
            found = self.changed.wait_for(lambda: len(self.matching(pattern)) >= count, PATIENCE)
        assert found, f"no {pattern!r} in the log:\n" + "\n".join(self.lines[-20:])
        return self.matching(pattern)

    def connect(self, index=0):
        return Client(self.ports[index])

    def ask(self, target, method="GET", headers="", body=b""):
        with self.connect() as client:
            client.send(request(target, method, headers, body))
            return client.response(method)

    def wait(self):
        status = self.process.wait(PATIENCE)
        self.reader.join()
        assert status == 0 and not self.matching("^leak: "), f"exit status {status}:\n" + "\n".join(self.lines[-20:])

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        try:
            self.ports = [int(line.rsplit(":", 1)[1]) for line in self.await_log('"listening"', self.count)]
        except AssertionError:
            self.kill()
            raise
        return self

    def __exit__(self, failure, *_):
        try:
            if failure is None and self.process.returncode is None:
                self.process.terminate()
                self.wait()
        finally:
            self.kill()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    try:
        socket.create_connection(("127.0.0.1", port)).close()
    except ConnectionError:
        return False
    return True


def refuses_to_start(program, words, **variables):
    """It ends with the status 1 and one line, which has the words."""
    done = subprocess.run([program], env=os.environ | {"PORT": "0"} | variables, capture_output=True, text=True,
                          timeout=PATIENCE)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and words in done.stderr, done
    return done.stderr


def request(target, method="GET", headers="", body=b""):
    length = f"Content-Length: {len(body)}\r\n" if body else ""
    return f"{method} {target} HTTP/1.1\r\nHost: test\r\n{headers}{length}\r\n".encode() + body


@dataclass
class Response:
    status: int
    headers: dict
    body: bytes = b""

    @property
    def brief(self):
        return self.status, self.body.decode()


class Client:
    def __init__(self, port, wrap=lambda plain: plain):
        self.socket = wrap(socket.create_connection(("127.0.0.1", port), PATIENCE))
        self.input = self.socket.makefile("rb")

    def send(self, data):
        self.socket.sendall(data.encode("latin-1") if isinstance(data, str) else data)

    def head(self):
        line = self.input.readline()
        assert re.fullmatch(rb"HTTP/1\.1 \d{3} .*\r\n", line), line
        headers = {}
        while (field := self.input.readline()) != b"\r\n":
            name, value = field.decode().split(":", 1)
            assert name.lower() not in headers, field
            headers[name.lower()] = value.strip()
        return Response(int(line.split()[1]), headers)

    def chunk(self):
        data = self.input.read(int(self.input.readline(), 16))
        assert self.input.read(2) == b"\r\n"
        return data

    def response(self, method="GET"):
        response = self.head()
        if method == "HEAD" or response.status in (100, 204, 304):
            return response
        if "transfer-encoding" in response.headers:
            response.body = b"".join(iter(self.chunk, b""))
        else:
            response.body = self.input.read(int(response.headers.get("content-length", -1)))
        return response

    def is_closed(self):
        return self.input.read() == b""

    def close(self):
        self.input.close()
        self.socket.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


def same(found, wanted):
    assert found == wanted, f"got {found!r:.500}, not {wanted!r:.500}"


def run_all(program, checks):
    """Gives each function whose name starts with `check_` a server of its own."""
    for name, check in checks.items():
        if name.startswith("check_"):
            with Server(program) as server:
                check(server)
