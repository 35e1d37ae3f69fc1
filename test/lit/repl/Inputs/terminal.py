"""Types at `jadec repl` through a pseudo-terminal. Each step waits for what the one before has to show."""

import os
import pty
import select

PATIENCE = 60
UP, LEFT, CTRL_C, CTRL_D = "\x1b[A", "\x1b[D", "\x03", "\x04"


class Repl:
    def __init__(self):
        self.process, self.terminal = pty.fork()
        if self.process == 0:
            os.execvpe("jadec", ["jadec", "repl"], {**os.environ, "TERM": "xterm", "LC_ALL": "C"})
        self.unread = b""
        self.expect("jdl> ")

    def expect(self, text):
        while text.encode() not in self.unread:
            assert select.select([self.terminal], [], [], PATIENCE)[0], f"no {text!r} in {self.unread!r}"
            self.unread += os.read(self.terminal, 4096)
        self.unread = self.unread.partition(text.encode())[2]

    def type(self, keys, *shown):
        os.write(self.terminal, keys.encode())
        for text in shown:
            self.expect(text)

    def enter(self, keys, *shown):
        self.type(keys + "\r", "\n", *shown, "jdl> ")

    def quit(self):
        self.type(CTRL_D, "\n")
        assert os.waitpid(self.process, 0)[1] == 0


repl = Repl()
repl.enter("var größe = 20")
repl.enter("größe 1" + LEFT + "+ ", "21 : i64")
repl.enter(UP + "0", "30 : i64")
repl.type("2 * grö\t", "ße")
repl.enter("", "40 : i64")

# Lines that are typed one by one, and lines that are pasted.
repl.type("type Light : enum =\r", "...> ")
repl.type("| Red\r", "...> ")
repl.type("| Green\r", "...> ")
repl.enter("")
repl.type("[Light.Green]\r\t.len()\r7 * 6\r", "1 : i64", "42 : i64", "jdl> ")

# Ctrl-C while typing, computing, waiting, reading, and compiling.
repl.type("größe = [\r", "...> ")
repl.type("0", "0")
repl.type(CTRL_C, "jdl> ")
for work in ["while true {}", "Clock.sleep(1000.seconds)", "readLine()"]:
    repl.type(f'größe += 1; print("un" + "derway"); {work}\r', "underway")
    repl.type(CTRL_C, "cancelled", "jdl> ")
repl.type("größe = meta { while 1 > 0 {}; 0 }\r", "\n")
repl.type(CTRL_C, "cancelled", "jdl> ")
repl.enter("größe", "23 : i64")

# A task goes on while the prompt waits.
repl.enter("import jdl::task::{spawn}")
repl.type('val _ = spawn(() => { Clock.sleep(50.millis); print("mean" + "while") })\r', "meanwhile")
repl.enter("111 * 3", "333 : i64")
repl.quit()

repl = Repl()
repl.enter(UP, "333 : i64")
repl.quit()
