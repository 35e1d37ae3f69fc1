// Lambdas as the source has them, and those that the checker writes to pass a call on. See lambdas.h.

#include "frontend/check/forms/lambdas.h"

#include "frontend/check/checks.h"
#include "frontend/check/forms/arguments.h"
#include "frontend/check/forms/branches.h"
#include "frontend/check/forms/patterns.h"
#include "frontend/check/forms/subjects.h"
#include "frontend/check/inference/row_supplies.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// The pattern that a lambda's parameter is written as. Absent if it is a plain name.
NodeId patternOfParameter(const SyntaxTree& tree, NodeId parameter) {
    NodeId written = ast::declaredName(tree, parameter);
    return written && tree[written].kind != NodeKind::Name && tree[written].kind != NodeKind::Error ? written
                                                                                                    : NodeId();
}

/// The type of a lambda's parameter, with its `inout` or `own`. `expected` may be absent. `isBroken` says that the
/// lambda as a whole does not fit what is expected.
TypeId checkLambdaParameter(BodyChecker& checker, NodeId node, TypeId expected, bool isBroken) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    auto syntax = db.tree.as<ast::Parameter>(node);
    if (syntax.defaultValue) db.report(Diag::InvalidDeclaration, syntax.range, "a lambda's parameter has no default");
    TypeId type = syntax.type                ? checker.resolveType(syntax.type)
                  : isBroken || !syntax.name ? Types::Error
                                             : checker.fresh(syntax.range);
    // If the expected type says `own`, the lambda need not repeat that.
    bool isOwn = syntax.modifiers.isOwn || (expected && checker.types.isOwn(expected));
    // A pattern cannot say `inout` at all.
    bool isInout =
        syntax.modifiers.isInout || (expected && checker.types.isInout(expected) && patternOfParameter(db.tree, node));
    TypeId parameter = isInout ? checker.types.make(TypeKind::Inout, type)
                       : isOwn ? checker.types.make(TypeKind::Own, type)
                               : type;
    if (!expected || solver.unify(parameter, expected)) return parameter;

    db.report(Diag::TypeMismatch, syntax.range, fmt::format("a parameter of type `{}`", solver.show(expected)),
              fmt::format("`{}`", db.sources.text(syntax.range)));
    solver.unify(type, Types::Error);
    return expected;
}

/// The subject for the pattern of a parameter. The pattern may take apart an `own` one, and change an `inout` one.
Subject subjectForParameter(BodyChecker& checker, VariableId parameter) {
    const Variable& variable = checker.body[parameter];
    ExprId value = checker.scopes.use(parameter, variable.range);
    if (variable.kind == VariableKind::InoutParameter) return lendPlace(checker, value);
    return {variable.kind == VariableKind::OwnParameter ? checker.sequence(value, variable.range) : value};
}

} // namespace

void declareLambdaParameters(BodyChecker& checker, Lambda& function, ArrayRef<NodeId> nodes,
                             ArrayRef<TypeId> parameters) {
    CompilerDB& db = checker.db;
    for (auto [node, type] : llvm::zip(nodes, parameters)) {
        NodeId declared = ast::declaredName(db.tree, node);
        const Node& name = db[declared ? declared : node];
        if (patternOfParameter(db.tree, node)) {
            function.parameters.push_back(checker.scopes.declareHidden(checker.types.withoutMode(type), name.range,
                                                                       kindOfParameter(checker.types, type)));
            continue;
        }
        for (VariableId earlier : function.parameters)
            if (checker.body[earlier].name == name.text && name.text != "_")
                db.report(Diag::DuplicateName, name.range, name.text);
        function.parameters.push_back(checker.scopes.declare(name.text, checker.types.withoutMode(type), name.range,
                                                             kindOfParameter(checker.types, type)));
    }
}

ExprId checkLambdaCode(BodyChecker& checker, const ast::Lambda& syntax, ArrayRef<VariableId> parameters,
                       TypeId result) {
    Body& body = checker.body;
    SmallVector<std::pair<Subject, PatternId>> patterns;
    SmallVector<VariableId> named(parameters);
    for (auto [node, parameter] : llvm::zip(syntax.parameters, parameters)) {
        NodeId written = patternOfParameter(checker.db.tree, node);
        if (!written) continue;
        Subject subject = subjectForParameter(checker, parameter);
        PatternId pattern = checkPattern(checker, written, body[parameter].type, VariableKind::Val);
        if (subject.isInout) bindToSubject(checker, pattern, subject);
        patterns.emplace_back(subject, pattern);

        // The pattern's variables count as parameters: their names differ, and they need not be used.
        size_t earlier = named.size();
        body.forEachBinding(pattern, [&](VariableId id) {
            Variable& variable = body[id];
            auto hasSameName = [&](VariableId other) { return body[other].name == variable.name; };
            if (llvm::any_of(ArrayRef(named).take_front(earlier), hasSameName))
                checker.db.report(Diag::DuplicateName, variable.range, variable.name);
            variable.isUsed = true;
            named.push_back(id);
        });
    }

    // `(pattern) => code` becomes `(parameter) => match parameter { pattern => code }`.
    ExprId code = checkBranch(checker, syntax.body, result);
    for (auto [subject, pattern] : llvm::reverse(patterns)) {
        ExprId arm = body.add(body[code].type, syntax.range, ArmExpr{.pattern = pattern, .body = code});
        code = body.add(
            body[code].type, syntax.range,
            MatchExpr{.subject = subject.value, .arms = {arm}, .isInout = subject.isInout, .isIrrefutable = true});
    }
    return code;
}

LambdaId defineFunction(BodyChecker& checker, TypeId type, SourceRange range,
                        llvm::function_ref<ExprId(Lambda&)> code) {
    LambdaId id = checker.body.lambdas.add({type, range, checker.scopes.function()});
    defineAddedFunction(checker, id, code);
    return id;
}

void defineAddedFunction(BodyChecker& checker, LambdaId id, llvm::function_ref<ExprId(Lambda&)> code) {
    auto checkCode = [&] { checker.body[id].code = code(checker.body[id]); };
    checker.scopes.withinFunction(id, [&] { checker.supplies.withinFunction(id, checkCode); });
}

ExprId closureOf(BodyChecker& checker, LambdaId lambda) {
    return checker.body.add(checker.body[lambda].type, checker.body[lambda].range, LambdaExpr{lambda});
}

void reportLambdaArity(BodyChecker& checker, const ast::Lambda& syntax, TypeId expected) {
    checker.db
        .report(Diag::LambdaArity, checker.rangeOf(syntax.parameters.node),
                counted(checker.shape(expected).parameters().size(), "parameter"), syntax.parameters.size())
        .note("it has to be a `{}`", checker.solver.show(expected));
}

ExprId checkLambda(BodyChecker& checker, NodeId node, TypeId expected) {
    Solver& solver = checker.solver;
    auto syntax = checker.db.tree.as<ast::Lambda>(node);
    const Type& guide = checker.shape(expected ? expected : Types::Unit);
    bool isGuided = guide.kind == TypeKind::Function && guide.parameters().size() == syntax.parameters.size();
    bool hasWrongArity = guide.kind == TypeKind::Function && !isGuided;
    bool isBroken = guide.kind == TypeKind::Error || hasWrongArity;
    if (hasWrongArity) reportLambdaArity(checker, syntax, expected);
    if (isBroken) solver.unify(expected, Types::Error);

    TypeList parameters;
    for (auto [position, parameter] : llvm::enumerate(syntax.parameters))
        parameters.push_back(
            checkLambdaParameter(checker, parameter, isGuided ? guide.args[position] : TypeId(), isBroken));
    TypeId ownRow = isGuided ? TypeId() : solver.fresh(Solver::Unknown::Row, syntax.range);
    TypeId result = isGuided ? guide.result() : isBroken ? Types::Error : checker.fresh(syntax.range);
    TypeId type =
        isGuided ? solver.exposed(expected) : checker.types.function(parameters, result, checker.types.row(ownRow));

    LambdaId lambda = defineFunction(checker, type, syntax.range, [&](Lambda& function) {
        declareLambdaParameters(checker, function, syntax.parameters, parameters);
        return checkLambdaCode(checker, syntax, function.parameters, result);
    });
    // Among the items of a list or the branches of an `if`, a later lambda may still add to the row.
    if (ownRow && !expected) solver.closeRow(ownRow);
    return isBroken ? checker.error(syntax.range) : closureOf(checker, lambda);
}

ExprId forwardingLambda(BodyChecker& checker, TypeId type, SourceRange range,
                        llvm::function_ref<ExprId(Arguments)> call) {
    LambdaId lambda = defineFunction(checker, type, range, [&](Lambda& function) {
        Arguments arguments;
        for (TypeId parameter : checker.db[type].parameters()) {
            function.parameters.push_back(checker.scopes.declareHidden(checker.types.withoutMode(parameter), range,
                                                                       kindOfParameter(checker.types, parameter)));
            arguments.push_back({.checked = checker.scopes.use(function.parameters.back(), range),
                                 .isImplicit = checker.types.isInout(parameter)});
        }
        return checker.coerce(call(arguments), checker.db[type].result());
    });
    return closureOf(checker, lambda);
}

} // namespace jade
