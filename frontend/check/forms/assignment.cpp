// Assignments. See assignment.h.

#include "frontend/check/forms/assignment.h"

#include "frontend/check/blueprint_values.h"
#include "frontend/check/forms/arguments.h"
#include "frontend/check/forms/blocks.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/indexing.h"
#include "frontend/check/forms/mutation.h"
#include "frontend/check/forms/operators.h"
#include "frontend/check/forms/patterns.h"
#include "frontend/check/forms/write_backs.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/inference/templates.h"
#include "frontend/check/places.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// Whether a value is written so that it may be computed from the place that it is assigned to.
bool isUpdateSyntax(const Node& value) {
    return value.kind == NodeKind::Call || value.kind == NodeKind::Interpolation ||
           (value.kind == NodeKind::Binary && value.op == Tok::Plus);
}

bool isUnderscore(const Node& target) { return target.kind == NodeKind::Name && target.text == "_"; }

/// Turns the value of `text = "${text}rest"` into `text + "rest"`, which lowering appends in place. Any other value
/// stays.
ExprId withPlaceInFront(BodyChecker& checker, ExprId place, ExprId value) {
    Body& body = checker.body;
    auto* interpolation = body[value].tryAs<SequenceExpr>();
    if (!interpolation || checker.typeOf(place) != checker.db.library.strType()) return value;
    auto isCallOf = [&](ExprId step, DeclId function) {
        return body[step].is<CallExpr>() && body.as<CallExpr>(step).callee.decl == function;
    };
    // Its steps declare the result, reserve room in that, and then show each part.
    auto& steps = interpolation->steps;
    if (steps.size() < 3 || !isCallOf(steps[1], checker.db.items.reserveBytes) ||
        !isCallOf(steps[2], checker.db.decls.memberNamed(checker.db.items.display, "showInto")))
        return value;
    ExprId first = valueInSlot(body[steps[2]].arguments(), 0);
    if (!first || !areSamePlace(body, place, first)) return value;
    body[steps[2]].payload = BlockExpr{};
    steps.erase(steps.begin() + 2);
    return callProtocol(checker, checker.db.items.add, "add", first, {{.checked = value}}, body[value].range);
}

/// Whether evaluating it can neither add a key to a map nor remove one: it assigns nothing, and its calls get only
/// plain values, of which they change at most strings.
bool leavesMapsAlone(BodyChecker& checker, ExprId id) {
    CompilerDB& db = checker.db;
    const Expr& expr = checker.body[id];
    if (expr.is<AssignExpr>() || expr.is<CallValueExpr>() || !expr.needs().empty()) return false;
    for (auto [argument, slot] : expr.namedCall() ? expr.arguments() : ArrayRef<BoundArgument>()) {
        if (checker.body[argument].is<NumberExpr>() || (expr.is<SubscriptExpr>() && slot == 0)) continue;
        TypeId type = checker.solver.resolve(checker.typeOf(argument));
        ArrayRef<TypeId> parameters = db[db.signatures.typeOf(expr.instance()->decl)].parameters();
        if (type == db.library.strType()) continue;
        if (db[type].hasVariables || db[type].hasError || db.markers.obstacleToPlain(type, false) ||
            db.types.isInout(parameters[slot]))
            return false;
    }
    return llvm::all_of(expr.operands(), [&](ExprId operand) { return leavesMapsAlone(checker, operand); });
}

/// Whether the value of `map[key] = value` is a call that starts from `map[key]`, and the key is still there after it.
/// The entry can then be assigned as a place, and so be changed where it lies.
bool updatesEntry(BodyChecker& checker, ExprId entry, ExprId value) {
    ExprId first = value;
    while (checker.body[first].is<CallExpr>() && !checker.body[first].arguments().empty())
        first = checker.body[first].arguments().front().value;
    return first != value && areSamePlace(checker.body, entry, first) && leavesMapsAlone(checker, value);
}

ExprId buildAssignment(BodyChecker& checker, ExprId place, Tok op, Argument value, SourceRange range) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    const Expr& target = body[place];
    TypeId type = op == Tok::Equal ? checker.typeOf(place) : revealForOperator(checker, place, op);
    if (type == Types::Error) return abandonCall(checker, value, range);

    bool isEntryInPlace = false;
    if (const auto* entry = target.tryAs<SubscriptExpr>(); entry && op == Tok::Equal && value.node &&
                                                           isUpdateSyntax(db[value.node]) &&
                                                           db.decls.isLibrary(entry->accessor.callee.decl)) {
        value = {.checked = withPlaceInFront(checker, place, checkArgument(checker, value, type))};
        isEntryInPlace = updatesEntry(checker, place, value.checked);
    }
    if (const CallExpr* accessor = indexingCall(target);
        op == Tok::Equal && accessor && accessor->indexLabel->empty() && !isEntryInPlace) {
        Arguments arguments = keysOfSubscript(*accessor);
        arguments.push_back(value);
        // `subscriptSet` returns the old value, so that it is dropped only after the collection has been changed.
        return checker.block(
            buildSubscript(checker, accessor->arguments.front().value, "subscriptSet", "", arguments, range), false,
            range);
    }
    if (op != Tok::Equal && !isBuiltInOperator(checker, op, type))
        return callAssignOperator(checker, op, place, value, range);

    ExprId stored;
    if (op == Tok::Equal) {
        stored = withPlaceInFront(checker, place, checkArgument(checker, value, type));
    } else {
        ExprId right = checker.check(value.node);
        const auto* builtIn = body[applyToScalars(checker, op, place, right, range)].tryAs<BinaryExpr>();
        if (!builtIn) return callAssignOperator(checker, op, place, {.checked = right}, range);
        stored = builtIn->right;
    }
    place = makeMutable(checker, place, target.range);
    WriteBacks writeBacks(checker);
    writeBacks.prepareAssignment(place, stored);
    ExprId id = body.add(Types::Unit, range, AssignExpr{op, place, stored});
    if (!db.decls.isLibrary(checker.decl)) id = withChangesMarked(db, body, checker.solver, place, id);
    return writeBacks.around(id);
}

/// `(a, b) = value` becomes `{ val (x, y) = value; a = x; b = y }`.
ExprId assignParts(BodyChecker& checker, NodeId places, Argument value, SourceRange range) {
    Body& body = checker.body;
    ExprList targets;
    ExprList steps;
    SmallVector<VariableId> parts;
    auto patternFor = [&](this auto& self, NodeId node) -> PatternId {
        const Node& syntax = checker.db[node];
        if (isUnderscore(syntax)) return body.add(checker.fresh(syntax.range), syntax.range, AnyPattern{});
        if (syntax.kind != NodeKind::Tuple) {
            targets.push_back(checker.check(node));
            evaluateIndices(checker, targets.back(), steps);
            parts.push_back(checker.scopes.declareHidden(checker.typeOf(targets.back()), syntax.range));
            return bindingPattern(checker, parts.back());
        }
        FieldsPattern tuple;
        TypeList itemTypes;
        for (NodeId item : checker.db.tree.as<ast::Tuple>(node).items) {
            tuple.fields.push_back(self(item));
            itemTypes.push_back(body[tuple.fields.back()].type);
        }
        return body.add(checker.types.make(TypeKind::Tuple, itemTypes), syntax.range, std::move(tuple));
    };
    PatternId pattern = patternFor(places);
    steps.push_back(body.add(Types::Unit, range, BindExpr{pattern, checkArgument(checker, value, body[pattern].type)}));
    for (auto [target, part] : llvm::zip(targets, parts))
        steps.push_back(buildAssignment(checker, target, Tok::Equal,
                                        {.checked = checker.scopes.use(part, body[target].range)}, body[target].range));
    return checker.block(steps, false, range);
}

} // namespace

ExprId checkAssignment(BodyChecker& checker, NodeId node) {
    CompilerDB& db = checker.db;
    auto syntax = db.tree.as<ast::Assign>(node);
    NodeId target = syntax.target;
    if (syntax.op == Tok::Equal && (db[target].kind == NodeKind::Tuple || isUnderscore(db[target])))
        return assignParts(checker, target, {syntax.value}, syntax.range);

    // A variable that is only assigned still counts as unused.
    VariableId variable = db[target].kind == NodeKind::Name ? checker.scopes.lookup(db[target].text) : VariableId();
    bool wasUsed = !variable || checker.body[variable].isUsed;
    ExprId place = checker.check(target);
    if (!wasUsed && syntax.op == Tok::Equal) checker.body[variable].isUsed = false;
    return buildAssignment(checker, place, syntax.op, {syntax.value}, syntax.range);
}

} // namespace jade
