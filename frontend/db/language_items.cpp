// What the language refers to by name: items of the standard library, and the entry of a program.

#include "frontend/db/compiler_db.h"
#include "frontend/session/inputs.h"

namespace jade {
namespace {

struct ItemPath {
    StringRef module;
    StringRef name;
};

constexpr std::array ItemPaths{
#define JADE_LIBRARY_ITEM(item, module, name) ItemPath{module, name},
#include "frontend/db/language_items.def"
};

} // namespace

bool CompilerDB::findLanguageItems() {
    bool isComplete = true;
    auto find = [&](StringRef module, StringRef name) {
        DeclId item = memberNamed(modulesByPath_.lookup(module), name);
        if (!item && std::exchange(isComplete, false))
            report(Diag::ModuleNotFound, {}, module).note("the standard library lacks `{}`", name);
        return item;
    };
#define JADE_CORE_ITEM(member, module, name) items.member = find(module, name);
#include "frontend/db/language_items.def"
    return isComplete;
}

DeclId CompilerDB::libraryModule(StringRef path) {
    DeclId loaded = modulesByPath_.lookup(path);
    if (!loaded) {
        loaded = loadModule(path, {});
        addNewImports();
    }
    return loaded;
}

DeclId CompilerDB::libraryItem(StringRef module, StringRef name) {
    if (DeclId item = memberNamed(libraryModule(module), name)) return item;
    llvm::report_fatal_error("the standard library lacks `" + module + "::" + name + "`");
}

DeclId CompilerDB::libraryItem(LibraryItem item) {
    auto [module, name] = ItemPaths[static_cast<size_t>(item)];
    return libraryItem(module, name);
}

bool CompilerDB::is(TypeId type, LibraryItem item) const {
    if (types[type].kind != TypeKind::Nominal) return false;
    auto [module, name] = ItemPaths[static_cast<size_t>(item)];
    const Decl& decl = decls_[types[type].decl];
    return decl.name == name && decls_[decl.module].name == module;
}

/// Going by the name first spares loading the modules of all the other services.
bool CompilerDB::isRootService(TypeId entry) {
    if (!is(entry, DeclKind::Service)) return false;
    const Decl& service = decls_[types[entry].decl];
    return llvm::any_of(tree[definitionOf(items.rootServices)].children, [&](NodeId name) {
        return tree[name].text == service.name && lookup(items.rootServices, service.name) == types[entry].decl;
    });
}

DeclId CompilerDB::mainFunction() const {
    DeclId main = memberNamed(entry_, "main");
    return main && decls_[main].kind == DeclKind::Function ? main : DeclId();
}

bool CompilerDB::isMain(DeclId decl) const {
    if (!decl) return false;
    const Decl& function = decls_[decl];
    if (function.kind != DeclKind::Function || function.name != "main" || function.parent != function.module)
        return false;
    if (function.module == entry_) return true;
    // In another file, what could not be an entry, or is offered to other modules, is an ordinary function.
    bool hasRow = bool(tree[function.node].children[3]);
    bool isAtPrompt = inputs && inputs->of(decl);
    return !hasRow && !isAtPrompt && function.members.empty() && function.generics.empty() &&
           (!function.modifiers.isPublic || inputs);
}

DeclId CompilerDB::mainBlueprint() const {
    DeclId main = memberNamed(entry_, "Main");
    return main && decls_[main].modifiers.isBlueprint ? main : DeclId();
}

Instance CompilerDB::entryPoint() {
    if (isForTests_) return {libraryItem(LibraryItem::RunTests)};
    if (DeclId main = mainBlueprint()) return {libraryItem(LibraryItem::RunMain), {typeOf(main)}};
    return {mainFunction()};
}

} // namespace jade
