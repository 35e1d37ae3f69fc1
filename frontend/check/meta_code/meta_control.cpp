// The forms `meta expression`, `meta if` and `meta for`. See meta_control.h.

#include "frontend/check/meta_code/meta_control.h"

#include "frontend/base/limits.h"
#include "frontend/check/forms/branches.h"
#include "frontend/check/forms/patterns.h"
#include "frontend/check/inference/conversions.h"
#include "frontend/check/inference/mentions.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/syntax/views.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade {
namespace {

/// Checks an expression as a thunk, and returns the code that reads the thunk's value.
ExprId checkAsThunk(BodyChecker& checker, NodeId node, ThunkPurpose purpose) {
    SourceRange range = checker.rangeOf(node);
    DeclId thunk = checker.db.meta.addThunk(node, checker.decl, purpose);
    const Body& code = checker.db.bodies.of(thunk);
    if (code.isTemplate) return postponeToSpecialisation(checker, node);
    if (!code.isSound) return checker.error(range);
    // A compile-time name, or a field of one, needs no run.
    if (const auto* constant = code[code[Body::Outermost].code].tryAs<KnownExpr>())
        return buildKnownValue(checker, constant->value, range);
    checker.body.hasThunks = true;
    return checker.body.add(code.resultType, range, EvaluateExpr{{thunk, checker.typeArguments()}});
}

/// Only the branch whose condition holds is checked.
ExprId checkMetaIf(BodyChecker& checker, NodeId node, TypeId expected) {
    CompilerDB& db = checker.db;
    auto syntax = db.tree.as<ast::If>(node);
    skipCode(checker, node);
    for (auto [condition, code] : syntax.branches()) {
        if (db[condition].kind == NodeKind::Test || db[condition].kind == NodeKind::Conditions) {
            db.report(Diag::Expected, checker.rangeOf(condition), "a condition", "a pattern")
                .fix("bind the value first, with `val name = meta ...`");
            return checker.error(syntax.range);
        }
        ValueId holds = evaluateNow(checker, condition, {.expected = Types::Bool});
        if (!holds) return checker.error(syntax.range);
        if (db[holds].bits != 0)
            return syntax.otherwise ? checker.check(code, expected) : checkBranch(checker, code, Types::Unit);
    }
    return syntax.otherwise ? checker.check(syntax.otherwise, expected) : checker.unit(syntax.range);
}

/// Evaluates the subject of a `meta for`. Absent after an error.
std::optional<SmallVector<ValueId>> itemsOfMetaFor(BodyChecker& checker, NodeId subject) {
    CompilerDB& db = checker.db;
    ValueId list = evaluateNow(checker, subject, {.wantsList = true});
    if (!list) return std::nullopt;
    if (!db.is(db[list].type, db.items.list)) {
        db.report(Diag::NotIterable, checker.rangeOf(subject), db.printer.show(db[list].type))
            .note("`meta for` takes a list or a range");
        return std::nullopt;
    }
    SmallVector<ValueId> items = db.values.itemsOf(list);
    checker.metaCode.rounds += items.size();
    if (checker.metaCode.rounds > limits::MetaRounds) {
        db.report(Diag::MetaFailed, checker.rangeOf(subject),
                  fmt::format("the `meta for`s of one function have more than {} rounds", limits::MetaRounds));
        return std::nullopt;
    }
    return items;
}

/// Binds the names in the pattern of a `meta for` to the parts of one item.
void bindKnown(BodyChecker& checker, NodeId pattern, ValueId value) {
    CompilerDB& db = checker.db;
    const Node& syntax = db[pattern];
    const Value& known = db[value];
    if (syntax.kind == NodeKind::Name) {
        VariableId variable = checker.scopes.declare(syntax.text, known.type, syntax.range, VariableKind::Parameter);
        checker.metaCode.values[variable] = checker.body[buildKnownValue(checker, value, syntax.range)];
    } else if (auto tuple = db.tree.tryAs<ast::Tuple>(pattern);
               tuple && db[known.type].kind == TypeKind::Tuple && known.parts.size() == tuple->items.size()) {
        for (auto [part, item] : llvm::zip(tuple->items, known.parts)) bindKnown(checker, part, item);
    } else {
        db.report(Diag::TypeMismatch, syntax.range, fmt::format("a name for a `{}`", db.printer.show(known.type)),
                  "a pattern that `meta for` cannot match");
        declareNamesOfBrokenPattern(checker, pattern);
    }
}

/// The body is checked anew for each round. Where a value is wanted, the rounds make a tuple, or the list that is
/// expected.
ExprId checkMetaFor(BodyChecker& checker, NodeId node, TypeId expected) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    auto syntax = db.tree.as<ast::For>(node);
    skipCode(checker, syntax.body);
    auto items = itemsOfMetaFor(checker, syntax.subject);
    if (!items) return checker.error(syntax.range);

    const Type& guide = checker.shape(expected ? expected : Types::Never);
    bool isStatement = expected && solver.exposed(expected) == Types::Unit;
    bool isList = guide.kind == TypeKind::Nominal && guide.decl == db.items.list;
    bool isGuided = guide.kind == TypeKind::Tuple && guide.args.size() == items->size();
    ExprList rounds;
    TypeList parts;
    for (auto [position, item] : llvm::enumerate(*items)) {
        Scopes::Block scope(checker.scopes);
        Meta::Because cause(db.meta, checker.rangeOf(syntax.subject),
                            fmt::format("in the round for `{}`", db.values.show(item)));
        bindKnown(checker, syntax.pattern, item);
        parts.push_back(isStatement ? Types::Unit
                        : isList    ? guide.args[0]
                        : isGuided  ? guide.args[position]
                                    : checker.fresh(checker.rangeOf(syntax.body)));
        rounds.push_back(checkBranch(checker, syntax.body, parts.back()));
    }

    if (isStatement) return checker.block(rounds, false, syntax.range);
    if (isList) return checker.body.add(solver.exposed(expected), syntax.range, ListExpr{std::move(rounds)});
    return checker.body.add(checker.types.make(TypeKind::Tuple, solver.resolveAll(parts)), syntax.range,
                            AggregateExpr{inSlotOrder(rounds)});
}

} // namespace

void skipCode(BodyChecker& checker, NodeId node) {
    CompilerDB& db = checker.db;
    guessMentions(checker, node);
    for (SmallVector<NodeId> pending{node}; !pending.empty() && !db.decls.isLibrary(checker.decl);) {
        NodeId next = pending.pop_back_val();
        for (NodeId child : db.tree.childrenOf(next)) pending.push_back(child);
        const Node& syntax = db[next];
        if (syntax.kind != NodeKind::Name) continue;
        if (VariableId variable = checker.scopes.lookup(syntax.text))
            checker.body[variable].isUsed = true;
        else
            db.names.lookup(checker.decl, syntax.text); // A lookup marks an import or a private declaration as used.
    }
}

ExprId checkMeta(BodyChecker& checker, NodeId node, TypeId expected) {
    CompilerDB& db = checker.db;
    NodeId inner = db.tree.as<ast::Meta>(node).inner;
    NodeKind kind = db[inner].kind;
    if (kind != NodeKind::If && kind != NodeKind::For) {
        TypeId guide = expected ? checker.solver.resolve(expected) : TypeId();
        return checkAsThunk(checker, inner, {.expected = guide && !db[guide].hasVariables ? guide : TypeId()});
    }
    checker.metaCode.hasMetaControl = true;
    if (checker.isGeneric()) return postponeToSpecialisation(checker, inner);
    llvm::SaveAndRestore inside(checker.solver.isInMetaControl, true);
    return kind == NodeKind::If ? checkMetaIf(checker, inner, expected) : checkMetaFor(checker, inner, expected);
}

ValueId evaluateNow(BodyChecker& checker, NodeId node, ThunkPurpose purpose) {
    const Expr& expr = checker.body[checkAsThunk(checker, node, purpose)];
    if (expr.is<ErrorExpr>()) return {};
    if (purpose.expected && checker.solver.real(expr.type) != purpose.expected) {
        reportMismatch(checker, expr.range, purpose.expected, expr.type);
        return {};
    }
    if (const auto* constant = expr.tryAs<KnownExpr>()) return constant->value;
    return checker.db.meta.valueOf(expr.as<EvaluateExpr>().definition);
}

ExprId buildKnownValue(BodyChecker& checker, ValueId value, SourceRange range) {
    return checker.body.add(checker.db[value].type, range, KnownExpr{value});
}

bool isCompileTimeValue(BodyChecker& checker, ExprId id) {
    const auto* evaluation = checker.body[id].tryAs<EvaluateExpr>();
    return checker.body[id].is<KnownExpr>() ||
           (evaluation && checker.db[evaluation->definition.decl].kind == DeclKind::Thunk);
}

ExprId useCompileTimeName(BodyChecker& checker, VariableId variable, SourceRange range) {
    Expr value = checker.metaCode.values.lookup(variable);
    value.range = range;
    if (!value.is<ErrorExpr>()) return checker.body.exprs.add(std::move(value));
    checker.db.report(Diag::NotWhileCompiling, range, checker.body[variable].name)
        .note("meta code sees constants, type arguments, and names that `meta for` or `val name = meta ...` has bound");
    return checker.error(range);
}

ExprId postponeToSpecialisation(BodyChecker& checker, NodeId node) {
    checker.body.isTemplate = true;
    skipCode(checker, node);
    return checker.error(checker.rangeOf(node));
}

} // namespace jade
