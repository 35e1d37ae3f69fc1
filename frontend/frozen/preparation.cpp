#include "frontend/frozen/preparation.h"

#include "frontend/check/checks.h"

#include <llvm/ADT/SetVector.h>

namespace jade {

Preparation::Preparation(CompilerDB& db, const std::set<std::string>& leftOut) : db_(db), leftOut_(leftOut) {
    db_.libraryReads.isRecording = true;
}

Preparation::~Preparation() { db_.libraryReads.isRecording = false; }

void Preparation::run(const std::string& name, llvm::function_ref<void()> job) {
    if (leftOut_.contains(name)) return;
    size_t before = db_.libraryReads.openListCount();
    job();
    db_.meta.runDeferred();
    if (db_.libraryReads.openListCount() != before) spoilers_.insert(name);
}

void Preparation::tryAhead(const std::string& name, llvm::function_ref<void()> job) {
    auto count = [&] { return db_.diagnostics.errorCount() + db_.diagnostics.sorted().size(); };
    size_t before = count();
    run(name, job);
    if (count() != before) spoilers_.insert(name);
}

/// The id of a thunk depends on which jobs ran before, but its place in the source does not.
std::string Preparation::nameOfCheck(DeclId decl) const {
    return fmt::format("check {} at {}", db_[decl].name, db_[decl].range.begin);
}

void Preparation::checkDeclarations() {
    for (DeclId id(0); id.index < db_.decls.size(); ++id.index) {
        if (!db_[id].module) continue;
        std::string name = nameOfCheck(id);
        size_t errorsBefore = db_.diagnostics.errorCount();
        run(name, [&] { checkDeclaration(db_, id); });
        // The advice in an error may come from the list of all modules. To leave the job out would hide the error.
        if (db_.diagnostics.errorCount() != errorsBefore) spoilers_.erase(name);
    }
    db_.typeResolver.checkWrittenBounds();
}

std::vector<Instance> Preparation::functionsForMetaCode() {
    std::vector<Instance> found;
    llvm::SetVector<DeclId> reached;

    // A program's meta code calls the functions that have `Meta` in their row.
    for (DeclId id : db_.decls.ids()) {
        if (db_[id].kind != DeclKind::Function) continue;
        const Type& signature = db_[db_.signatures.typeOf(id)];
        auto isMeta = [&](TypeId entry) { return db_.meta.isMetaEntry(entry); };
        if (signature.kind == TypeKind::Function && llvm::any_of(db_[signature.row()].args, isMeta)) reached.insert(id);
    }

    // The check of a program's blueprint goes on into the library's blueprints that it has as fields.
    DeclId checkBlueprint = db_.library.item(LibraryItem::CheckBlueprint);
    reached.insert(checkBlueprint);
    for (DeclId id : db_.decls.ids())
        if (db_[id].isDataType() && db_[id].modifiers.isBlueprint && db_[id].generics.empty())
            found.push_back({checkBlueprint, {db_.signatures.typeOf(id)}});

    // A generic function has to wait for its type arguments, but not the calls in it that do not depend on those.
    for (size_t next = 0; next < reached.size(); ++next) {
        DeclId function = reached[next];
        if (!db_.decls.definitionOf(function) || leftOut_.contains(nameOfCheck(function))) continue;
        if (db_[function].generics.empty()) {
            found.push_back({function});
            continue;
        }
        for (const Expr& expr : db_.bodies.of(function).exprs) {
            const auto* call = expr.tryAs<CallExpr>();
            if (!call) continue;
            if (llvm::any_of(call->callee.args, [&](TypeId arg) { return db_[arg].hasParams; }))
                reached.insert(call->callee.decl);
            else
                found.push_back(call->callee);
        }
    }
    return found;
}

} // namespace jade
