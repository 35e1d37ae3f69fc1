"""A bare JSON-RPC connection to `jadec lsp`, for what no well-behaved client would send."""

import json
import subprocess


def frame(message):
    body = message if isinstance(message, bytes) else json.dumps({"jsonrpc": "2.0", **message}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


class Server:
    def __init__(self):
        self.process = subprocess.Popen(["jadec", "lsp", "--stdio"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.notifications = []
        self.last_id = 0

    def send(self, *messages):
        self.process.stdin.write(b"".join(map(frame, messages)))
        self.process.stdin.flush()

    def receive(self):
        length = int(self.process.stdout.readline().split(b":")[1])
        self.process.stdout.readline()
        return json.loads(self.process.stdout.read(length))

    def reply(self):
        while "id" not in (message := self.receive()):
            self.notifications.append(message)
        return message

    def notification(self, method):
        while (message := self.receive()).get("method") != method:
            self.notifications.append(message)
        return message["params"]

    def notify(self, method, **params):
        self.send({"method": method, "params": params})

    def call(self, method, **params):
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        return self.reply()

    def open(self, uri, text):
        self.notify("textDocument/didOpen", textDocument={"uri": uri, "languageId": "jdl", "version": 1, "text": text})

    def ask(self, method, uri, line, character, **params):
        return self.call("textDocument/" + method, textDocument={"uri": uri},
                         position={"line": line, "character": character}, **params)
