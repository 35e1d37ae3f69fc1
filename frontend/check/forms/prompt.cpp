// The statements of an input of the REPL. See prompt.h.

#include "frontend/check/forms/prompt.h"

#include "frontend/check/forms/blocks.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/discarded_values.h"
#include "frontend/check/forms/patterns.h"
#include "frontend/check/inference/row_supplies.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/meta_code/meta_control.h"
#include "frontend/session/inputs.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// Calls a function of the library with a value and the name of its type.
ExprId presentValue(BodyChecker& checker, LibraryItem function, ExprId value) {
    CompilerDB& db = checker.db;
    SourceRange range = checker.body[value].range;
    TypeId type = checker.solver.resolve(checker.typeOf(value));
    ExprId name = checker.text(db.tree.strings().save(db.printer.show(type)), range);
    return buildCall(checker, {db.library.item(function), {db.inputs->age(), type}},
                     {{.checked = value}, {.checked = name}}, range);
}

/// Puts `try { code } catch error: E { uncaught(error) }` around an input, for each `E` that it throws.
ExprId catchUncaught(BodyChecker& checker, ExprId code, SourceRange whole) {
    TryExpr attempt{code};
    for (const Need& thrown : checker.supplies.takeThrows()) {
        SourceRange range = checker.supplies.originOf(thrown.entry);
        VariableId caught = checker.scopes.declareHidden(checker.db[thrown.entry].args[0], range);
        ExprId handler = checker.coerce(presentValue(checker, LibraryItem::Uncaught, checker.scopes.use(caught, range)),
                                        Types::Unit);
        attempt.catches.push_back(
            checker.body.add(Types::Unit, range, CatchExpr{bindingPattern(checker, caught), thrown.supply, handler}));
    }
    return attempt.catches.empty() ? code : checker.body.add(Types::Unit, whole, std::move(attempt));
}

/// Checks the last statement of an input, and adds the call that prints its value.
ExprId checkShown(BodyChecker& checker, NodeId node) {
    ExprId value = checker.statement([&] { return checker.check(node); });
    TypeId type = checker.db.inputs->of(checker.decl)->type = checker.solver.resolve(checker.typeOf(value));
    return type == Types::Unit || type == Types::Never || checker.db[type].hasError
               ? value
               : presentValue(checker, LibraryItem::Present, value);
}

/// Makes a variable of this input available to later inputs.
void keepVariable(BodyChecker& checker, VariableId variable, ExprList& statements) {
    Body& body = checker.body;
    Variable info = body[variable];
    // `val name = meta ...` has left no code, so the value still needs a real variable.
    if (checker.metaCode.values.contains(variable)) {
        ExprId value = checker.scopes.use(variable, info.range);
        variable = checker.scopes.declare(info.name, info.type, info.range, info.kind);
        statements.push_back(bindVariable(checker, variable, value));
    }
    body[variable].kept = checker.db.inputs->variables.add({info.name, info.range, info.kind == VariableKind::Var});
    checker.db.inputs->of(checker.decl)->declared.push_back(body[variable].kept);
}

} // namespace

bool isAtPrompt(BodyChecker& checker) {
    const Input* input = checker.db.inputs ? checker.db.inputs->of(checker.decl) : nullptr;
    return input && input->code == checker.decl && checker.scopes.function() == Body::Outermost;
}

void PromptState::declareKeptVariables() {
    CompilerDB& db = checker_.db;
    const Input* input = db.inputs ? db.inputs->of(checker_.decl) : nullptr;
    if (!input) return;
    for (KeptId id : input->inherited) {
        const KeptVariable& kept = db.inputs->variables[id];
        if (!isAtPrompt(checker_)) {
            constants_[checker_.scopes.declare(kept.name, Types::Unit, kept.range, VariableKind::Parameter)] = id;
            continue;
        }
        Variable& variable = checker_.body[checker_.scopes.declare(kept.name, kept.type, kept.range,
                                                                   kept.isVar ? VariableKind::Var : VariableKind::Val)];
        variable.kept = id;
        variable.isInherited = true;
        variable.isCell = kept.isCaptured;
        variable.movedAt = kept.movedAt;
    }
}

ExprId PromptState::useAsConstant(VariableId variable, SourceRange range) {
    CompilerDB& db = checker_.db;
    KeptId id = constants_.lookup(variable);
    KeptVariable& kept = db.inputs->variables[id];
    std::string obstacle = kept.isVar                          ? "it is a `var`"
                           : !db.markers.isCopyable(kept.type) ? "it is not `Copyable`"
                                                               : "";
    if (obstacle.empty() && !kept.constant) {
        auto value = db.inputs->values.constantOf(id);
        kept.constant = value.value_or(ValueId());
        if (!value) obstacle = "it holds " + value.error();
    }
    if (obstacle.empty()) return buildKnownValue(checker_, kept.constant, range);
    db.report(Diag::InvalidCapture, range, kept.name, obstacle)
        .label(kept.range, "declared here")
        .note("as in a file, declarations and meta code see only what could be a constant")
        .fix("pass it as an argument, or write a lambda: `val f = () => ...`");
    return checker_.error(range);
}

ExprId checkInput(BodyChecker& checker) {
    auto code = checker.db.tree.as<ast::Block>(checker.db.decls.definitionOf(checker.decl));
    ExprList statements;
    for (auto [position, item] : llvm::enumerate(code.statements)) {
        size_t namesBefore = checker.scopes.declaredNames().size();
        Neighbours around = Neighbours::at(code.statements, position);
        statements.push_back(checker.statement(
            [&] { return around.next ? checkDiscarded(checker, item, around) : checkShown(checker, item); }));
        // The names are copied, since keeping a variable may declare another.
        for (StringRef name : llvm::to_vector(checker.scopes.declaredNames().drop_front(namesBefore)))
            keepVariable(checker, checker.scopes.lookup(name), statements);
    }
    return catchUncaught(checker, checker.coerce(checker.block(statements, false, code.range), Types::Unit),
                         code.range);
}

} // namespace jade
