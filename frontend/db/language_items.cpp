// What the language refers to by name: items of the standard library, and the entry of a program.

#include "frontend/db/compiler_db.h"

namespace jade {

bool CompilerDB::findLanguageItems() {
    bool isComplete = true;
    auto find = [&](StringRef name, StringRef module = "jade::core") {
        DeclId item = memberNamed(modulesByPath_.lookup(module), name);
        if (!item && std::exchange(isComplete, false))
            report(Diag::ModuleNotFound, {}, module).note("the standard library lacks `{}`", name);
        return item;
    };
    items = {.list = find("List"),
             .str = find("str"),
             .pointer = find("Pointer"),
             .option = find("Option"),
             .result = find("Result"),
             .range = find("Range"),
             .closedRange = find("ClosedRange"),
             .copyable = find("Copyable"),
             .send = find("Send"),
             .sync = find("Sync"),
             .integer = find("Integer"),
             .floating = find("Float"),
             .plainEnum = find("PlainEnum"),
             .sharedObject = find("SharedObject"),
             .plain = find("Plain"),
             .reified = find("Reified"),
             .forC = find("ForC"),
             .display = find("Display"),
             .equatable = find("Equatable"),
             .comparable = find("Comparable"),
             .add = find("Add"),
             .sub = find("Sub"),
             .mul = find("Mul"),
             .div = find("Div"),
             .neg = find("Neg"),
             .negation = find("Not"),
             .iterator = find("Iterator"),
             .iterable = find("Iterable"),
             .scopeable = find("Scopeable"),
             .resource = find("Resource"),
             .reserveBytes = find("reserveBytes"),
             .drop = find("drop", "jade::values"),
             .rootServices = find("RootServices", "jade::runtime")};
    return isComplete;
}

DeclId CompilerDB::libraryItem(StringRef module, StringRef name) {
    DeclId loaded = modulesByPath_.lookup(module);
    if (!loaded) {
        loaded = loadModule(module, {});
        addNewImports();
    }
    if (DeclId item = memberNamed(loaded, name)) return item;
    llvm::report_fatal_error("the standard library lacks `" + module + "::" + name + "`");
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

DeclId CompilerDB::mainBlueprint() const {
    DeclId main = memberNamed(entry_, "Main");
    return main && decls_[main].modifiers.isBlueprint ? main : DeclId();
}

Instance CompilerDB::entryPoint() {
    if (isForTests_) return {libraryItem("jade::testing::runner", "runTests")};
    if (DeclId main = mainBlueprint()) return {libraryItem("jade::contexts::main", "runMain"), {typeOf(main)}};
    return {mainFunction()};
}

} // namespace jade
