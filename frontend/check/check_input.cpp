// The statements at a prompt, and the variables that they leave to later inputs.

#include "frontend/check/body_checker.h"
#include "frontend/session/inputs.h"

namespace jade {

bool BodyChecker::isAtPrompt() const {
    const Input* input = db_.inputs ? db_.inputs->of(decl_) : nullptr;
    return input && input->code == decl_ && lambda_ == Body::Outermost;
}

/// To statements they are variables. A declaration can run anywhere, even while compiling, so to it they are constants.
void BodyChecker::declareKeptVariables() {
    const Input* input = db_.inputs ? db_.inputs->of(decl_) : nullptr;
    if (!input) return;
    for (KeptId id : input->inherited) {
        const KeptVariable& kept = db_.inputs->variables[id];
        if (!isAtPrompt()) {
            keptConstants_[declare(kept.name, Types::Unit, kept.range, VariableKind::Parameter)] = id;
            continue;
        }
        Variable& variable =
            body_[declare(kept.name, kept.type, kept.range, kept.isVar ? VariableKind::Var : VariableKind::Val)];
        variable.kept = id;
        variable.isInherited = true;
        variable.isCell = kept.isCaptured;
        variable.movedAt = kept.movedAt;
    }
}

ExprId BodyChecker::constantFor(KeptId id, SourceRange range) {
    KeptVariable& kept = db_.inputs->variables[id];
    std::string obstacle = kept.isVar                           ? "it is a `var`"
                           : !db_.markers.isCopyable(kept.type) ? "it is not `Copyable`"
                                                                : "";
    if (obstacle.empty() && !kept.constant) {
        auto value = db_.inputs->values.constantOf(id);
        kept.constant = value.value_or(ValueId());
        if (!value) obstacle = "it holds " + value.error();
    }
    if (obstacle.empty()) return knownValue(kept.constant, range);
    db_.report(Diag::InvalidCapture, range, kept.name, obstacle)
        .label(kept.range, "declared here")
        .note("as in a file, declarations and meta code see only what could be a constant")
        .fix("pass it as an argument, or write a lambda: `val f = () => ...`");
    return error(range);
}

/// `try { statements } catch error: E { uncaught(error) }`, for each `E` that they throw.
ExprId BodyChecker::checkInput() {
    const Node& code = db_[db_.decls.definitionOf(decl_)];
    ExprList statements;
    for (auto [position, item] : llvm::enumerate(code.children)) {
        size_t namesBefore = shadowed_.size();
        bool isShown = item == code.children.back();
        Neighbours around{position > 0 ? code.children[position - 1] : NodeId(),
                          isShown ? NodeId() : code.children[position + 1]};
        statements.push_back(statement([&] { return isShown ? checkShown(item) : checkDiscarded(item, around); }));
        for (size_t declared : llvm::seq(namesBefore, shadowed_.size()))
            keep(variables_.lookup(shadowed_[declared].first), statements);
    }
    ExprList operands{coerce(block(statements, false, code.range), Types::Unit)};

    auto isThrow = [&](const Need& need) { return db_[need.entry].kind == TypeKind::Throw; };
    SmallVector<Need> uncaught(llvm::make_filter_range(suppliers_.back().supplies, isThrow));
    llvm::erase_if(suppliers_.back().supplies, isThrow);
    for (const Need& thrown : uncaught) {
        SourceRange range = entryOrigins_.lookup(thrown.entry);
        VariableId caught = hidden(db_[thrown.entry].args[0], range);
        ExprId handler = coerce(present(LibraryItem::Uncaught, use(caught, range)), Types::Unit);
        operands.push_back(withPattern(ExprKind::Catch, Types::Unit, range, handler, bindingPattern(caught)));
        body_[operands.back()].supply = thrown.supply;
    }
    return uncaught.empty() ? operands[0] : add(ExprKind::Try, Types::Unit, code.range, operands);
}

ExprId BodyChecker::checkShown(NodeId node) {
    ExprId value = statement([&] { return check(node); });
    TypeId type = db_.inputs->of(decl_)->type = solver_.resolve(typeOf(value));
    return type == Types::Unit || type == Types::Never || db_[type].hasError ? value
                                                                             : present(LibraryItem::Present, value);
}

ExprId BodyChecker::present(LibraryItem function, ExprId value) {
    SourceRange range = body_[value].range;
    TypeId type = solver_.resolve(typeOf(value));
    ExprId name = text(db_.tree.strings().save(db_.printer.show(type)), range);
    return call({db_.library.item(function), {db_.inputs->age(), type}}, {{.checked = value}, {.checked = name}},
                range);
}

void BodyChecker::keep(VariableId variable, ExprList& statements) {
    Variable info = body_[variable];
    // `val name = meta ...` has only named a value so far.
    if (knowns_.contains(variable)) {
        ExprId value = use(variable, info.range);
        variable = declare(info.name, info.type, info.range, info.kind);
        statements.push_back(bind(variable, value));
    }
    body_[variable].kept = db_.inputs->variables.add({info.name, info.range, info.kind == VariableKind::Var});
    db_.inputs->of(decl_)->declared.push_back(body_[variable].kept);
}

} // namespace jade
