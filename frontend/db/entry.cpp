// Finds where a program starts: the function `main`, the blueprint `Main`, or the runner of its tests.

#include "frontend/db/compiler_db.h"
#include "frontend/session/inputs.h"
#include "frontend/syntax/views.h"

namespace jade {

DeclId Modules::mainFunction() const {
    DeclId main = db_.decls.memberNamed(entry_, "main");
    return main && db_[main].kind == DeclKind::Function ? main : DeclId();
}

bool Modules::isMain(DeclId decl) const {
    if (!decl) return false;
    const Decl& function = db_[decl];
    if (function.kind != DeclKind::Function || function.name != "main" || function.parent != function.module)
        return false;
    if (function.module == entry_) return true;
    // In another file, what could not be an entry, or is offered to other modules, is an ordinary function.
    bool hasRow = bool(db_.tree.as<ast::Function>(function.node).row);
    bool isAtPrompt = db_.inputs && db_.inputs->of(decl);
    return !hasRow && !isAtPrompt && function.members.empty() && function.generics.empty() &&
           (!function.modifiers.isPublic || db_.inputs);
}

DeclId Modules::mainBlueprint() const {
    DeclId main = db_.decls.memberNamed(entry_, "Main");
    return main && db_[main].modifiers.isBlueprint ? main : DeclId();
}

Instance Modules::entryPoint() {
    if (isForTests_) return {db_.library.item(LibraryItem::RunTests)};
    if (DeclId main = mainBlueprint()) return {db_.library.item(LibraryItem::RunMain), {db_.signatures.typeOf(main)}};
    return {mainFunction()};
}

} // namespace jade
