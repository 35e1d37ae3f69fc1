// The arguments of a call. See arguments.h.

#include "frontend/check/forms/arguments.h"

#include "frontend/check/forms/members.h"
#include "frontend/check/forms/mutation.h"
#include "frontend/check/forms/names.h"
#include "frontend/check/inference/conversions.h"
#include "frontend/check/inference/mentions.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/inference/unknowns.h"
#include "frontend/check/meta_code/refinements.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// When an argument is checked. Lambdas come last, since the other arguments often tell the types of their parameters.
/// Before them come the functions from whose row an `E` has to be picked, and the bare variants that may wait for that
/// `E`.
enum class ArgumentTurn : uint8_t { Plain, AfterRows, Lambdas };

/// Whether a parameter has a function type with an entry such as `Throw[E]`, whose `E` is still unknown.
bool infersFromRow(BodyChecker& checker, TypeId parameter) {
    CompilerDB& db = checker.db;
    const Type& type = db[checker.solver.shallow(parameter)];
    return type.kind == TypeKind::Function && type.hasVariables && llvm::any_of(db[type.row()].args, [&](TypeId entry) {
               return db[entry].kind != TypeKind::Variable && db[checker.solver.resolve(entry)].hasVariables;
           });
}

/// Lets the types that are written for a lambda's parameters settle unknowns, before any argument is checked.
void learnFromAnnotations(BodyChecker& checker, NodeId lambda, TypeId parameter) {
    const Type& type = checker.shape(parameter);
    if (type.kind != TypeKind::Function) return;
    for (auto [written, expected] : llvm::zip(checker.db.tree.as<ast::Lambda>(lambda).parameters, type.parameters()))
        if (NodeId annotation = ast::declaredType(checker.db.tree, written))
            checker.solver.unify(checker.resolveType(annotation), checker.types.withoutMode(expected));
}

/// In `each[T, I: Iterator[T]](items: I, visit: (T) -> ())`, only a bound tells the type of the lambda's parameter.
/// A bound that is not met is reported later, with the others.
void learnFromBounds(BodyChecker& checker, const Instance& callee, TypeId parameter) {
    Solver& solver = checker.solver;
    const Type& type = checker.shape(parameter);
    auto isUnknown = [&](TypeId part) {
        const Solver::Variable* open = solver.unknown(checker.types.withoutMode(part));
        return open && open->kind == Solver::Unknown::Any;
    };
    if (!callee.decl || type.kind != TypeKind::Function) return;
    // The second round is for a bound whose type a later bound has told.
    for (int round = 0; round < 2 && llvm::any_of(type.parameters(), isUnknown); ++round)
        for (const Obligation& obligation : solver.obligationsOf(callee, {}))
            if (checker.db[obligation.bound].hasVariables && !solver.unknown(obligation.type) &&
                !solver.awaitsTypeOfPackage(obligation.type, obligation.bound))
                solver.solve(obligation.type, obligation.bound);
}

/// Finds the parameter for each argument, and takes the labels off `arguments`. Adds an entry without a value to
/// `bound` for each argument, and then for each default that is needed. Returns false after an error.
bool assignSlots(BodyChecker& checker, DeclId callee, size_t count, SourceRange callRange, Arguments& arguments,
                 BoundArguments& bound) {
    CompilerDB& db = checker.db;
    ArrayRef<DeclId> members = callee ? db[callee].members : ArrayRef<DeclId>();
    std::string name = callee ? fmt::format("`{}`", db[callee].name) : "this function";
    StringRef noun = callee && db[callee].kind != DeclKind::Function ? "field" : "parameter";
    auto showDeclaration = [&](Diagnostic& error) {
        if (callee && !db.decls.isLibrary(callee)) error.label(db[callee].range, "declared here");
        return false;
    };

    std::vector<bool> isGiven(count);
    uint32_t next = 0;
    for (Argument& argument : arguments) {
        uint32_t slot = next;
        SourceRange range = argument.node ? checker.rangeOf(argument.node) : checker.body[argument.checked].range;
        if (auto labeled = db.tree.tryAs<ast::Labeled>(argument.node)) {
            const Node& label = db[labeled->label];
            DeclId member = callee ? db.decls.memberNamed(callee, label.text) : DeclId();
            if (label.kind == NodeKind::Error) return false;
            if (!member)
                return showDeclaration(
                    db.report(Diag::UnknownLabel, label.range, name, noun, label.text)
                        .suggest(label.text, callee ? db.decls.memberNames(callee) : SmallVector<StringRef>()));
            requireVisible(checker, member, label.range);
            slot = db[db.names.mention(label.range, member, true)].index;
            argument.node = labeled->value;
        }
        size_t implicit = arguments[0].isImplicit ? 1 : 0;
        if (slot >= count && arguments.size() <= count)
            return showDeclaration(db.report(Diag::Expected, range, "a label", "an argument without one")
                                       .note("it follows the last {}", noun));
        if (slot >= count)
            return showDeclaration(db.report(Diag::ArgumentCount, range, name, counted(count - implicit, "argument"),
                                             arguments.size() - implicit));
        if (isGiven[slot]) return showDeclaration(db.report(Diag::GivenTwice, range, noun, db[members[slot]].name));
        isGiven[slot] = true;
        bound.push_back({.slot = slot});
        next = slot + 1;
    }

    SmallVector<StringRef> missing;
    for (uint32_t slot = 0; slot < count; ++slot) {
        if (isGiven[slot]) continue;
        if (callee && db.decls.definitionOf(members[slot]))
            bound.push_back({.slot = slot});
        else
            missing.push_back(callee ? db[members[slot]].name : "");
    }
    if (missing.empty()) return true;
    if (missing[0].empty())
        return showDeclaration(
            db.report(Diag::ArgumentCount, callRange, name, counted(count, "argument"), arguments.size()));
    std::string listed = joined(missing, ", ", [](StringRef word) { return fmt::format("`{}`", word); });
    return showDeclaration(
        db.report(Diag::MissingArgument, callRange, name, noun, missing.size() > 1 ? "s" : "", listed));
}

/// `hasOpenEntry` says whether `infersFromRow` holds for any parameter of the call.
ArgumentTurn turnOf(BodyChecker& checker, NodeId argument, TypeId parameter, bool hasOpenEntry) {
    CompilerDB& db = checker.db;
    if (!argument) return ArgumentTurn::Plain;
    if (db[argument].kind == NodeKind::Lambda) return ArgumentTurn::Lambdas;
    if (!hasOpenEntry) return ArgumentTurn::Plain;
    const Node& head = db[ast::splitCall(db.tree, argument).head];
    bool waits =
        infersFromRow(checker, parameter) || (head.kind == NodeKind::Name && isBareVariant(checker, head.text));
    return waits ? ArgumentTurn::AfterRows : ArgumentTurn::Plain;
}

} // namespace

Arguments writtenArguments(ArrayRef<NodeId> nodes) {
    return Arguments(llvm::map_range(nodes, [](NodeId node) { return Argument{node}; }));
}

ExprId abandonCall(BodyChecker& checker, ArrayRef<Argument> arguments, SourceRange range) {
    CompilerDB& db = checker.db;
    for (Argument argument : arguments) {
        NodeId node = ast::withoutLabel(db.tree, argument.node);
        if (auto place = db.tree.tryAs<ast::Inout>(node)) node = place->inner;
        // A bare name may be a variant of the type that is now unknown.
        bool needsType = node && db[node].kind == NodeKind::Name && !checker.scopes.lookup(db[node].text);
        if (node && !needsType) checker.checkAs(node, Types::Error);
        if (needsType) guessMentions(checker, node);
    }
    return checker.error(range);
}

BoundArguments checkArguments(BodyChecker& checker, const Instance& callee, ArrayRef<TypeId> parameters,
                              Arguments arguments, SourceRange range) {
    BoundArguments bound;
    if (!assignSlots(checker, callee.decl, parameters.size(), range, arguments, bound)) {
        for (TypeId parameter : parameters) checker.solver.unify(parameter, Types::Error);
        abandonCall(checker, arguments, range);
        return {};
    }

    bool hasOpenEntry = llvm::any_of(parameters, [&](TypeId parameter) { return infersFromRow(checker, parameter); });
    SmallVector<ArgumentTurn> turns;
    for (auto [argument, target] : llvm::zip(arguments, bound)) {
        turns.push_back(turnOf(checker, argument.node, parameters[target.slot], hasOpenEntry));
        if (hasOpenEntry && turns.back() == ArgumentTurn::Lambdas)
            learnFromAnnotations(checker, argument.node, parameters[target.slot]);
    }

    for (ArgumentTurn turn : {ArgumentTurn::Plain, ArgumentTurn::AfterRows, ArgumentTurn::Lambdas}) {
        for (auto [argument, target, own] : llvm::zip(arguments, bound, turns)) {
            if (own != turn) continue;
            if (turn == ArgumentTurn::Lambdas) checker.unknowns.solveObligations();
            TypeId parameter = parameters[target.slot];
            if (turn == ArgumentTurn::Lambdas) learnFromBounds(checker, callee, parameter);
            if (checker.refinement.typefn && callee.decl == checker.refinement.typefn && argument.node)
                target.value =
                    checkBareFunction(checker, argument.node, checker.db[callee.decl].members[target.slot], parameter);
            if (!target.value) target.value = checkArgument(checker, argument, checker.solver.computed(parameter));
        }
    }

    for (BoundArgument& omitted : llvm::drop_begin(bound, arguments.size())) {
        Instance definition{checker.db[callee.decl].members[omitted.slot], callee.args};
        omitted.value = checker.body.add(parameters[omitted.slot], range, EvaluateExpr{std::move(definition)});
    }
    return bound;
}

ExprId checkArgument(BodyChecker& checker, Argument argument, TypeId parameter) {
    CompilerDB& db = checker.db;
    auto marked = db.tree.tryAs<ast::Inout>(argument.node);
    NodeId node = marked ? marked->inner : argument.node;
    TypeId type = checker.types.withoutMode(parameter);
    ExprId value = node ? checker.check(node, type) : argument.checked;
    SourceRange range = checker.body[value].range;
    if (!checker.types.isInout(parameter)) {
        if (marked && checker.solver.shallow(parameter) != Types::Error)
            db.report(Diag::NeedlessAmpersand, checker.rangeOf(argument.node))
                .fix("remove the `&`")
                .repair("Remove the `&`", {{checker.rangeOf(argument.node).begin, checker.rangeOf(node).begin}, ""});
        return checker.coerce(value, type);
    }
    if (!checker.solver.unify(checker.typeOf(value), type)) {
        reportMismatch(checker, range, type, checker.typeOf(value));
        return checker.error(range);
    }
    if (!marked && !argument.isImplicit && checker.typeOf(value) != Types::Error) {
        db.report(Diag::MissingAmpersand, range, checker.quoted(range))
            .fix("write `&{}`", db.sources.text(range))
            .repair("Add `&`", Edit::insertion(range.begin, "&"));
        return checker.error(range);
    }
    return makeMutable(checker, value, range);
}

ExprList checkInoutArguments(BodyChecker& checker, ArrayRef<BoundArgument> arguments, ArrayRef<TypeId> parameters) {
    Body& body = checker.body;
    ExprList places;
    for (auto [place, slot] : arguments) {
        if (!checker.types.isInout(parameters[slot])) continue;
        for (ExprId earlier : places) {
            if (!placesMayOverlap(checker, earlier, place)) continue;
            checker.db
                .report(Diag::OverlappingInout, body[place].range, checker.quoted(body[earlier].range),
                        checker.quoted(body[place].range))
                .label(body[earlier].range, "the first")
                .note("distinct fields never overlap; two indices always may")
                .fix("copy one into a `var`, pass that, and store it back");
        }
        places.push_back(place);
    }
    return places;
}

} // namespace jade
