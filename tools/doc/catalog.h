#pragma once

#include "frontend/db/compiler_db.h"

namespace jade::driver::doc {

/// What is documented, and where: what some modules export, and the types that the signatures of that lead to.
/// Of the standard library, it has only what the public modules export, without the members that are internal.
class Catalog {
public:
    struct Export {
        StringRef name;
        DeclId decl;
    };
    struct Module {
        DeclId decl;
        /// By name.
        std::vector<Export> exports;
        /// Its provides for types that have no page, such as tuples.
        SmallVector<DeclId> provides;
    };
    /// Something at the top of a module, or a scalar type.
    struct Item {
        StringRef name;
        /// The module to import it from. Absent if none exports it.
        DeclId home;
        bool isInPrelude = false;
        /// Those for it, and those of it.
        SmallVector<DeclId> provides, providers;
    };
    using Visit = llvm::function_ref<void(SourceRange, DeclId)>;

    Catalog(CompilerDB& db, ArrayRef<DeclId> documented, DeclId prelude);

    CompilerDB& db;
    const DeclId prelude;
    std::vector<Module> modules;
    std::map<DeclId, Item> items;

    /// Functions and constants are on the page of their module.
    bool hasPage(DeclId item) const { return !db[item].isValue(); }
    /// Of a module or an item. Empty for one that is not documented.
    std::string urlOf(DeclId decl) const;
    /// The fields, variants and functions that users see.
    SmallVector<DeclId> membersOf(DeclId decl) const;
    /// A declaration up to its body, its members or its value.
    SourceRange headerOf(DeclId decl) const;
    /// Visits the names of types, protocols, services and typefns in a part of a declaration.
    void forEachTypeName(NodeId node, SourceRange within, DeclId scope, Visit visit) const;

private:
    std::vector<Export> exportsOf(DeclId module);
    void reachFrom(DeclId decl);
    /// Whether this is a declaration of the library whose comment begins with "Internal:".
    bool isMarkedInternal(DeclId decl) const;
    /// Whether this is a type, protocol or service that the library's modules share, and that no public one exports.
    bool isInternalType(DeclId decl) const;
    /// Whether this member of a library type is marked as internal, or has an internal type in its signature.
    bool isInternalMember(DeclId member) const;
    /// Whether it is listed anywhere.
    bool place(DeclId provide);
    /// The item on whose page a provide belongs.
    DeclId ownerOf(DeclId provide);
};

} // namespace jade::driver::doc
