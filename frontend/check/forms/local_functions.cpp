// A `def` inside a block. See local_functions.h.

#include "frontend/check/forms/local_functions.h"

#include "frontend/check/forms/arguments.h"
#include "frontend/check/forms/blocks.h"
#include "frontend/check/forms/branches.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/lambdas.h"
#include "frontend/check/inference/mentions.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/meta_code/meta_control.h"

namespace jade {
namespace {

/// One function of a group.
struct LocalFunction {
    ast::Function syntax;
    /// The error type if the signature has a part that is not supported.
    TypeId type;
    LambdaId lambda;
    /// The variables by which its code names each function of the group.
    SmallVector<VariableId> neighbours;
    bool isUsedByNeighbour = false;
};

TypeId typeOfLocalParameter(BodyChecker& checker, NodeId node) {
    CompilerDB& db = checker.db;
    auto syntax = db.tree.as<ast::Parameter>(node);
    if (!syntax.name || db[syntax.name].kind == NodeKind::Error) return Types::Error;
    const Node& name = db[syntax.name];
    if (name.text == "self") {
        db.report(Diag::MisplacedSelf, name.range).fix("remove it; a local function can use the `self` around it");
        return Types::Error;
    }
    if (!syntax.type) {
        db.report(Diag::MissingParameterType, name.range, name.text).fix("write `{}: Type`", name.text);
        return Types::Error;
    }
    if (syntax.defaultValue)
        db.report(Diag::LocalFunctionLimit, checker.rangeOf(syntax.defaultValue), "a default for a parameter")
            .fix("give the argument in each call, or move the function to the top level");

    TypeId type = checker.resolveType(syntax.type);
    if (syntax.modifiers.isInout) return checker.types.make(TypeKind::Inout, type);
    bool isOwn = syntax.modifiers.isOwn && !db[type].hasError && !db.markers.isCopyable(type);
    return isOwn ? checker.types.make(TypeKind::Own, type) : type;
}

TypeId typeOfLocalFunction(BodyChecker& checker, const ast::Function& syntax) {
    CompilerDB& db = checker.db;
    auto refuse = [&](NodeId part, StringRef what) {
        db.report(Diag::LocalFunctionLimit, checker.rangeOf(part), what)
            .fix("move it to the top level, and pass what it captures as arguments");
        return Types::Error;
    };
    if (!syntax.generics.empty()) return refuse(syntax.generics.node, "type parameters");
    if (!syntax.refinements.empty()) return refuse(syntax.refinements.front(), "refinements or labels");
    if (!syntax.body || db[syntax.name].kind == NodeKind::Error) return Types::Error;

    TypeList parameters;
    for (NodeId parameter : syntax.parameters) parameters.push_back(typeOfLocalParameter(checker, parameter));
    TypeId type = checker.types.function(parameters, syntax.result ? checker.resolveType(syntax.result) : Types::Unit,
                                         db.typeResolver.resolveRow(syntax.row, checker.decl));
    return db[type].hasError ? Types::Error : type;
}

VariableId declareFunctionName(BodyChecker& checker, const LocalFunction& function) {
    const Node& name = checker.db[function.syntax.name];
    VariableId variable = checker.scopes.declare(name.text, function.type, name.range, VariableKind::Val);
    checker.body[variable].function = function.lambda;
    return variable;
}

void checkCodeOfLocalFunction(BodyChecker& checker, LocalFunction& function, ArrayRef<LocalFunction> group) {
    const Type& signature = checker.db[function.type];
    auto checkCode = [&](Lambda& lambda) {
        for (const LocalFunction& neighbour : group)
            function.neighbours.push_back(declareFunctionName(checker, neighbour));
        declareLambdaParameters(checker, lambda, function.syntax.parameters, signature.parameters());
        for (auto [node, variable] : llvm::zip(function.syntax.parameters, lambda.parameters))
            checker.scopes.noteWrittenType(variable, {ast::declaredType(checker.db.tree, node), checker.decl});
        return checkBranch(checker, function.syntax.body, signature.result());
    };
    checker.statement([&] {
        defineAddedFunction(checker, function.lambda, checkCode);
        return checker.body[function.lambda].code;
    });
}

/// The variables that the expressions from `firstExpr` on use in another way than by calling them.
DenseSet<VariableId> variablesUsedAsValues(const Body& body, uint32_t firstExpr) {
    DenseSet<ExprId> callees;
    DenseSet<VariableId> values;
    // An expression comes after its operands.
    for (uint32_t index : llvm::reverse(llvm::seq<uint32_t>(firstExpr, body.exprs.size()))) {
        ExprId id(index);
        if (const auto* call = body[id].tryAs<CallValueExpr>()) callees.insert(call->function);
        if (const auto* closure = body[id].tryAs<LambdaExpr>()) values.insert_range(body[closure->lambda].captures);
        if (body.variableOf(id) && !callees.contains(id)) values.insert(body.variableOf(id));
    }
    return values;
}

/// Gives all functions of a checked group the same captures, and each the list of the neighbours that it uses.
void linkNeighbours(Body& body, llvm::MutableArrayRef<LocalFunction> group, uint32_t firstExpr) {
    DenseSet<VariableId> values = variablesUsedAsValues(body, firstExpr);
    SmallVector<VariableId> captures;
    for (LocalFunction& function : group) {
        if (!function.lambda) continue;
        for (VariableId captured : body[function.lambda].captures)
            if (!llvm::is_contained(captures, captured)) captures.push_back(captured);
        for (auto [variable, neighbour] : llvm::zip(function.neighbours, group)) {
            if (!std::exchange(body[variable].isUsed, true)) continue;
            body[function.lambda].neighbours.push_back({variable, values.contains(variable)});
            neighbour.isUsedByNeighbour |= &neighbour != &function;
        }
    }
    for (const LocalFunction& function : group)
        if (function.lambda) body[function.lambda].captures = captures;
}

/// The position of the parameter that each argument of a call is for. Absent after an error.
std::optional<SmallVector<uint32_t>> slotsOfLocalCall(BodyChecker& checker, const ast::Call& syntax,
                                                      const ast::Function& callee) {
    CompilerDB& db = checker.db;
    std::string calleeName = fmt::format("`{}`", db[callee.name].text);
    auto nameOf = [&](NodeId parameter) -> const Node& { return db[ast::declaredName(db.tree, parameter)]; };
    SmallVector<StringRef> names;
    for (NodeId parameter : callee.parameters) names.push_back(nameOf(parameter).text);
    if (syntax.arguments.size() != names.size()) {
        db.report(Diag::ArgumentCount, syntax.range, calleeName, counted(names.size(), "argument"),
                  syntax.arguments.size())
            .label(checker.rangeOf(callee.name), "declared here");
        return std::nullopt;
    }

    SmallVector<uint32_t> slots;
    for (NodeId argument : syntax.arguments) {
        uint32_t slot = slots.empty() ? 0 : slots.back() + 1;
        if (auto labeled = db.tree.tryAs<ast::Labeled>(argument)) {
            const Node& label = db[labeled->label];
            slot = llvm::find(names, label.text) - names.begin();
            if (slot == names.size()) {
                db.report(Diag::UnknownLabel, label.range, calleeName, "parameter", label.text)
                    .suggest(label.text, names);
                return std::nullopt;
            }
            db.mentions.add({.range = label.range, .origin = nameOf(callee.parameters[slot]).range, .isLabel = true});
        }
        if (slot == names.size()) {
            db.report(Diag::Expected, checker.rangeOf(argument), "a label", "an argument without one")
                .note("it follows the last parameter");
            return std::nullopt;
        }
        if (llvm::is_contained(slots, slot)) {
            db.report(Diag::GivenTwice, checker.rangeOf(argument), "parameter", names[slot]);
            return std::nullopt;
        }
        slots.push_back(slot);
    }
    return slots;
}

} // namespace

ExprList checkLocalFunctions(BodyChecker& checker, ArrayRef<NodeId> nodes) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    SmallVector<LocalFunction, 2> group;
    for (NodeId node : nodes) {
        auto syntax = db.tree.as<ast::Function>(node);
        const Node& name = db[syntax.name];
        if (llvm::any_of(group, [&](const LocalFunction& other) { return db[other.syntax.name].text == name.text; }))
            db.report(Diag::DuplicateName, name.range, name.text);
        LocalFunction function{syntax, typeOfLocalFunction(checker, syntax)};
        if (function.type != Types::Error)
            function.lambda = body.lambdas.add({.type = function.type,
                                                .range = syntax.range,
                                                .parent = checker.scopes.function(),
                                                .declaration = node});
        group.push_back(std::move(function));
    }

    uint32_t firstExpr = body.exprs.size();
    for (LocalFunction& function : group) {
        if (function.lambda)
            checkCodeOfLocalFunction(checker, function, group);
        else
            skipCode(checker, function.syntax.node);
    }
    linkNeighbours(body, group, firstExpr);

    ExprList bindings;
    for (const LocalFunction& function : group) {
        VariableId variable = declareFunctionName(checker, function);
        body[variable].isUsed |= function.isUsedByNeighbour || !function.lambda;
        ExprId closure = function.lambda ? closureOf(checker, function.lambda) : checker.error(function.syntax.range);
        bindings.push_back(bindVariable(checker, variable, closure));
    }
    return bindings;
}

ExprId checkCallOfLocalFunction(BodyChecker& checker, const ast::Call& syntax) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    if (checker.scopes.localFunctionNames.empty() || db[syntax.callee].kind != NodeKind::Name) return {};
    if (reportFunctionBeforeDef(checker, syntax.callee))
        return abandonCall(checker, writtenArguments(syntax.arguments), syntax.range);
    VariableId variable = checker.scopes.lookup(db[syntax.callee].text);
    if (!variable || !body[variable].function) return {};

    ExprId callee = checker.check(syntax.callee);
    auto slots =
        slotsOfLocalCall(checker, syntax, db.tree.as<ast::Function>(body[body[variable].function].declaration));
    if (!slots) return abandonCall(checker, writtenArguments(syntax.arguments), syntax.range);
    Arguments arguments(slots->size());
    for (auto [node, slot] : llvm::zip(syntax.arguments, *slots)) arguments[slot] = {ast::withoutLabel(db.tree, node)};
    ExprId id = callValue(checker, callee, std::move(arguments), syntax.range);

    // The arguments are evaluated in the order of the source.
    if (auto* call = body[id].tryAs<CallValueExpr>())
        std::ranges::sort(call->arguments, {},
                          [&](const BoundArgument& bound) { return llvm::find(*slots, bound.slot); });
    return id;
}

ExprId localFunctionAsValue(BodyChecker& checker, VariableId variable, SourceRange range, TypeId expected) {
    const Type& own = checker.db[checker.body[variable].type];
    if (!expected || checker.shape(expected).kind != TypeKind::Function || !checker.shape(expected).isSend)
        return checker.scopes.use(variable, range);

    // The check of this lambda's captures finds out whether the function is `Send`.
    TypeId sent = checker.types.function(own.parameters(), own.result(), own.row(), true);
    return forwardingLambda(checker, sent, range, [&](Arguments arguments) {
        return callValue(checker, checker.scopes.use(variable, range), std::move(arguments), range);
    });
}

bool reportFunctionBeforeDef(BodyChecker& checker, NodeId name) {
    CompilerDB& db = checker.db;
    const Node& used = db[name];
    ArrayRef<NodeId> locals = checker.scopes.localFunctionNames;
    const auto* later = llvm::find_if(locals, [&](NodeId local) { return db[local].text == used.text; });
    if (later == locals.end() || used.kind != NodeKind::Name || checker.scopes.lookup(used.text) ||
        db.names.lookup(checker.decl, used.text))
        return false;
    db.report(Diag::LocalFunctionTooEarly, used.range, used.text)
        .label(checker.rangeOf(*later), "declared here")
        .note("it may capture the variables above it, so it exists only from there on")
        .fix("move the `def` up; functions that call each other have to stand next to each other");
    return true;
}

} // namespace jade
