#include "frontend/session/inputs.h"

#include "frontend/base/text.h"
#include "frontend/check/checks.h"
#include "frontend/db/boundaries.h"
#include "frontend/db/packages.h"
#include "frontend/db/solver.h"

#include <llvm/ADT/SetVector.h>

namespace jade {

const Input* Inputs::add(SourceFile text) {
    DeclId module = db_.addModule(ModuleName, std::move(text));
    if (module == db_.broken_) return nullptr;
    Input& input = inputs_[module] = {.module = module, .code = db_[module].members.back()};
    auto isImport = [&](NodeId item) { return db_[item].kind == NodeKind::Import; };
    if (llvm::any_of(db_.syntaxOf(module).items, isImport)) forgetChangedModules();
    inheritVariables(input);
    db_.addNewImports();
    db_.typesOfDecls_[input.code] = db_.types.function({}, Types::Unit, db_.libraryType(LibraryItem::InputServices));

    for (DeclId id : llvm::drop_begin(db_.decls(), module.index)) {
        if (db_[id].kind != DeclKind::Provide || db_.isLibrary(id)) continue;
        input.hasProvides = true;
        replaceEarlierProvides(id, module);
    }
    if (input.hasProvides) {
        db_.implementations_.clear();
        ++age_;
    }
    checkProgram(db_, false, module);
    if (db_.diagnostics.errorCount() > 0) return nullptr;
    noteDeclarations(input);
    return &input;
}

/// If one of the program's files has changed, imports read them all anew, since they may refer to each other.
void Inputs::forgetChangedModules() {
    SmallVector<StringRef> paths;
    bool isAnyChanged = false;
    for (const auto& [path, module] : db_.modulesByPath_) {
        if (isStandardModule(path) || path == ModuleName) continue;
        paths.push_back(db_[module].name);
        auto file = db_.loader().load(path);
        StringRef text = file ? StringRef(file->text) : "";
        text.consume_front(ByteOrderMark);
        isAnyChanged |= text != db_.sources[db_.modules_.at(module).file].text;
    }
    if (!isAnyChanged) return;
    for (StringRef path : paths) db_.modulesByPath_.erase(path);
    db_.boundaries_ = std::make_unique<Boundaries>(db_);
}

/// Taking only those that it names keeps the cost of an input apart from the length of the session.
void Inputs::inheritVariables(Input& input) {
    llvm::SetVector<StringRef> mentioned;
    llvm::SetVector<StringRef> own(llvm::from_range, db_.memberNames(input.module));
    for (NodeId item : db_.syntaxOf(input.module).items)
        if (db_[item].kind == NodeKind::Import) own.insert_range(db_.tree.namesBoundBy(item));
    for (std::vector<NodeId> pending = db_.syntaxOf(input.module).items; !pending.empty();) {
        const Node& node = db_[pending.back()];
        pending.pop_back();
        if (node.kind == NodeKind::Name) mentioned.insert(node.text);
        llvm::copy_if(node.children, std::back_inserter(pending), [](NodeId child) { return bool(child); });
    }
    for (StringRef name : mentioned) {
        auto known = history_.find(name);
        if (known != history_.end() && known->second.back().variable && !own.contains(name))
            input.inherited.push_back(known->second.back().variable);
    }
}

/// One of a protocol or service takes the place of those that it overlaps in its package. Any other does so member by
/// member.
void Inputs::replaceEarlierProvides(DeclId provide, DeclId firstNew) {
    TypeId subject = db_.typeOf(provide);
    TypeId interface = db_.interfaceOf(provide);
    if (db_[subject].hasError || (interface && db_[interface].hasError)) return;
    for (DeclId other : db_.providesFor(subject)) {
        TypeId otherInterface = db_.interfaceOf(other);
        bool isRival = interface ? otherInterface && db_[otherInterface].decl == db_[interface].decl : !otherInterface;
        if (other > firstNew || !isInSamePackage(db_, other, provide) || !isRival ||
            db_.headOf(db_.typeOf(other)) != db_.headOf(subject) || !Solver(db_).overlap(provide, other))
            continue;
        for (auto& [key, provides] : db_.providesByMember_)
            if (interface || db_.memberNamed(provide, key.second)) llvm::erase(provides, other);
        for (auto& [key, provides] : db_.providesByInterface_)
            if (interface) llvm::erase(provides, other);
    }
}

void Inputs::noteDeclarations(const Input& input) {
    for (auto& [name, binding] : db_.modules_.at(input.module).names)
        if (binding.decl != input.code) history_[name].push_back({input.module, db_.resolveBinding(binding)});
    for (const Variable& variable : db_.bodyOf(input.code).variables) {
        if (!variable.kept) continue;
        variables[variable.kept].type = variable.type;
        variables[variable.kept].isCaptured = variable.isCell;
    }
}

void Inputs::finish(const Input& input, bool hasSucceeded) {
    const Body& body = db_.bodyOf(input.code);
    for (const Variable& variable : body.variables)
        if (variable.kept && hasSucceeded) variables[variable.kept].movedAt = variable.movedAt;
    // It may have stopped anywhere.
    for (const Expr& expr : body.exprs)
        if (expr.isMoved && body[expr.variable].kept && !hasSucceeded)
            variables[body[expr.variable].kept].movedAt = expr.range;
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
