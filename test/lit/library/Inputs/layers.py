"""Checks a standard library against its layers.txt and the rules of Ring 1, and fails with a line for each fault.

It reads the source as text, so it also judges generic code that no program specialises."""

import pathlib
import re
import sys

library = pathlib.Path(sys.argv[1])


TOKEN = re.compile(r'''//[^\n]*|'(?:\\.[^']*|[^'\\])'|""".*?"""|[^"'/{}]+|.''', re.DOTALL)
REST_OF_STRING = re.compile(r'(?:\\.|.)*?("|\$\{)', re.DOTALL)


def without_text(source):
    """The source without its comments and the text of its literals. Code in `${...}` is kept."""
    code, position = [], 0
    # For each `${` that is open, how many braces its code has opened.
    open_braces = []
    while position < len(source):
        token = TOKEN.match(source, position)[0]
        position += len(token)
        if token == "}" and open_braces and open_braces[-1] == 0:
            open_braces.pop()
            token = '"'
        elif token in ("{", "}") and open_braces:
            open_braces[-1] += 1 if token == "{" else -1
        if token == '"':
            rest = REST_OF_STRING.match(source, position)
            position = rest.end()
            if rest[1] == "${":
                open_braces.append(0)
        code.append("" if token.startswith("//") else " 0 " if token[0] in "\"'" else token)
    return "".join(code)


MODULES = {"::".join(path.relative_to(library).with_suffix("").parts): without_text(path.read_text("utf-8"))
           for path in sorted(library.rglob("*.jdl"))}


def imports_of(module):
    """Each import: whether it is `pub`, the module, and the names that it binds."""
    for public, path, names in re.findall(r"^(pub )?import (\w+(?:::\w+)+)(?:::\{([^}]*)\})?", MODULES[module], re.M):
        yield bool(public), path, [name.split()[-1] for name in names.split(",") if name.strip()]


PRELUDE = {name: path for public, path, names in imports_of("jdl::prelude") if public for name in names}


def prelude_names_in(module):
    """The names that the module takes from the prelude, which needs no import."""
    code = MODULES[module]
    own = {name for _, _, names in imports_of(module) for name in names}
    own.update(re.findall(r"(?:^(?:pub )?(?:def|typefn|type|protocol|service|row)|\bva[lr]|\|) (\w+)", code, re.M))
    types = re.findall(r"(?<![\w.:])[A-Z]\w*", code)
    calls = re.findall(r"(?<![\w.:])(?<!def )([a-z]\w*)[(\[]", code)
    return sorted(set(types + calls) & PRELUDE.keys() - own)


def uses_of(module):
    """Each module that this one depends on, with the words for how it does."""
    for _, path, _ in imports_of(module):
        yield path, f"imports {path}"
    for name in prelude_names_in(module):
        yield PRELUDE[name], f"uses the prelude's `{name}` from {PRELUDE[name]}"


def read_table():
    """The names of the layers, lowest first, and each entry with the position of its layer."""
    layers, entries = [], []
    for line in (library / "layers.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            layers.append(line.strip("[]"))
        elif line and not line.startswith("#"):
            entries.append((line, len(layers) - 1))
    return layers, entries


def covers(entry, module):
    return module.startswith(entry[:-1]) if entry.endswith("::*") else module == entry


def layer_faults():
    layers, entries = read_table()
    for entry, _ in entries:
        if not any(covers(entry, module) for module in MODULES):
            yield f"layers.txt: {entry} is no module"
    layer_of = {}
    for module in MODULES:
        found = [layer for entry, layer in entries if covers(entry, module)]
        if len(found) == 1:
            layer_of[module] = found[0]
        else:
            yield f"{module} has {'several entries' if found else 'no layer'} in layers.txt"
    for module, layer in layer_of.items():
        for used, how in dict(uses_of(module)).items():
            if layer_of.get(used, layer) > layer:
                yield f"{module} ({layers[layer]}) {how} ({layers[layer_of[used]]})"


def type_parameters_in(code):
    for start in re.finditer(r"\b(?:(?:def|typefn|type|protocol) \w+|provide)\[", code):
        depth, outermost = 1, ""
        for character in code[start.end():]:
            depth += (character == "[") - (character == "]")
            if depth == 0:
                break
            outermost += character if depth == 1 else ""
        yield from re.findall(r"(?:^|,)\s*(?:phantom |reified )?([A-Z]\w*)", outermost)


def reflects(code):
    """Whether it reaches a field by its descriptor, builds a type parameter, or calls a static member of one."""
    # A result type stands before the brace of a function's body, and is no construction.
    code = re.sub(r"(->\s*(Meta)?(\{[^{}]*\})?|\bfor|^provide\[.*\])\s*\w+ \{", "", code, flags=re.M)
    return ".[" in code or any(re.search(rf"(?<![\w.]){name}(\.\w| \{{)", code) for name in type_parameters_in(code))


def declares_c(module):
    return re.search(r"\bextern def\b", MODULES.get(module, "")) is not None


def exclusive_privileges_of(module):
    """What only Ring 1 may do."""
    if "intrinsic::" in MODULES[module]:
        yield "calls an intrinsic"
    if declares_c(module):
        yield "declares an `extern def`"
    for _, path, _ in imports_of(module):
        if path == "jade::keys" or "trustedFfi" in MODULES[module] and path == "jade::ffi":
            yield "holds a key"
        elif declares_c(path):
            yield "imports C functions"


# The compiler reads the rules of the rings and the limits of meta code from these two, before any JDL can run.
READ_BY_COMPILER = {"jade::rings", "jade::meta"}


def ring_faults():
    for module, code in MODULES.items():
        privileges = sorted(set(exclusive_privileges_of(module)))
        if not module.startswith("jade::"):
            yield from (f"{module} {privilege}, so it belongs in jade/" for privilege in privileges)
        elif not privileges and not reflects(code) and module not in READ_BY_COMPILER:
            yield f"{module} needs no privilege, so it belongs in jdl/internal/"


faults = [*layer_faults(), *ring_faults()]
sys.exit("\n".join(faults) or 0)
