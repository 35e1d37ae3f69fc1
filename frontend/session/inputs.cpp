// Adds one input of the REPL to the program, and keeps track of what its names and variables mean afterwards.

#include "frontend/session/inputs.h"

#include "frontend/check/checks.h"

#include <llvm/ADT/SetVector.h>

namespace jade {

const Input* Inputs::add(SourceFile text) {
    DeclId module = db_.modules.add(ModuleName, std::move(text));
    if (module == Declarations::Broken) return nullptr;
    Input& input = inputs_[module] = {.module = module, .code = db_[module].members.back()};
    auto isImport = [&](NodeId item) { return db_[item].kind == NodeKind::Import; };
    if (llvm::any_of(db_.modules.syntaxOf(module).items, isImport)) db_.modules.forgetChangedFiles();
    inheritVariables(input);
    db_.modules.followNewImports();
    db_.signatures.setType(input.code,
                           db_.types.function({}, Types::Unit, db_.library.type(LibraryItem::InputServices)));

    for (DeclId id : llvm::drop_begin(db_.decls.ids(), module.index)) {
        if (db_[id].kind != DeclKind::Provide || db_.decls.isLibrary(id)) continue;
        input.hasProvides = true;
        db_.provides.replaceEarlier(id, module);
    }
    if (input.hasProvides) {
        db_.provides.forgetImplementations();
        // The library image has templates whose meta code has looked for such a provide in vain.
        if (db_.libraryReads.missesProvide(db_, module)) db_.bodies.forgetSpecialised();
        ++age_;
    }
    checkProgram(db_, false, module);
    if (db_.diagnostics.errorCount() > 0) return nullptr;
    noteDeclarations(input);
    return &input;
}

/// Gives an input the earlier variables that it names. Were it given all, each input would cost more than the last.
void Inputs::inheritVariables(Input& input) {
    llvm::SetVector<StringRef> mentioned;
    llvm::SetVector<StringRef> own(llvm::from_range, db_.decls.memberNames(input.module));
    for (NodeId item : db_.modules.syntaxOf(input.module).items)
        if (db_[item].kind == NodeKind::Import) own.insert_range(db_.tree.namesBoundBy(item));
    for (std::vector<NodeId> pending = db_.modules.syntaxOf(input.module).items; !pending.empty();) {
        NodeId node = pending.back();
        pending.pop_back();
        if (db_[node].kind == NodeKind::Name) mentioned.insert(db_[node].text);
        llvm::append_range(pending, db_.tree.childrenOf(node));
    }
    for (StringRef name : mentioned) {
        auto known = history_.find(name);
        if (known != history_.end() && known->second.back().variable && !own.contains(name))
            input.inherited.push_back(known->second.back().variable);
    }
}

void Inputs::noteDeclarations(const Input& input) {
    for (auto [name, decl] : db_.names.meaningsIn(input.module))
        if (decl != input.code) history_[name].push_back({input.module, decl});
    for (const Variable& variable : db_.bodies.of(input.code).variables) {
        if (!variable.kept) continue;
        variables[variable.kept].type = variable.type;
        variables[variable.kept].isCaptured = variable.isCell;
    }
}

void Inputs::finish(const Input& input, bool hasSucceeded) {
    const Body& body = db_.bodies.of(input.code);
    for (const Variable& variable : body.variables)
        if (variable.kept && hasSucceeded) variables[variable.kept].movedAt = variable.movedAt;
    // An input that has failed may have stopped anywhere, so each move in it may have happened.
    for (const Expr& expr : body.exprs) {
        const auto* use = expr.tryAs<VariableExpr>();
        if (use && use->isMoved && body[use->variable].kept && !hasSucceeded)
            variables[body[use->variable].kept].movedAt = expr.range;
    }
    for (KeptId id : llvm::concat<const KeptId>(input.inherited, input.declared))
        if (variables[id].movedAt && !values.mayBeEmpty(id)) variables[id].movedAt = {};

    for (KeptId id : input.declared)
        if (hasSucceeded) history_[variables[id].name].push_back({.since = input.module, .variable = id});
}

Input* Inputs::of(DeclId decl) {
    auto found = inputs_.find(db_[decl].module);
    return found == inputs_.end() ? nullptr : &found->second;
}

DeclId Inputs::declarationBefore(DeclId module, StringRef name) const {
    auto known = history_.find(name);
    if (known == history_.end() || !inputs_.contains(module)) return {};
    // As in a block, a variable hides a type or a module of its name only where a value is meant.
    for (const Meaning& meaning : llvm::reverse(known->second))
        if (meaning.since < module && meaning.decl) return meaning.decl;
    return {};
}

SmallVector<StringRef> Inputs::redeclaredTypes() const {
    SmallVector<StringRef> found;
    for (const auto& [name, meanings] : history_) {
        llvm::SmallDenseSet<DeclId> types;
        for (const Meaning& meaning : meanings)
            if (meaning.decl && (db_[meaning.decl].isDataType() || db_[meaning.decl].isInterface()))
                types.insert(meaning.decl);
        if (types.size() > 1) found.push_back(name);
    }
    return found;
}

TypeId Inputs::age() const {
    return db_.types.intern({.kind = TypeKind::Value, .number = db_.values.integer(age_).index});
}

} // namespace jade
