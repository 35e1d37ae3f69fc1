// Blocks, and the `val` and `var` statements in them. See blocks.h.

#include "frontend/check/forms/blocks.h"

#include "frontend/check/blueprints/prechecks.h"
#include "frontend/check/checks.h"
#include "frontend/check/forms/discarded_values.h"
#include "frontend/check/forms/local_functions.h"
#include "frontend/check/forms/patterns.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/meta_code/meta_control.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// Checks the block after the `else` of a binding, which must not finish.
ExprId checkElseOfBinding(BodyChecker& checker, NodeId node) {
    ExprId escape = checkDiscarded(checker, node);
    if (checker.typeOf(escape) != Types::Never && !checker.db.diagnostics.hasErrorIn(checker.rangeOf(node)))
        checker.db.report(Diag::ElseMustLeave, checker.rangeOf(node))
            .fix("end it with `return`, `break`, `continue`, `throw` or `trap`");
    return escape;
}

/// Records what later checks need to know of a variable that is bound by its name alone.
void noteNamedVariable(BodyChecker& checker, const ast::Binding& syntax, VariableId variable, ExprId value) {
    if (NodeId spelt = syntax.type ? syntax.type : typeNamedByConstructor(checker.db.tree, syntax.value))
        checker.scopes.noteWrittenType(variable, {spelt, checker.decl});
    if (!syntax.modifiers.isVar) checker.prechecks.noteBinding(variable, value, syntax.value);
}

} // namespace

ExprId checkBlock(BodyChecker& checker, NodeId node, TypeId expected) {
    CompilerDB& db = checker.db;
    ArrayRef<NodeId> statements = db.tree.as<ast::Block>(node).statements;
    Scopes::Block scope(checker.scopes);
    bool wantsValue = !expected || checker.solver.shallow(expected) != Types::Unit;
    bool hasValue =
        wantsValue && !statements.empty() &&
        !llvm::is_contained({NodeKind::Binding, NodeKind::Defer, NodeKind::Function}, db[statements.back()].kind);
    auto isFunction = [&](NodeId item) { return db[item].kind == NodeKind::Function; };
    size_t outerFunctions = checker.scopes.localFunctionNames.size();
    for (NodeId item : llvm::make_filter_range(statements, isFunction))
        checker.scopes.localFunctionNames.push_back(ast::declaredName(db.tree, item));
    bool mayWarn = !db.decls.isLibrary(checker.decl);
    ExprList items;
    for (auto [position, item] : llvm::enumerate(statements)) {
        // After a `meta if`, code that is unreachable here may be reached in another specialisation.
        if (mayWarn && !items.empty() && checker.typeOf(items.back()) == Types::Never &&
            !checker.metaCode.hasMetaControl) {
            db.report(Diag::Unreachable, checker.rangeOf(item), "code")
                .label(checker.body[items.back()].range, "this never finishes");
            mayWarn = false;
        }
        Neighbours around = Neighbours::at(statements, position);
        if (isFunction(item)) {
            // The first function of a group brings in the others.
            if (position == 0 || !isFunction(statements[position - 1]))
                items.append(checkLocalFunctions(checker, statements.drop_front(position).take_while(isFunction)));
        } else if (hasValue && position + 1 == statements.size()) {
            refuseStrandedMinus(checker, around.previous, item);
            items.push_back(checker.check(item, expected));
        } else {
            items.push_back(checker.statement([&] { return checkDiscarded(checker, item, around); }));
        }
    }
    checker.scopes.localFunctionNames.truncate(outerFunctions);
    // A last item of the type `()` counts as a statement, so that the block is `Never` if an earlier item is.
    return checker.block(items, hasValue && checker.typeOf(items.back()) != Types::Unit, checker.rangeOf(node));
}

ExprId bindVariable(BodyChecker& checker, VariableId variable, ExprId value) {
    return checker.body.add(Types::Unit, checker.body[value].range, BindExpr{bindingPattern(checker, variable), value});
}

ExprId checkBinding(BodyChecker& checker, NodeId node) {
    CompilerDB& db = checker.db;
    auto syntax = db.tree.as<ast::Binding>(node);
    TypeId type = syntax.type ? checker.resolveType(syntax.type) : TypeId();
    ExprId value = type ? checker.checkAs(syntax.value, type) : checker.check(syntax.value);
    ExprId otherwise = syntax.otherwise ? checkElseOfBinding(checker, syntax.otherwise) : ExprId();
    if (!type) type = checker.typeOf(value);

    VariableKind kind = syntax.modifiers.isVar ? VariableKind::Var : VariableKind::Val;
    const Node& name = db[syntax.pattern];
    PatternId pattern;
    // On its own, a name is a new variable even if it starts with a capital.
    if (name.kind == NodeKind::Name && name.text != "_" && !otherwise) {
        VariableId variable = checker.scopes.declare(name.text, type, name.range, kind);
        // `val name = meta ...` names a compile-time value, and leaves no code.
        if (kind == VariableKind::Val && db[syntax.value].kind == NodeKind::Meta &&
            isCompileTimeValue(checker, value)) {
            checker.metaCode.values[variable] = checker.body[value];
            return checker.unit(syntax.range);
        }
        noteNamedVariable(checker, syntax, variable, value);
        pattern = bindingPattern(checker, variable);
    } else {
        pattern = checkPattern(checker, syntax.pattern, type, kind);
    }
    return checker.body.add(checker.typeOf(value) == Types::Never ? Types::Never : Types::Unit, syntax.range,
                            BindExpr{pattern, value, otherwise});
}

} // namespace jade
