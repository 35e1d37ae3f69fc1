"""Runs of statements that chance alone would seldom put together, and in which compilers go wrong."""

from .. import tree
from ..operations import operations_on
from ..tree import Binding, Node, Variable
from ..types import BOOL, FLOATS, INTEGERS, TASKS, UNIT, Kind, Type, function_type, list_of
from ..values import Value, single
from . import control, cycles, declarations, expressions, generics, meddling, patterns, places, statements, tasks
from .features import Feature
from .scope import Scope


def limit(scope: Scope, of: Type, result: Type) -> Value:
    """A number at which an operation with that result may just pass, or just fail."""
    bounds = [bound for t in (of, result, result) if t.kind is Kind.INTEGER for bound in (t.lowest, t.highest)]
    near = scope.choice([*bounds, 0, 0, result.bits]) + scope.between(-1, 1)
    if of.kind is Kind.INTEGER:
        return min(max(near, of.lowest), of.highest)
    real = near + scope.choice([0, 0.5, -0.5]) if scope.chance(0.7) else expressions.scalar(scope, of)
    return single(real) if of.bits == 32 else float(real)


def edge(scope: Scope, depth: int) -> list[Node] | None:
    """One operation at the limits of its types. In a task of its own, it may trap without ending the program."""
    if scope.is_silent:
        return None
    operations = [found for found in operations_on(scope.choice(INTEGERS + FLOATS)) if found.result not in (BOOL, UNIT)]
    checked = [found for found in operations if found.tamed or " as " in found.template]
    operation = scope.choice(checked if scope.chance(0.6) else operations)
    operands = [patterns.binding(t) for t in operation.parameters]
    applied = tree.Apply(operation.result, [tree.read(operand.variables()[0]) for operand in operands], operation)
    made = statements.shown(scope, applied)
    if TASKS in scope.row:
        task = tree.Lambda(function_type((), UNIT), [tree.Print(UNIT, [applied], has_console=False)], [])
        made = [tree.Spawn(UNIT, [task], may_fail=True)]
    for operand in operands:
        values: list[Node] = [tree.Literal(operand.type, [], limit(scope, operand.type, operation.result))
                              for _ in range(8 // len(operands))]
        made = [tree.For(UNIT, [tree.Build(list_of(operand.type), values), tree.Block(UNIT, made)], operand)]
    return made


def show_part(scope: Scope, variable: Variable, path: places.Path) -> list[Node]:
    """Passes are bolder with a value of which only a number is read, since no call gets it."""
    if variable not in scope.visible() or path.type.is_move_only or scope.chance(0.3):
        return statements.show_variable(scope, variable)
    part = places.written(scope, places.Spot(variable, path), 0)
    if lengths := [found for found in operations_on(part.type) if found.template == "{0}.len()"]:
        part = tree.Apply(lengths[0].result, [part], lengths[0])
    return statements.bound(scope, part, Binding.VAL) + statements.show_variable(scope, scope.variables[-1])


def copy_and_change(scope: Scope, depth: int) -> list[Node] | None:
    """Copies a value, changes the original or the copy, and then looks at the other."""
    changes_original = scope.chance(0.6)
    source = places.find(scope, lambda t: len(t.held) > 1 and places.ordinary(t), to_change=changes_original)
    if not source or source.variable.type.is_move_only or source.path.type.is_move_only:
        return None
    path = scope.choice([path for path in places.paths_in(source.path.type) if path.is_open][-4:])
    in_original = places.Path(path.type, source.path.steps + path.steps, True, source.path.objects + path.objects)
    # A literal is never changed in place. After a first change, the original is the only holder of its parts.
    made = (changes_original and statements.change_of(scope, places.Spot(source.variable, in_original), -1)) or []
    made += statements.bound(scope, places.written(scope, source, 0), Binding.VAL if changes_original else Binding.VAR)
    copy = scope.variables[-1]
    changed, other = [places.Spot(source.variable, in_original), places.Spot(copy, path)][::2 * changes_original - 1]
    made += statements.change_of(scope, changed, 0) or []
    made += show_part(scope, other.variable, other.path)
    if scope.chance(0.6):
        scope.variables.remove(copy)
    return made


def hand_over(scope: Scope, depth: int) -> list[Node] | None:
    """Moves a value, often on only one path."""
    if not (candidates := [t for t in scope.world.types if t.is_move_only]):
        return None
    t = scope.choice(candidates)
    made = statements.bound(scope, expressions.constructed(scope, t, 0))
    made += statements.add(scope, statements.statement, 0)
    test, inner = control.condition(scope, 1), scope.inner()
    if not (moved := expressions.variable(inner, t, 0)):
        return made
    holder = tree.Build(list_of(t), [moved]) if scope.chance(0.3) else moved
    moving: list[Node] = [tree.Drop(UNIT, [moved])]
    if scope.chance(0.7):
        moving = statements.bound(inner, holder) + statements.add(inner, statements.call, 1)
    return made + [tree.If(UNIT, [test, tree.Block(UNIT, moving)])]


def use_protocol(scope: Scope, depth: int) -> list[Node] | None:
    if not scope.world.protocols:
        return None
    protocol = scope.choice(scope.world.protocols)
    subjects = [provide.subject for provide in protocol.declaration.provides.values()]
    t = protocol if protocol in scope.world.types and scope.chance(0.6) else scope.choice(subjects)
    made = statements.bound(scope, expressions.expression(scope, t, 0), Binding.VAR)
    made += statements.add(scope, copy_and_change, 0) if scope.chance(0.3) else []
    return made + (statements.call_method(scope, depth) or [])


def use_service(scope: Scope, depth: int) -> list[Node] | None:
    def again(inner: Scope, _: int) -> list[Node] | None:
        made = control.handled(inner, UNIT, 1, statements.perform)
        return [made] if made else None

    further: list[statements.Maker] = [again, statements.perform, statements.call]
    made = control.handled(scope, UNIT, 2, statements.perform, scope.choice(further))
    return [made] if made else None


def use_callback(scope: Scope, depth: int) -> list[Node] | None:
    """Often inside a `with` or `try`, which must not intercept what the row variable holds."""
    around = scope.choice([control.attempt, control.handled])(scope, UNIT, 1, statements.call_closure)
    return [around] if around else statements.call_closure(scope, depth)


def local_closure(scope: Scope, depth: int) -> list[Node]:
    signature = declarations.signature(scope, scope.some_of(scope.named_row(), 0.7))
    made = statements.bound(scope, expressions.constructed(scope, signature, 2))
    return made + (statements.change(scope, 0) or []) + (statements.call_closure(scope, depth) or [])


def scene(scope: Scope, depth: int) -> list[Node] | None:
    return scope.attempt([
        (4 + 4 * scope.has(Feature.MEDDLING), meddling.in_focus), (1.5, hand_over), (1.5, use_protocol),
        (1.5, use_service), (1 * scope.has(Feature.CLOSURES), local_closure), (2, cycles.cycle), (3, tasks.at_once),
        (scope.has(Feature.GENERICS) * (0.5 + 3 * scope.has(Feature.META)), generics.use_generic)], depth)
