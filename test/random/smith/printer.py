"""Writes a program as JDL, with only the declarations that its entry reaches."""

import math
import re
from collections.abc import Callable, Iterable, Iterator

from . import tree
from .tree import Binding, Function, Node, Pattern, Variable
from .types import (ANY_ERROR, ATOMIC, CHANNEL, F64, I64, MUTEX, OPTION, RESULT, ROOT_SERVICES, SEQUENCES, U8, UNIT,
                    Declaration, Hook, Kind, Method, Provide, Row, Type, Variant, list_of, named)
from .values import LARGEST_VALUE, Value, labelled, shown_variant

# Optimising the code that shows values would take most of the time of a release build.
COLD = "<{ cold: true }>"


def braced(lines: Iterable[str]) -> str:
    text = "\n".join(lines)
    if "\n" not in text and len(text) < 70:
        return f"{{ {text} }}" if text else "{}"
    return "{\n    " + text.replace("\n", "\n    ") + "\n}"


def scalar(value: Value, of: Type) -> str:
    if of.kind is Kind.FLOAT:
        if math.isfinite(value):
            return repr(float(value))
        return f"{of.name}.Nan" if math.isnan(value) else f"{'-' if value < 0 else ''}{of.name}.Infinity"
    if of.kind is Kind.CHAR:
        return f"'{value}'"
    return f'"{value}"' if isinstance(value, str) else str(value).lower()


def byte_string(values: Iterable[int]) -> str:
    return 'b"' + "".join(chr(byte) if bytes([byte]).isalnum() else f"\\x{byte:02x}" for byte in values) + '"'


def field_name(whole: Type, index: int) -> str:
    return "value" if whole.declaration.is_newtype else str(index) if whole.kind is Kind.TUPLE else f"f{index}"


class Printer:
    """Where `is_expected` is false, nothing around an expression gives its type, so it must say that itself."""

    def __init__(self, program: tree.Program) -> None:
        self.names: dict[Variable | tree.Label, str] = {}
        self.reached: list[Function | Type] = [program.entry]
        # The functions that were written, methods too.
        self.functions: list[Function] = []
        self.spells_all_types = False
        # The list grows while it is being written.
        items = [self.function(item) if isinstance(item, Function) else self.declaration(item) for item in self.reached]
        self.text = "".join(item + "\n" for item in reversed(items))

    def reach(self, item: Function | Type) -> str:
        if item not in self.reached:
            self.reached.append(item)
        return item.name

    def name(self, variable: Variable | tree.Label) -> str:
        return self.names.setdefault(variable, f"_{len(self.names)}")

    # Types and declarations.

    def row(self, row: Row) -> str:
        return "{" + ", ".join(map(self.type, row)) + "}" if row else ""

    def type(self, t: Type) -> str:
        arguments = [self.type(argument) for argument in t.arguments]
        match t.kind:
            case Kind.TUPLE:
                return f"({', '.join(arguments)})"
            case Kind.RECORD:
                return labelled(arguments)
            case Kind.LIST:
                return f"[{arguments[0]}]"
            case Kind.ARRAY:
                return f"[{arguments[0]}; {t.length}]"
            case Kind.POOL if t.declaration is MUTEX:
                return f"Mutex[{self.type(list_of(t.result))}]"
            case Kind.FUNCTION:
                result = f"({arguments[-1]})" if t.result.kind is Kind.FUNCTION else arguments[-1]
                return f"({', '.join(arguments[:-1])}) ->{self.row(t.row)} {result}"
            case Kind.INOUT:
                return f"inout {arguments[0]}"
            case Kind.DYN:
                return f"dyn {t.name if t is ANY_ERROR else self.reach(t)}"
            case Kind.STRUCT | Kind.ENUM | Kind.SERVICE:
                if t.declaration not in (OPTION, RESULT) and t not in ROOT_SERVICES:
                    self.reach(named(t.kind, t.declaration, *t.declaration.parameters))
        return (t.name or t.kind.name.title()) + (f"[{', '.join(arguments)}]" if arguments else "")

    def declaration(self, t: Type) -> str:
        if t.kind in (Kind.STRUCT, Kind.ENUM):
            return self.data(t)
        methods = t.declaration.methods
        head = f"service {t.name}" if t.kind is Kind.SERVICE else f"protocol {t.name}"
        if any(method.default for method in methods):
            head += ": Display"
        lines = [f"{head} " + braced(self.requirement(method, t.kind is Kind.DYN) for method in methods)]
        lines += [line for provide in t.declaration.provides.values() for line in self.provide(t, provide)]
        return "\n".join(lines)

    def provide(self, interface: Type, provide: Provide) -> Iterator[str]:
        def listed(functions: dict[Method, Function]) -> list[str]:
            return [self.function(functions[method], is_method=True) for method in interface.declaration.methods
                    if method in functions]

        yield f"provide {interface.name} for {self.type(provide.subject)} {braced(listed(provide.functions))}"
        if namesakes := listed(provide.namesakes):
            yield f"provide {self.type(provide.subject)} {braced(namesakes)}"

    def requirement(self, method: Method, has_self: bool) -> str:
        if method.default:
            return self.function(method.default, is_method=True)
        receiver = [f"{method.passing.name.lower()} self" if method.passing else "self"] if has_self else []
        return f"def {method.name}" + self.signature(method.type, tree.parameters_for(method.type), receiver)

    def layout(self, t: Type) -> str:
        declaration, first = t.declaration, t.declaration.variants[0]
        parameters = ["phantom " * (parameter is declaration.phantom) + parameter.name for parameter in t.arguments]
        name = t.name + (f"[{', '.join(parameters)}]" if parameters else "")
        if declaration.is_newtype:
            return f"newtype {name} = {self.type(first.fields[0])}"
        if t.kind is Kind.ENUM:
            return f"type {name} : enum =" + "".join(f" | {self.variant(variant, map(self.type, variant.fields))}"
                                                     for variant in declaration.variants)
        fields = [f"{'' if index in first.fixed_fields else 'var '}f{index}: {self.type(part)}"
                  for index, part in enumerate(first.fields)] + ["var isClosed: bool = false"] * declaration.is_quiet
        return f"type {name} : struct {{ {', '.join(fields)} }}"

    def data(self, t: Type) -> str:
        declaration, name = t.declaration, self.type(t)
        derived = ["Display"] * declaration.derives_display + ["Equatable", "Hashable"] * declaration.derives_hash
        policies = {"Own(Shared)": declaration.is_shared, "Memory(Heap)": declaration.is_on_heap,
                    "Drop(close)": declaration.has_drop, f"Derive([{', '.join(derived)}])": bool(derived)}
        lines = [self.layout(t) + "".join(f" :> {policy}" for policy, has in policies.items() if has), *self.hooks(t)]
        if not declaration.derives_display and any(variant.fields for variant in declaration.variants):
            bounds = ", ".join(part.name + ": Display" * (part is not declaration.phantom) for part in t.arguments)
            show = f"def show(self) -> str {braced([self.show(t)])} {COLD}"
            lines.append(f"provide{f'[{bounds}]' if bounds else ''} Display for {name} {braced([show])}")
        lines += [f"provide Error for {name} {{}}"] * declaration.is_error
        return "\n".join(lines)

    def hooks(self, t: Type) -> Iterator[str]:
        declaration = t.declaration

        def provided(head: str, hook: Hook, signature: str, before: list[str] = [], after: list[str] = []) -> str:
            body = []
            if function := declaration.hooks.get(hook):
                self.functions.append(function)
                self.names.update(zip(function.parameters, ("self", "other")))
                body = self.statements(function.parts[0])
            return f"provide {head}{t.name} " + braced([f"def {hook.value}{signature} {braced(before + body + after)}"])

        if declaration.has_drop:
            first = "noteClosed(&self.isClosed)" if declaration.is_quiet else "closed(self)"
            yield provided("", Hook.CLOSE, "(inout self)", before=[first])
        if declaration.has_exit:
            yield provided("Scopeable for ", Hook.EXIT, "(inout self)")
        if declaration.has_equals:
            yield provided("Equatable for ", Hook.EQUALS, "(self, other: Self) -> bool", after=["self.f0 == other.f0"])
            yield provided("Hashable for ", Hook.HASH, "(self, inout state: Hasher)", after=["state.combine(self.f0)"])

    def show(self, t: Type) -> str:
        def text(variant: Variant, name: Callable[[int], str]) -> str:
            fields = [f"${{{name(index)}}}" if variant.is_shown(index) else "_" for index in range(len(variant.fields))]
            return f'"{shown_variant(variant, fields)}"'

        declaration: Declaration = t.declaration
        if t.kind is Kind.STRUCT:
            return text(declaration.variants[0], lambda index: f"self.{field_name(t, index)}")
        return "match self " + braced(
            f"{self.variant(variant, map('_{}'.format, range(len(variant.fields))))} => {text(variant, '_{}'.format)}"
            for variant in declaration.variants)

    def variant(self, variant: Variant, fields: Iterable[str]) -> str:
        return f"{variant.name}({', '.join(fields)})" if variant.fields else variant.name

    def parameter(self, variable: Variable) -> str:
        mode = {Binding.INOUT: "inout ", Binding.VAL: "own "}.get(variable.binding, "")
        return mode + self.name(variable) + ("" if self.name(variable) == "self" else f": {self.type(variable.type)}")

    def signature(self, t: Type, parameters: list[Variable], before: Iterable[str] = ()) -> str:
        return f"({', '.join([*before, *map(self.parameter, parameters)])}) ->{self.row(t.row)} {self.type(t.result)}"

    def function(self, function: Function, is_method: bool = False) -> str:
        self.functions.append(function)
        if is_method:
            self.names[function.parameters[0]] = "self"
        if function.is_constant:
            return f"val {function.name}: {self.type(function.type.result)} = {self.expression(function.parts[0])}"
        generics = ["row R"] if any(entry.kind is Kind.ROW for entry in function.type.row) else []
        if function.type_parameter and not is_method:
            bound = function.type_parameter.declaration.bound
            generics.insert(0, "T: Display" + (f" + {self.reach(bound)}" if bound else ""))
        head = function.name + (f"[{', '.join(generics)}]" if generics else "")
        body = self.block(function.parts[0]) + f" {COLD}" * function.is_cold
        return f"def {head}{self.signature(function.type, function.parameters)} {body}"

    # Statements and expressions.

    def pattern(self, pattern: Pattern) -> str:
        if pattern.ranges:
            return " | ".join("..=".join(scalar(end, pattern.type) for end in dict.fromkeys(ends))
                              for ends in pattern.ranges)
        if pattern.constant:
            return self.reach(pattern.constant)
        if pattern.parts is None:
            return self.name(pattern.variable) if pattern.variable else "_"
        parts = list(map(self.pattern, pattern.parts))
        if pattern.type.kind in SEQUENCES:
            if pattern.rest is not None:
                parts[pattern.rest] = ".." + ("" if parts[pattern.rest] == "_" else parts[pattern.rest])
            is_bytes = pattern.type is list_of(U8) and parts and all(map(str.isdigit, parts))
            return byte_string(map(int, parts)) if is_bytes else f"[{', '.join(parts)}]"
        return shown_variant(pattern.variant, parts) if pattern.variant else f"({', '.join(parts)})"

    def statements(self, node: Node, is_expected: bool = True) -> list[str]:
        parts = node.parts if isinstance(node, tree.Block) else [node]
        # A literal is no statement, not even `()`.
        return [self.statement(part, is_expected or part is not parts[-1]) for part in parts
                if not (isinstance(part, tree.Build) and part.type is UNIT)]

    def block(self, node: Node, is_expected: bool = True) -> str:
        return braced(self.statements(node, is_expected))

    def head(self, node: Node) -> str:
        if isinstance(node, tree.Conditions):
            return " && ".join(map(self.head, node.parts))
        if isinstance(node, tree.Test):
            return f"val {self.pattern(node.pattern)} = {self.head(node.parts[0])}"
        text = self.subject(node)
        if isinstance(node, tree.Inout):
            return f"&{text}"
        return f"({text})" if "{" in text or "=>" in text else text

    def label(self, loop: tree.Loop) -> str:
        is_used = any(isinstance(part, tree.Jump) and part.label is loop.label for part in loop.walk())
        return f"loop{self.name(loop.label)}: " if is_used else ""

    def subject(self, node: Node) -> str:
        return self.expression(node, is_expected=False)

    def statement(self, node: Node, is_expected: bool = True) -> str:
        """Also any expression that needs no parentheses where it stands."""
        parts = node.parts

        def block(body: Node) -> str:
            return self.block(body, is_expected)

        match node:
            case tree.Let(pattern=Pattern(variable=Variable() as variable)):
                keyword = "var" if variable.binding is Binding.VAR else "val"
                return f"{keyword} {self.name(variable)}: {self.type(variable.type)} = {self.expression(parts[0])}"
            case tree.Let():
                otherwise = "".join(f" else {self.block(part)}" for part in parts[1:])
                return f"val {self.pattern(node.pattern)} = {self.subject(parts[0])}{otherwise}"
            case tree.Assign(operation=None):
                return f"{self.subject(parts[0])} = {self.expression(parts[1])}"
            case tree.Assign(operation=operation) if operation:
                return f"{self.subject(parts[0])} {operation.symbol}= {self.spelled_out(parts[1])}"
            case tree.Define():
                return "\n".join(
                    f"def {self.name(variable)}{self.signature(code.type, code.parameters)} {self.block(code.parts[0])}"
                    for variable, code in zip(node.variables, parts) if isinstance(code, tree.Lambda))
            case tree.Defer():
                return f"defer {self.block(parts[0])}"
            case tree.Block():
                return block(node)
            case tree.If():
                return f"if {self.head(parts[0])} " + " else ".join(map(block, parts[1:]))
            case tree.Match(parts=[subject, tree.Arm() as arm, other], is_if_val=True):
                test = f"{self.pattern(arm.pattern)} = {self.head(subject)}"
                return f"if val {test} {block(arm.parts[0])} else {block(other.parts[0])}"
            case tree.Match():
                return f"match {self.head(parts[0])} {braced(self.statement(arm, is_expected) for arm in parts[1:])}"
            case tree.Arm():
                guard = "".join(f" if {self.head(part)}" for part in parts[1:])
                return f"{self.pattern(node.pattern)}{guard} => {block(parts[0])}"
            case tree.While():
                return f"{self.label(node)}while {self.head(parts[0])} {self.block(parts[1])}"
            case tree.For():
                items = ("..=" if node.includes_end else "..").join(map(self.head, parts[:-1]))
                return f"{self.label(node)}for {self.pattern(node.pattern)} in {items} {self.block(parts[-1])}"
            case tree.Jump(exit=tree.Exit.THROW):
                return f"throw {self.spelled_out(parts[0])}"
            case tree.Jump(label=tree.Label() as label):
                return f"{node.exit.value} loop{self.name(label)}"
            case tree.Jump():
                return " ".join([node.exit.value, *map(self.expression, parts)])
            case tree.Try():
                return f"try {block(parts[0])}" + "".join(
                    f" catch {self.pattern(arm.pattern)}: {self.type(arm.pattern.type)} {block(arm.parts[0])}"
                    for arm in parts[1:] if isinstance(arm, tree.Arm))
            case tree.With():
                return f"with {self.type(node.service)} = {self.head(parts[0])} {block(parts[1])}"
            case tree.Scoped():
                return f"with {self.name(node.variable)} = {self.head(parts[0])} {block(parts[1])}"
            case tree.MetaFor(rounds=int() as rounds):
                return f"meta for {self.name(node.counter)} in 0..{rounds} {self.block(parts[0])}"
            case tree.MetaFor(rounds=Type() as subject_type):
                return f"meta for _ in db.fields[{self.type(subject_type)}]() {self.block(parts[0])}"
            case tree.MetaIf():
                test = " == ".join(f"db.type[{self.type(t)}]()" for t in node.types)
                return f"meta if ({test}) " + " else ".join(map(self.block, parts))
            case tree.Arena():
                role = "Default" if len(parts[0].parts) % 2 else "Scratch"
                return f"with Storage.arena[{role}] {block(parts[0])}"
        return self.expression(node, is_expected)

    def spelled_out(self, node: Node) -> str:
        """For an operand that could take the type of another, which is not its own."""
        before, self.spells_all_types = self.spells_all_types, True
        text = self.subject(node)
        self.spells_all_types = before
        return text

    def arguments(self, nodes: list[Node]) -> str:
        return "(" + ", ".join("&" * isinstance(node, tree.Inout) + self.expression(node) for node in nodes) + ")"

    def lambda_(self, node: tree.Lambda, is_expected: bool = True) -> str:
        return f"({', '.join(map(self.parameter, node.parameters))}) => {self.block(node.parts[0], is_expected)}"

    def callback(self, node: tree.Lambda) -> str:
        """The library gives a callback the types of its parameters, so a parameter can be a pattern."""
        parameters, body = list(map(self.parameter, node.parameters)), node.parts[0]
        match body:
            case tree.Block(parts=[tree.Unpack(parts=[tree.Read(variable=whole)]) as unpack, *others]):
                parameters[node.parameters.index(whole)] = self.pattern(unpack.pattern)
                body = tree.Block(body.type, others)
        return f"({', '.join(parameters)}) => {self.block(body, is_expected=False)}"

    def expression(self, node: Node, is_expected: bool = True) -> str:
        parts = node.parts
        needs_type = isinstance(node, (tree.Build, tree.Lambda, tree.ToDyn)) and node.type.kind is not Kind.WEAK
        if needs_type and not is_expected and not node.type.is_showable:
            return f"({{ val typed: {self.type(node.type)} = {self.expression(node)}; typed }})"
        match node:
            case tree.Literal():
                text = scalar(node.value, node.type)
                is_default = node.type in (I64, F64) and not self.spells_all_types
                if is_expected or node.type.kind in (Kind.BOOL, Kind.CHAR, Kind.STR):
                    return text
                return f"({text} as {node.type.name})" if not is_default else f"({text})" if text[0] == "-" else text
            case tree.Read():
                return self.name(node.variable)
            case tree.Field():
                return f"{self.subject(parts[0])}.{field_name(parts[0].type, node.index)}"
            case tree.Index():
                return f"{self.subject(parts[0])}[{', default: '.join(map(self.expression, parts[1:]))}]"
            case tree.Inout() | tree.ToDyn():
                return self.subject(parts[0])
            case tree.Build():
                return self.build(node, is_expected)
            case tree.Update():
                fields = "".join(f"f{index}: {self.expression(part)}, " for index, part in zip(node.fields, parts))
                return f"{self.type(node.type)} {{ {fields}..{self.subject(parts[-1])} }}"
            case tree.Text():
                return '"' + "/".join(f"${{{self.subject(part)}}}" for part in parts) + '"'
            case tree.Apply():
                return self.apply(node)
            case tree.Logic():
                return f"({self.subject(parts[0])} {'&&' if node.is_and else '||'} {self.subject(parts[1])})"
            case tree.Print():
                return f"{'say' if node.has_console else 'mutter'}({self.subject(parts[0])})"
            case tree.Drop():
                return f"drop({self.subject(parts[0])})"
            case tree.Lambda():
                return f"({self.lambda_(node)})"
            case tree.Name():
                return self.reach(node.function)
            case tree.Call():
                generics = f"[{self.type(node.type_argument)}]" if node.type_argument else ""
                return self.reach(node.function) + generics + self.arguments(parts)
            case tree.CallValue():
                return self.subject(parts[0]) + self.arguments(parts[1:])
            case tree.CallMethod():
                self.reach(node.protocol)
                return f"{self.subject(parts[0])}.{node.method.name}{self.arguments(parts[1:])}"
            case tree.Perform():
                return f"{self.type(node.service)}.{node.method.name}{self.arguments(parts)}"
            case tree.Propagate():
                return f"{self.subject(parts[0])}?"
            case tree.Shield():
                return f"shielded({self.expression(parts[0])})"
            case tree.Start(parts=[tree.Lambda() as task]):
                work = self.lambda_(task, is_expected=False)
                return f"spawn(() => busily({work}))" if node.is_busy else f"spawn({work})"
            case tree.Spawn(parts=[tree.Lambda() as task]):
                started = f"spawn({self.lambda_(task, is_expected=False)})"
                return f"mutter({started}.outcome().isOk())" if node.may_fail else f"{started}.join()"
        return f"({self.statement(node, is_expected)})"

    def apply(self, node: tree.Apply) -> str:
        template = node.operation.template
        is_loose = re.search(r"\{0} (as|<<|>>) ", template)

        def operand(position: int, part: Node) -> str:
            if isinstance(part, tree.Lambda) and node.operation.parameters[position].kind is Kind.FUNCTION:
                return self.callback(part)
            if is_loose:
                return self.spelled_out(part)
            is_argument = not node.operation.symbol and ".fold" not in template and ".iter()" not in template
            return self.expression(part, position > 0 and (is_argument or isinstance(part, tree.Literal)))

        return template.format(*(operand(position, part) for position, part in enumerate(node.parts)))

    def build(self, node: tree.Build, is_expected: bool) -> str:
        t = node.type
        if t is UNIT:
            return "()"
        if t.kind is Kind.WEAK:
            return f"Weak.of({self.subject(node.parts[0])})"
        if t.kind is Kind.POOL:
            start = {ATOMIC: "0", MUTEX: "[]", CHANNEL: LARGEST_VALUE}[t.declaration]
            return f"{self.type(t)}.new({start})"
        has_name = t.kind not in (Kind.TUPLE, Kind.RECORD, Kind.LIST)
        parts = [self.expression(part, is_expected or has_name) for part in node.parts]
        if t.kind is Kind.TUPLE:
            return f"({', '.join(parts)})"
        if t.kind is Kind.RECORD:
            return f"({labelled(parts)})"
        if t.kind is Kind.ARRAY:
            return f"[{', '.join(parts)}]" if is_expected else f"exactly[{self.type(t)}]([{', '.join(parts)}])"
        if t is list_of(U8) and len(parts) % 2 and all(isinstance(part, tree.Literal) for part in node.parts):
            return byte_string(part.value for part in node.parts if isinstance(part, tree.Literal))
        if t.kind is Kind.LIST:
            return f"[{', '.join(parts)}]" if parts or is_expected else f"List[{self.type(t.arguments[0])}].new()"
        name = self.type(t)
        if not node.variant:
            return f"{t.kind.name.lower()}Of{name[name.index('['):]}([{', '.join(parts)}])"
        if t.kind is Kind.STRUCT:
            return name + shown_variant(node.variant, parts).removeprefix(t.name)
        return ("" if is_expected else f"{name}.") + self.variant(node.variant, parts)
