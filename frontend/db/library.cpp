// Finds the items of the standard library that the compiler refers to by name.

#include "frontend/db/compiler_db.h"
#include "frontend/syntax/views.h"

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

constexpr std::array IntrinsicsInOrder{
#define JADE_INLINE(number, name, signature) Intrinsic::name,
#define JADE_RUNTIME JADE_INLINE
#include "runtime-rt/intrinsics.def"
};

} // namespace

bool Library::findCoreItems() {
    bool isComplete = true;
    auto find = [&](StringRef module, StringRef name) {
        DeclId item = db_.decls.memberNamed(db_.modules.named(module), name);
        if (!item && std::exchange(isComplete, false))
            db_.report(Diag::ModuleNotFound, {}, module).note("the standard library lacks `{}`", name);
        return item;
    };
#define JADE_CORE_ITEM(member, module, name) db_.items.member = find(module, name);
#include "frontend/db/language_items.def"
    return isComplete;
}

DeclId Library::module(StringRef path) { return db_.modules.require(path); }

DeclId Library::item(StringRef module, StringRef name) {
    if (DeclId found = db_.decls.memberNamed(db_.modules.require(module), name)) return found;
    llvm::report_fatal_error("the standard library lacks `" + module + "::" + name + "`");
}

DeclId Library::item(LibraryItem item) {
    auto [module, name] = ItemPaths[static_cast<size_t>(item)];
    return this->item(module, name);
}

TypeId Library::type(LibraryItem item) { return db_.signatures.typeOf(this->item(item)); }

bool Library::is(TypeId type, LibraryItem item) const {
    if (db_[type].kind != TypeKind::Nominal) return false;
    auto [module, name] = ItemPaths[static_cast<size_t>(item)];
    const Decl& decl = db_[db_[type].decl];
    return decl.name == name && db_[decl.module].name == module;
}

TypeId Library::strType() { return db_.types.nominal(db_.items.str); }

TypeId Library::listOf(TypeId element) { return db_.types.nominal(db_.items.list, element); }

TypeId Library::arrayOf(TypeId item, TypeId length) { return db_.types.nominal(db_.items.array, {item, length}); }

TypeId Library::lengthType(uint64_t count) {
    return db_.types.intern({.kind = TypeKind::Value, .number = db_.values.intern({Types::I64, count}).index});
}

std::optional<uint64_t> Library::countOf(TypeId length) const {
    if (db_[length].kind != TypeKind::Value) return std::nullopt;
    const Value& value = db_[ValueId(db_[length].number)];
    return value.type == Types::I64 ? std::optional(value.bits) : std::nullopt;
}

bool Library::hasItems(TypeId type) const { return db_.is(type, db_.items.list) || db_.is(type, db_.items.array); }

std::optional<Intrinsic> Library::intrinsicOf(DeclId function) const {
    if (db_[function].parent != db_.modules.intrinsics()) return std::nullopt;
    return IntrinsicsInOrder[db_[function].index];
}

bool Library::isRootService(TypeId entry) {
    if (!db_.is(entry, DeclKind::Service)) return false;
    DeclId service = db_[entry].decl;
    DeclId row = db_.items.rootServices;
    // Comparing the spelling first spares loading the modules of all the other services.
    return llvm::any_of(db_.tree.as<ast::Row>(db_.decls.definitionOf(row)).entries, [&](NodeId name) {
        return db_[name].text == db_[service].name && db_.names.lookup(row, db_[service].name) == service;
    });
}

} // namespace jade
