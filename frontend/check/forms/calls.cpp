// Calls of functions, methods and function values. See calls.h.

#include "frontend/check/forms/calls.h"

#include "frontend/check/blueprint_values.h"
#include "frontend/check/blueprints/prechecks.h"
#include "frontend/check/forms/arguments.h"
#include "frontend/check/forms/function_values.h"
#include "frontend/check/forms/indexing.h"
#include "frontend/check/forms/literals.h"
#include "frontend/check/forms/local_functions.h"
#include "frontend/check/forms/members.h"
#include "frontend/check/forms/names.h"
#include "frontend/check/forms/operators.h"
#include "frontend/check/forms/unknown_members.h"
#include "frontend/check/forms/write_backs.h"
#include "frontend/check/inference/row_supplies.h"
#include "frontend/check/inference/templates.h"
#include "frontend/check/inference/unknowns.h"
#include "frontend/check/meta_code/meta_control.h"
#include "frontend/check/meta_code/reflection.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// A call by name, while its steps are checked.
struct PendingCall {
    const Instance& callee;
    SourceRange range;
    /// The types of the parameters or fields, and of the result, with the callee's type arguments in them.
    TypeList parameters;
    TypeId result;
    BoundArguments arguments;
};

/// Checks a call whose callee names a type. Only a newtype is built like that.
ExprId checkCallOfType(BodyChecker& checker, const ast::Call& syntax, const Entity& entity, TypeId expected) {
    CompilerDB& db = checker.db;
    const Decl& decl = db[entity.decl];
    SourceRange head = checker.rangeOf(syntax.callee);
    Arguments arguments = writtenArguments(syntax.arguments);
    TypeId type = checker.solver.exposed(typeNamedBy(checker, entity, head));
    if (!mayUseType(checker, entity, type, head)) return abandonCall(checker, arguments, syntax.range);
    if (db.is(type, DeclKind::Newtype))
        return buildCall(checker, {db[type].decl, TypeList(db[type].args)}, arguments, syntax.range, expected);
    if (type != Types::Error) {
        Diagnostic& wrong = db.report(Diag::WrongKind, head, "a function", db.decls.describe(entity.decl), decl.name);
        if (db.is(type, DeclKind::Struct) && !db.decls.isLibrary(db[type].decl))
            wrong.fix("write `{} {{ field: value }}`", decl.name);
        if (db[type].isScalar()) wrong.fix("convert with `value as {}`", decl.name);
        checker.solver.unify(type, Types::Error);
    }
    return abandonCall(checker, arguments, syntax.range);
}

/// In `val x: u8 = 2.pow(3)`, the method returns its receiver's type. So the expected type is that of the literal too.
void inferLiteralReceiver(BodyChecker& checker, ExprId receiver, StringRef name, TypeId expected) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    const Solver::Variable* literal = solver.unknown(checker.typeOf(receiver));
    if (!expected || !literal || !isNumberType(checker, checker.typeOf(receiver)) ||
        !checker.shape(expected).isScalar())
        return;
    if (checker.shape(expected).isFloat() != (literal->kind == Solver::Unknown::Float)) return;
    for (Solver::Member method : solver.findMembers(solver.exposed(expected), name, checker.decl)) {
        const Type& signature = db[db.signatures.typeOf(method.decl)];
        if (!db.decls.hasSelf(method.decl) || signature.hasError || signature.result() != signature.args[0]) continue;
        // An imported method must not take the call away from a method that the literal's default type has anyway.
        auto rivals = solver.findMembers(solver.withDefaultLiterals(checker.typeOf(receiver)), name, checker.decl);
        if (!method.isImported || rivals.empty() || rivals[0].isImported)
            solver.unify(checker.typeOf(receiver), expected);
    }
}

/// Checks `base.name(arguments)` or `base.name[types](arguments)`, where the base is a value or a type.
ExprId checkMethodCall(BodyChecker& checker, const ast::Call& syntax, TypeId expected) {
    CompilerDB& db = checker.db;
    auto [member, typeArguments] = ast::splitBracket(db.tree, syntax.callee);
    NodeId base = db.tree.as<ast::Member>(member).base;
    NodeId name = db.tree.as<ast::Member>(member).name;
    Arguments arguments = writtenArguments(syntax.arguments);
    // Calls the function that a field, getter or constant holds. Any brackets after the name are then an index.
    auto callResult = [&](ExprId value) {
        if (!typeArguments.empty())
            value = buildSubscript(checker, value, "subscript", "", writtenArguments(typeArguments),
                                   checker.rangeOf(syntax.callee));
        return callValue(checker, value, arguments, syntax.range);
    };

    if (auto owner = entityOf(checker, base); owner && !db[owner->decl].isValue()) {
        auto found = staticMember(checker, *owner, name, checker.rangeOf(member));
        if (!found) return abandonCall(checker, arguments, syntax.range);
        if (db[found->decl].kind == DeclKind::Constant)
            return callResult(declarationAsValue(checker, *found, checker.rangeOf(member), {}));
        return buildCall(checker, instantiate(checker, *found, typeArguments, checker.rangeOf(name)), arguments,
                         syntax.range, expected);
    }

    ExprId receiver = checker.check(base);
    inferLiteralReceiver(checker, receiver, db[name].text, expected);
    TypeId type = revealForMember(checker, receiver, db[name].text, checker.rangeOf(base));
    if (type == Types::Error || db[name].kind == NodeKind::Error) return abandonCall(checker, arguments, syntax.range);
    auto found = findMember(checker, type, db[name].text, checker.rangeOf(name));
    if (!found) {
        if (ExprId field = checkField(checker, receiver, name, checker.rangeOf(member))) return callResult(field);
        reportUnknownMember(checker, type, name, "method");
        return abandonCall(checker, arguments, syntax.range);
    }
    if (!db.decls.hasSelf(found->decl)) {
        db.report(Diag::StaticOnValue, checker.rangeOf(name), db[name].text)
            .fix("write `{}.{}`", checker.solver.show(type), db[name].text);
        return abandonCall(checker, arguments, syntax.range);
    }

    Argument self{.checked = receiver, .isImplicit = true};
    if (db[found->decl].modifiers.isGetter)
        return callResult(buildCall(checker, instantiate(checker, *found, {}, checker.rangeOf(name)), {self},
                                    checker.rangeOf(member)));
    arguments.insert(arguments.begin(), self);
    return buildCall(checker, instantiate(checker, *found, typeArguments, checker.rangeOf(name)), arguments,
                     syntax.range, expected);
}

PendingCall beginCall(BodyChecker& checker, const Instance& callee, SourceRange range) {
    CompilerDB& db = checker.db;
    const Decl& decl = db[callee.decl];
    TypeId declared = db.signatures.typeOf(callee.decl);
    PendingCall pending{callee, range};
    for (DeclId member : decl.members)
        pending.parameters.push_back(checker.types.substitute(db.signatures.typeOf(member), callee.args));
    pending.result =
        checker.types.substitute(decl.kind == DeclKind::Function ? db[declared].result() : declared, callee.args);
    return pending;
}

/// The expected type can tell the type arguments, and through them guide the arguments. It tells nothing if the result
/// may be converted to it.
void inferFromExpectedResult(BodyChecker& checker, TypeId result, TypeId expected) {
    if (!expected) return;
    TypeKind kind = checker.shape(expected).kind;
    bool mayConvert = kind == TypeKind::Dyn || (kind == TypeKind::Function && !checker.solver.unknown(result));
    if (!mayConvert && result != Types::Never && !checker.db[result].hasComputed)
        checker.solver.unify(result, expected);
}

/// Requires that the receiver of a protocol's method provides the protocol.
///
/// In `duration * rate`, the provide for `Duration` tells what the right side has to be. If another package has added
/// `Mul[Rate] for Duration`, that type is only a hint, and the argument is checked first to see whether it is a `Rate`.
void obligeReceiver(BodyChecker& checker, const Obligation& obligation, ArrayRef<TypeId> parameters,
                    Arguments& arguments) {
    Solver& solver = checker.solver;
    if (arguments.size() < 2 || parameters.size() < 2) return checker.unknowns.oblige(obligation);
    NodeId node = arguments[1].node;
    bool isPlain =
        !node || !llvm::is_contained({NodeKind::Labeled, NodeKind::Inout, NodeKind::Lambda}, checker.db[node].kind);
    if (!isPlain || !solver.unknown(parameters[1]) || !checker.types.mentions(obligation.bound, parameters[1]) ||
        !solver.awaitsTypeOfPackage(obligation.type, obligation.bound))
        return checker.unknowns.oblige(obligation);

    TypeId hint = checker.fresh({});
    auto withArgument = [&](TypeId argument) {
        return checker.types.mapArgs(obligation.bound, [&](TypeId arg) {
            return arg == parameters[1] ? argument : solver.unknown(arg) ? checker.fresh({}) : arg;
        });
    };
    solver.solve(obligation.type, withArgument(hint));
    if (node) arguments[1] = {.checked = checker.check(node, hint)};
    TypeId given = checker.typeOf(arguments[1].checked);
    if (!solver.unknown(given) && !solver.couldUnify(given, hint) &&
        solver.solve(obligation.type, withArgument(given)) != Verdict::No)
        solver.unify(parameters[1], given);
    checker.unknowns.oblige(obligation);
}

/// Whether the syntax puts text together from values: an interpolation, or a sum that is not only of literals.
bool isAssembledText(const SyntaxTree& tree, NodeId node) {
    for (bool isTerm = false;; isTerm = true) {
        auto sum = tree.tryAs<ast::Binary>(node);
        if (!sum || sum->op != Tok::Plus)
            return isTerm ? tree[node].kind != NodeKind::Literal : tree[node].kind == NodeKind::Interpolation;
        if (tree[sum->right].kind != NodeKind::Literal) return true;
        node = sum->left;
    }
}

/// A function with the label `literal` takes code as text, such as SQL. Reports such text that has a value put into it.
void refuseInterpolation(BodyChecker& checker, const PendingCall& call, ArrayRef<Argument> arguments) {
    CompilerDB& db = checker.db;
    for (const Argument& argument : arguments) {
        NodeId node = ast::withoutLabel(db.tree, argument.node);
        if (!node || !isAssembledText(db.tree, node)) continue;
        DeclId parameter = db.meta.literalParameterOf(call.callee.decl);
        for (auto [value, slot] : call.arguments)
            if (parameter && slot == db[parameter].index && checker.body[value].range.end == checker.rangeOf(node).end)
                db.report(Diag::TextBecomesCode, checker.rangeOf(node), db[parameter].name)
                    .note("whoever chooses the value could change what `{}` does", db[call.callee.decl].name)
                    .fix("pass the value as a parameter of its own; if the text has to be built, give it a name first");
    }
}

/// Requires the bounds of the callee's type parameters, and closes the rows among its type arguments.
void checkBoundsOfCall(BodyChecker& checker, const PendingCall& pending, ArrayRef<Obligation> obligations) {
    // A row that stands in a bound stays open for now, since the provide that meets the bound tells its entries.
    auto isInBound = [&](TypeId arg) {
        return llvm::any_of(obligations,
                            [&](const Obligation& other) { return checker.types.mentions(other.bound, arg); });
    };
    for (TypeId arg : pending.callee.args)
        if (checker.shape(arg).kind == TypeKind::Variable && !isInBound(arg)) checker.solver.closeRow(arg);

    for (Obligation obligation : obligations) {
        // An error points to the argument that has the type in question, if there is one.
        for (auto [value, slot] : pending.arguments)
            if (obligation.range.end == pending.range.end && pending.parameters[slot] == obligation.type)
                obligation.range = checker.body[value].range;
        checker.unknowns.oblige(obligation);
    }
    // In `[row R, I: Iterator[i64, R], C: Iterable[I]]`, the later bound tells `I`, and only then the earlier one `R`.
    auto isOpenRow = [&](TypeId arg) {
        const Solver::Variable* open = checker.solver.unknown(arg);
        return open && open->kind == Solver::Unknown::Row;
    };
    while (llvm::any_of(pending.callee.args, isOpenRow) && checker.unknowns.solveObligations()) {
    }

    for (TypeId arg : pending.callee.args)
        if (checker.shape(arg).kind == TypeKind::Variable) checker.solver.closeRow(arg);
}

/// Finds the supplies for a function's row. An operation of a service needs that service first.
Needs requireRowOfCallee(BodyChecker& checker, const Instance& callee, SourceRange range) {
    CompilerDB& db = checker.db;
    DeclId owner = db[callee.decl].parent;
    Needs needs;
    if (db[owner].kind == DeclKind::Service)
        needs = checker.supplies.requireRow(db.signatures.typeOf(owner), callee.args, range);
    llvm::append_range(needs,
                       checker.supplies.requireRow(db[db.signatures.typeOf(callee.decl)].row(), callee.args, range));
    return needs;
}

/// Adds the node for a call of a function or a constructor, once everything about it is known.
ExprId emitCall(BodyChecker& checker, PendingCall pending, Needs needs) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    const Instance& callee = pending.callee;
    const Decl& decl = db[callee.decl];
    for (auto& [value, slot] : pending.arguments)
        value = adaptRowOrder(checker, value, db.signatures.typeOf(decl.members[slot]), callee.args,
                              RowDirection::ToGeneric);
    ExprList places = checkInoutArguments(checker, pending.arguments, pending.parameters);
    if (decl.kind != DeclKind::Function) {
        uint32_t variant = decl.kind == DeclKind::Variant ? decl.index : 0;
        return body.add(pending.result, pending.range, AggregateExpr{std::move(pending.arguments), variant, callee});
    }

    ExprId id =
        body.add(pending.result, pending.range, CallExpr{callee, std::move(pending.arguments), std::move(needs)});
    // A call that only finds a place changes nothing yet.
    bool isChange = !places.empty() && !db.decls.isLibrary(checker.decl) && !decl.name.starts_with("subscriptPlace");
    return isChange ? withChangesMarked(db, body, checker.solver, places, id) : id;
}

} // namespace

ExprId checkCall(BodyChecker& checker, NodeId node, TypeId expected) {
    CompilerDB& db = checker.db;
    auto syntax = db.tree.as<ast::Call>(node);
    if (db[ast::splitBracket(db.tree, syntax.callee).head].kind == NodeKind::Member)
        return checkMethodCall(checker, syntax, expected);
    if (db[syntax.callee].kind == NodeKind::MetaMember) return checkMetaCall(checker, node);

    Arguments arguments = writtenArguments(syntax.arguments);
    if (ExprId call = checkCallOfLocalFunction(checker, syntax)) return call;
    auto entity = entityOf(checker, syntax.callee, expected);
    if (!entity || db[entity->decl].kind == DeclKind::Constant)
        return callValue(checker, checker.check(syntax.callee), arguments, syntax.range);
    const Decl& decl = db[entity->decl];
    if (decl.modifiers.isBroken) return abandonCall(checker, arguments, syntax.range);
    if (db.modules.isMain(entity->decl)) {
        db.report(Diag::MainIsNoValue, checker.rangeOf(syntax.callee));
        return abandonCall(checker, arguments, syntax.range);
    }
    if (!decl.isValue()) return checkCallOfType(checker, syntax, *entity, expected);
    return buildCall(checker,
                     instantiate(checker, {entity->decl}, entity->typeArguments, checker.rangeOf(syntax.callee)),
                     arguments, syntax.range, expected);
}

ExprId callProtocol(BodyChecker& checker, DeclId protocol, StringRef name, ExprId receiver, Arguments rest,
                    SourceRange range) {
    if (checker.typeOf(receiver) == Types::Error) return abandonCall(checker, rest, range);
    rest.insert(rest.begin(), {.checked = receiver, .isImplicit = true});
    Instance method{checker.db.decls.memberNamed(protocol, name), {checker.typeOf(receiver)}};
    return buildCall(checker, instantiate(checker, method, {}, range), rest, range);
}

ExprId buildCall(BodyChecker& checker, const Instance& callee, Arguments arguments, SourceRange range,
                 TypeId expected) {
    CompilerDB& db = checker.db;
    const Decl& decl = db[callee.decl];
    if (decl.modifiers.isBroken) return abandonCall(checker, arguments, range);
    bool isFunction = decl.kind == DeclKind::Function;
    bool hasLabels = isFunction && !db.decls.refinementsOf(callee.decl).empty();
    const Type& declared = db[db.signatures.typeOf(callee.decl)];
    PendingCall pending = beginCall(checker, callee, range);
    if (!isFunction) mayConstruct(checker, declared.decl, range);

    // Learn the types of the parameters: from the expected result, and from the provide of a protocol's receiver.
    inferFromExpectedResult(checker, pending.result, expected);
    SmallVector<Obligation> obligations = checker.solver.obligationsOf(callee, range);
    if (isFunction && db[decl.parent].kind == DeclKind::Protocol) {
        obligeReceiver(checker, obligations.front(), pending.parameters, arguments);
        obligations.erase(obligations.begin());
    }

    // Check the arguments.
    pending.arguments = checkArguments(checker, callee, pending.parameters, arguments, range);
    if (hasLabels) refuseInterpolation(checker, pending, arguments);

    // Run the typefns in the signature. An error in such meta code names this call as its cause.
    std::optional<Meta::Because> cause;
    if (declared.hasComputed) cause.emplace(db.meta, range, "needed for this call");
    pending.result = checker.solver.computed(pending.result);

    // Check the bounds, and find who serves the callee's row.
    checkBoundsOfCall(checker, pending, obligations);
    Needs needs = isFunction ? requireRowOfCallee(checker, callee, range) : Needs();

    // The accessor of a place changes nothing itself. The operation on that place writes its item back.
    WriteBacks writeBacks(checker);
    if (isFunction && !(decl.name.starts_with("subscriptPlace") && db.decls.isLibrary(callee.decl)))
        writeBacks.prepareCall(pending.arguments, pending.parameters);
    ExprId id = emitCall(checker, std::move(pending), std::move(needs));
    if (hasLabels && !arguments.empty() && arguments[0].node) checker.prechecks.noteCall(id, arguments[0].node);
    id = writeBacks.around(id);
    return isFunction ? adaptRowOrder(checker, id, declared.result(), callee.args, RowDirection::FromGeneric) : id;
}

ExprId callValue(BodyChecker& checker, ExprId function, Arguments arguments, SourceRange range) {
    CompilerDB& db = checker.db;
    SourceRange calleeRange = checker.body[function].range;
    TypeId type = revealType(checker, function, calleeRange);
    if (db[type].kind != TypeKind::Function) {
        if (db.blueprints.signatureOfSlot(type)) {
            db.report(Diag::InvalidSlot, calleeRange, db.sources.text(calleeRange),
                      "can be called only through the running instance")
                .note("its code may name sibling fields, and those are running only then")
                .fix("in an engine, call it on what `Activation[Spec].instance()` gives");
        } else if (type != Types::Error) {
            Diagnostic& error =
                db.report(Diag::NotCallable, calleeRange, checker.quoted(calleeRange), checker.solver.show(type));
            if (arguments.empty()) error.fix("remove the `()`");
        }
        return abandonCall(checker, arguments, range);
    }

    BoundArguments bound = checkArguments(checker, {}, db[type].parameters(), std::move(arguments), range);
    Needs needs = checker.supplies.requireRow(checker.solver.resolve(db[type].row()),
                                              db.signatures.ownArguments(checker.decl), range);
    checkInoutArguments(checker, bound, db[type].parameters());
    WriteBacks writeBacks(checker);
    writeBacks.prepareCall(bound, db[type].parameters());
    return writeBacks.around(
        checker.body.add(db[type].result(), range, CallValueExpr{function, std::move(bound), std::move(needs)}));
}

} // namespace jade
