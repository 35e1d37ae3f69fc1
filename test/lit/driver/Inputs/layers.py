"""Prints each include that crosses the layers of docs/architecture.md, and fails if there is one."""

import functools
import pathlib
import re
import sys

INTRINSICS = ["runtime-rt/intrinsics.def"]
FRONTEND = ["support/", "frontend/", "llvm/ADT/", "llvm/Support/", "fmt/", *INTRINSICS]
MIR = [*FRONTEND, "mir/", "runtime-rt/abi.h"]
CODEGEN = [*MIR, "runtime-rt/intrinsics.h"]
SYSTEM = [*FRONTEND, "tools/system/", "runtime-rt/address_space.h"]
PACKAGES = [*SYSTEM, "tools/packages/"]
DRIVER = [*PACKAGES, "mir/", "codegen/", "runtime-rt/", "llvm/", "tools/driver/"]
CONSOLE = [*DRIVER, "tools/console/"]

# What each folder may include of the project, LLVM and fmt.
ALLOWED = {
    "frontend": FRONTEND,
    "mir": MIR,
    # The interpreter is the host of a runtime, and not only its caller.
    "codegen/bytecode": [*CODEGEN, "codegen/bytecode/", "runtime-rt/scheduler/runtime.h", "runtime-rt/address_space.h"],
    "codegen/llvm": [*CODEGEN, "codegen/llvm/", "llvm/", "lld/"],
    "runtime-rt": ["support/", "runtime-rt/"],
    "support": ["support/"],
    "tools/system": SYSTEM,
    "tools/packages": PACKAGES,
    "tools/driver": DRIVER,
    "tools/console": CONSOLE,
    "tools/lsp": [*PACKAGES, "tools/driver/", "tools/lsp/"],
    **{f"tools/{tool}": [*CONSOLE, f"tools/{tool}/"] for tool in ("watch", "repl", "debugger", "doc")},
    "tools/jadec": [*CONSOLE, "tools/"],
}
LAYERED = re.compile(r"(\.\.|support|frontend|mir|codegen|runtime-rt|tools|test|llvm|lld|fmt)/")

WITHOUT_IO = ["frontend", "mir"]
IO = re.compile(r"(cstdio|stdio\.h|unistd\.h|fcntl\.h|iostream|fstream|filesystem|sys/.*"
                r"|llvm/Support/(FileSystem|MemoryBuffer|Process|Program)\.h)$")

# These are libraries, which leave all printing to their callers.
SILENT = ["frontend", "mir", "tools/system", "tools/packages", "tools/driver", "tools/lsp"]
PRINTING = re.compile(r"llvm::(outs|errs)\(\)")

# Other folders read syntax through the views of frontend/syntax/views.h. The runtime has children of another kind.
WITH_CHILDREN = ("frontend/syntax/", "runtime-rt/")
CHILDREN = re.compile(r"(\.|->)children\b")

# Of MIR and the back ends, only lowering and the machines that drive it may ask the CompilerDB. All else there works
# from the program, and may neither name that class nor reach its header through other headers.
AFTER_CHECKING = ("mir/", "codegen/")
DRIVES_LOWERING = ("mir/lower/", *(f"codegen/bytecode/{name}."
                                   for name in ("constants", "live_machine", "meta_machine", "value_reader")))
DATABASE = "frontend/db/compiler_db.h"


def includes(text):
    return re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', text, re.MULTILINE)


@functools.cache
def reaches_database(root, header):
    path = root / header
    return header == DATABASE or path.is_file() and any(
        reaches_database(root, other) for other in includes(path.read_text("utf-8")))


def uses_of_database(root, name, text):
    if not name.startswith(AFTER_CHECKING) or name.startswith(DRIVES_LOWERING):
        return
    if re.search(r"\bCompilerDB\b", re.sub(r"//.*", "", text)):
        yield f"{name}: only lowering asks the CompilerDB, so this file may not name it"
    for header in includes(text):
        if reaches_database(root, header):
            yield f"{name}: only lowering asks the CompilerDB, so this file may not include {header}"


def objection(folder, header):
    if folder in WITHOUT_IO and IO.match(header):
        return "does no I/O, so it may not include"
    if LAYERED.match(header) and not header.startswith(tuple(ALLOWED[folder])):
        return "may not include"
    return None


def faults(root):
    for folder in ALLOWED:
        for path in sorted((root / folder).rglob("*")):
            if path.suffix not in (".h", ".cpp"):
                continue
            text = path.read_text("utf-8")
            if folder in SILENT and PRINTING.search(text):
                yield f"{path.relative_to(root)}: {folder} may not print"
            if CHILDREN.search(text) and not str(path.relative_to(root)).startswith(WITH_CHILDREN):
                yield f"{path.relative_to(root)}: {folder} may not read a node's children by position"
            yield from uses_of_database(root, str(path.relative_to(root)), text)
            for header in includes(text):
                if why := objection(folder, header):
                    yield f"{path.relative_to(root)}: {folder} {why} {header}"


found = list(faults(pathlib.Path(sys.argv[1])))
print(*found, sep="\n")
sys.exit(1 if found else 0)
